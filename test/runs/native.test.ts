import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { startPuppets } from '../support/puppets.ts';
import { byTask, makeWorld } from '../support/world.ts';

describe('a native plan', () => {
  test('passes inputs and outputs along, and skips what a false condition guards', async () => {
    const world = makeWorld({
      'plan.yaml': `
        inputs:
          currency: { type: string, default: EUR }
          limit: { type: integer }
        tasks:
          rate: { run: [node, -p, 'JSON.stringify({ risk: \${{ inputs.limit + 1 }} })'] }
          high: { needs: rate, if: tasks.rate.result.risk > 3, prompt: 'Store \${{ inputs.currency }}: \${{ tasks.rate.output }}' }
          low: { needs: rate, if: tasks.rate.result.risk <= 3, run: touch low }
          after-low: { needs: low, run: touch after-low }`,
    });
    const { code, json } = await world.slipway(
      'run',
      'plan.yaml',
      '--input',
      'limit=3',
      '--agent-command',
      'cat',
      '--json',
    );
    expect(code).toBe(0);
    expect(byTask(json)).toEqual({ rate: 'done', high: 'done', low: 'skipped', 'after-low': 'skipped' });
    expect(json).toMatchObject({
      run: 'plan',
      status: 'done',
      branch: 'slipway/plan',
      output: 'Store EUR: {"risk":4}',
    });
  });

  test('keeps text from tasks as text, in argv, in env and in a second template', async () => {
    const hostile = `$(touch pwned); \`touch pwned\` \${{ inputs.text }} ' "`;
    const world = makeWorld(
      {
        'plan.yaml': `
          inputs: { text: { type: string } }
          tasks:
            one: { run: [node, -p, 'process.argv[1]', '\${{ inputs.text }}'] }
            two: { needs: one, env: { TEXT: '\${{ tasks.one.output }}' }, run: 'printf %s "$TEXT"' }`,
      },
      { git: false },
    );
    const { json } = await world.slipway('run', 'plan.yaml', '--input', `text=${hostile}`, '--json');
    expect(json).toMatchObject({ status: 'done', branch: null, output: hostile, usage: { usd: 0 } });
    expect(existsSync(join(world.repo, 'pwned'))).toBe(false);
  });

  test('gives a long output whole to the task that needs it', async () => {
    const world = makeWorld({
      'plan.yaml': `
        tasks:
          long: { run: [node, -p, "'x'.repeat(50000)"] }
          size: { needs: long, run: [node, -p, '\${{ size(tasks.long.output) }}'] }`,
    });
    expect((await world.slipway('run', 'plan.yaml', '--json')).json.output).toBe('50000');
  });

  test('reports every fault before anything starts', async () => {
    const world = makeWorld({
      'plan.yaml': 'tasks:\n  a: { run: touch a, needs: b }\n  b: { run: touch b, needs: a }\n  c: { promt: Hello }\n',
    });
    const { code, stderr } = await world.slipway('run', 'plan.yaml');
    expect(code).toBe(2);
    expect(stderr).toMatch(/plan\.yaml:2: .*a -> b -> a/);
    expect(stderr).toMatch(/plan\.yaml:4: .*promt.*prompt/);
    expect((await world.slipway('list', '--json')).json).toEqual([]);
    const { json } = await world.slipway('validate', 'plan.yaml', '--json');
    expect(json).toMatchObject({ valid: false, problems: [{ line: 2 }, { line: 4 }] });
  });

  test('flags beat the plan, which beats slipway.yaml', async () => {
    const world = makeWorld({
      'slipway.yaml': 'jobs: 7\ncheck: "false"\nsetup: echo from-file',
      'plan.yaml': 'jobs: 2\ncheck: "false"\ntasks: { a: { run: touch a } }',
    });
    const { code, stderr } = await world.slipway('run', 'plan.yaml', '--check', 'true');
    expect(code).toBe(0);
    expect(stderr).toContain('jobs: 2 · setup: echo from-file · check: true');
  });

  test('holds to jobs, and runs overlapping paths in the order written', async () => {
    const puppets = await startPuppets();
    const world = makeWorld({
      'plan.yaml': `
        jobs: 2
        tasks:
          a: { prompt: A, paths: [db/**] }
          b: { prompt: B, paths: [db/schema.sql] }
          c: { prompt: C }
          d: { prompt: D }`,
    });
    const run = world.start('run', 'plan.yaml', '--agent-command', puppets.agent);
    const [a, c] = [await puppets.next('a'), await puppets.next('c')];
    expect((await world.slipway('why', 'b')).stdout).toContain('b goes after a (running), because their paths overlap');
    expect((await world.slipway('why', 'd')).stdout).toMatch(/d is ready, and waits for a slot \(jobs is 2\)/);
    await c.finish();
    await (await puppets.next('d')).finish();
    await a.finish({ 'db/schema.sql': 'a' });
    const b = await puppets.next('b');
    expect(b.read('db/schema.sql')).toBe('a');
    await b.finish();
    expect((await run.ended).code).toBe(0);
  });

  test('a failure holds its dependents and nothing else, and a retry revives them', async () => {
    const world = makeWorld();
    world.write({
      'plan.yaml': `
        tasks:
          first: { run: echo first >> ${world.root}/ran }
          flaky: { run: 'test -f ${world.root}/mended || { echo not yet >&2; exit 3; }', paths: [a.txt] }
          later: { needs: flaky, run: touch later }
          same-path: { run: touch a.txt, paths: [a.txt] }`,
    });
    const failed = await world.slipway('run', 'plan.yaml');
    expect(failed.code).toBe(1);
    expect(failed.stdout).toContain('failed: the command exited 3: not yet');
    expect(failed.stdout).toContain('slipway retry flaky');
    expect((await world.slipway('why', 'later')).stdout).toBe(
      'later needs flaky (failed)\nflaky failed: the command exited 3: not yet\nGive it another attempt with: slipway retry flaky --run plan\n',
    );
    const again = await world.slipway('resume', '--json');
    expect(again.json.status).toBe('failed');
    expect(byTask(again.json)).toEqual({ first: 'done', flaky: 'failed', later: 'pending', 'same-path': 'done' });
    expect((await world.slipway('resume', '--retry')).code).toBe(1);

    world.write({ '../mended': '' });
    expect((await world.slipway('retry', 'flaky')).stdout).toContain('slipway resume plan');
    const { code, json } = await world.slipway('resume', '--json');
    expect(code).toBe(0);
    expect(byTask(json, 'attempts')).toEqual({ first: 1, flaky: 3, later: 1, 'same-path': 1 });
    expect(world.read('../ran')).toBe('first\n');
    expect((await world.slipway('retry', 'first')).code).toBe(2);
  });

  test('retries with back-off: a command afresh, an agent with its work and the failure', async () => {
    const world = makeWorld({
      'plan.yaml': `
        backoff: 10ms
        retries: 2
        tasks:
          command: { run: 'touch try-$SLIPWAY_ATTEMPT; test $SLIPWAY_ATTEMPT = 3' }
          agent: { prompt: Work }`,
    });
    const agent = 'cat > prompt-$SLIPWAY_ATTEMPT; echo out of ideas >&2; test $SLIPWAY_ATTEMPT = 2';
    const { code, stderr } = await world.slipway('run', 'plan.yaml', '--agent-command', agent);
    expect(code).toBe(0);
    expect(stderr).toMatch(/command failed, and is retried in 10ms[\s\S]*command failed, and is retried in 20ms/);
    expect(world.files('slipway/plan')).toEqual(['plan.yaml', 'prompt-1', 'prompt-2', 'try-3']);
    expect(world.show('slipway/plan', 'prompt-2')).toContain('out of ideas');
  });

  test('each workspace is where it says, and a readonly task lands nothing', async () => {
    const world = makeWorld({
      'plan.yaml': `
        tasks:
          here: { workspace: here, run: touch made-here }
          temp: { workspace: temp, run: 'test ! -e plan.yaml && touch made-in-temp' }
          look: { readonly: true, run: 'test -e plan.yaml && touch made-by-look' }`,
    });
    const { code, json } = await world.slipway('run', 'plan.yaml', '--json');
    expect(code).toBe(0);
    expect(world.git('status', '--porcelain')).toBe('?? made-here');
    expect(world.files('slipway/plan')).toEqual(['plan.yaml']);
    expect(world.files(byTask(json, 'ref').look)).toContain('made-by-look');
  });

  test('outside git, the check runs in place at the end', async () => {
    const world = makeWorld({ 'plan.yaml': 'tasks: { a: { run: touch a } }' }, { git: false });
    expect((await world.slipway('run', 'plan.yaml', '--check', 'test -f a')).code).toBe(0);
    const { code, json } = await world.slipway('run', 'plan.yaml', '--check', 'test -f b', '--json');
    expect([code, json.status, json.run]).toEqual([1, 'failed', 'plan-2']);
  });

  test('ids never become paths, refs or properties', async () => {
    const world = makeWorld({
      'plan.yaml':
        "tasks:\n  '..': { run: touch 1 }\n  __proto__: { run: touch 2 }\n  'a.lock': { run: touch 3 }\n  A.LOCK: { run: touch 4 }\n  日本: { run: touch 5 }",
    });
    expect((await world.slipway('run', 'plan.yaml')).code).toBe(0);
    expect(world.files('slipway/plan')).toEqual(['1', '2', '3', '4', '5', 'plan.yaml']);
    expect((await world.slipway('run', 'plan.yaml', '--id', '../out')).code).toBe(2);
    expect((await world.slipway('status', '../runs/plan')).code).toBe(2);
  });
});

