import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { makeWorld } from '../support/world.ts';

const EVERYTHING = readFileSync(new URL('../plan/fixtures/everything.yaml', import.meta.url), 'utf8');

test('plan shows what is inside each construct, and lists only the top tasks in JSON', async () => {
  const { slipway } = makeWorld({ 'plan.yaml': EVERYTHING });
  const [{ stdout }, { json }] = await Promise.all([
    slipway('plan', 'plan.yaml'),
    slipway('plan', 'plan.yaml', '--json'),
  ]);
  expect(stdout).toContain(`
  · polish       Review until clean
                   a loop until tasks.review.output == "clean" · at most 3 rounds, then it fails
                   needs migrate
      · fix     Round \${{ round }}.
      · review  Review it.
                  needs fix
`);
  expect(stdout).toContain('needs 2 of polish, best (if tasks.best.output != ""), fastest');
  expect(stdout).toContain("a gate: its agent's verdict · may send back polish");
  expect(json.tasks.map(({ id }) => id)).toEqual(
    Array.from(EVERYTHING.split('\ntasks:')[1].matchAll(/^ {2}([\w-]+):/gm), ([, id]) => id),
  );
  expect(json.tasks.find(({ id }) => id === 'best').body.map(({ id }) => id)).toEqual(['one', 'two', 'judge']);
});

test('a converted plan runs without the files that it was made from', async () => {
  const world = makeWorld({
    'plan.yaml':
      'workspace: here\ntasks:\n  each:\n    forEach: [a, b]\n    do: { plan: parts/say.yaml, with: { word: "${{ item }}" } }\noutput: ${{ tasks.each.result }}\n',
    'parts/say.yaml':
      'check: x\ninputs: { word: { type: string } }\ntasks:\n  say: { run: [expr, "${{ inputs.word }}!"] }\n',
  });
  const direct = await world.slipway('run', 'plan.yaml', '--json');
  expect(direct.json).toMatchObject({ status: 'done', output: '["a!","b!"]' });

  const [yaml, json] = await Promise.all([
    world.slipway('convert', 'plan.yaml'),
    world.slipway('convert', 'plan.yaml', '--json'),
  ]);
  expect(yaml.stderr).toMatch(/`check`. That is ignored/);
  world.write({ 'parts/say.yaml': null, 'one.yaml': yaml.stdout, 'two.json': json.stdout });
  for (const file of ['one.yaml', 'two.json']) {
    expect((await world.slipway('run', file, '--json')).json).toMatchObject({
      status: 'done',
      output: direct.json.output,
    });
  }
});

test('an unknown pool is refused, even when a command stands in for every agent', async () => {
  const { slipway } = makeWorld({ 'plan.yaml': 'tasks:\n  a: { prompt: x, uses: gpu }\n' });
  const { code, json } = await slipway('validate', 'plan.yaml', '--agent-command', 'cat', '--json');
  expect({ code, ...json }).toMatchObject({
    code: 2,
    problems: [{ line: 2, message: expect.stringContaining('unknown pool') }],
  });
});