describe('a question', () => {
  const plan = `
    tasks:
      build: { run: echo v2 }
      gate: { needs: build, ask: 'Ship \${{ tasks.build.output }}?' }
      ship: { needs: gate, run: [node, -p, process.argv.at(1), '\${{ tasks.gate.output }}'] }`;

  test('exits 3 without a terminal, and the run goes on after the answer', async () => {
    const world = makeWorld({ 'plan.yaml': plan });
    const asked = await world.slipway('run', 'plan.yaml', '--json');
    expect([asked.code, asked.json.status]).toEqual([3, 'waiting']);
    expect((await world.slipway('inbox', '--json')).json).toEqual([
      { run: 'plan', task: 'gate', kind: 'question', text: 'Ship v2?' },
    ]);
    expect((await world.slipway('answer', 'build', 'yes')).code).toBe(2);
    expect((await world.slipway('answer', 'gate', 'on Monday')).code).toBe(0);
    expect(byTask((await world.slipway('status', '--json')).json).ship).toBe('ready');
    expect((await world.slipway('resume', '--json')).json).toMatchObject({ status: 'done', output: 'on Monday' });
  });

  test('a rejection stands, and an approval is for one run only', async () => {
    const world = makeWorld({ 'plan.yaml': plan });
    await world.slipway('run', 'plan.yaml');
    await world.slipway('reject', 'gate', 'too risky');
    const { code, json } = await world.slipway('resume', '--retry', '--json');
    expect([code, byTask(json, 'reason').gate, byTask(json).ship]).toEqual([1, 'rejected: too risky', 'pending']);
    await world.slipway('retry', 'gate');
    await world.slipway('approve', 'gate');
    expect((await world.slipway('resume')).code).toBe(0);
    expect((await world.slipway('run', 'plan.yaml')).code).toBe(3);
  });

  test('is answered while the rest of the run works', async () => {
    const puppets = await startPuppets();
    const world = makeWorld({ 'plan.yaml': `${plan}\n      slow: { prompt: Work }` });
    const run = world.start('run', 'plan.yaml', '--agent-command', puppets.agent);
    await run.prints('gate asks: Ship v2?');
    await world.slipway('approve', 'gate');
    await run.prints('✓ ship');
    await (await puppets.next('slow')).finish();
    expect((await run.ended).code).toBe(0);
  });
});
