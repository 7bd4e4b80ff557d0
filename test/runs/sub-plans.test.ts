import { expect, test } from 'vitest';
import { startPuppets } from '../support/puppets.ts';
import { byTask, makeWorld } from '../support/world.ts';

test('a plan in a file gets typed inputs, keeps its ids and settings to itself, and gives its output', async () => {
  const world = makeWorld({
    'parts/double.yaml': `
      retries: 1
      backoff: 0
      inputs: { n: { type: number } }
      output: "\${{ tasks.work.output }}!"
      tasks:
        work: { run: [sh, -c, 'test $SLIPWAY_ATTEMPT = 2 && touch $0 && echo $0', "\${{ inputs.n * 2 }}"] }
        last: { needs: work, value: unused }`,
    'plan.yaml': `
      tasks:
        work: { value: "[1, 2]" }
        each: { needs: work, forEach: tasks.work.result, do: { plan: parts/double.yaml, with: { n: "\${{ item }}" } } }
        wrong: { needs: work, plan: parts/double.yaml, with: { n: "\${{ tasks.work.output }}" }, optional: true }
        tell: { needs: each, value: "\${{ tasks.each.result }}" }`,
  });
  const { json } = await world.slipway('run', 'plan.yaml', '--json');
  expect([json.status, json.output]).toEqual(['done', '["2!","4!"]']);
  expect(world.files('slipway/plan')).toEqual(['2', '4', 'parts/double.yaml', 'plan.yaml']);
  expect(json.tasks[2].reason).toMatch(/`with` does not fit its plan: input "n" must be a number/);
});

test('a plan that breaks the rules goes back to its author with all its faults, and is written only once', async () => {
  const puppets = await startPuppets();
  const world = makeWorld({ 'plan.yaml': 'tasks:\n  job: { planner: { prompt: Break it down }, maxTasks: 3 }' });
  const first = world.start('run', 'plan.yaml', '--agent-command', puppets.agent);
  const planner = await puppets.next('job/planner');
  expect(planner.prompt).toMatch(/Break it down[\s\S]*\b3\b/);
  await planner.finish({}, 'tasks:\n  a: { run: touch escaped }\n  b: { needs: nowhere, prompt: B }');
  const again = await puppets.next('job/planner');
  expect(again.prompt).toMatch(/its plan is not valid:\nline 2: .*\nline 3: .*nowhere/);
  await again.finish(
    { stray: '' },
    'Here:\n```yaml\ntasks:\n  a: { prompt: A }\n  b: { needs: a, prompt: "B after ${{ tasks.a.output }}" }\n```',
  );
  const a = await puppets.next('job/plan/a');
  await first.signal('SIGKILL');

  const resumed = world.start('resume', '--json');
  await a.finish({ a: '' }, 'one');
  const b = await puppets.next('job/plan/b');
  expect(b.prompt).toBe('B after one');
  await b.finish({ b: '' }, 'two');
  const { json } = await resumed.ended;
  expect([byTask(json), json.output, puppets.names().length]).toEqual([{ job: 'done' }, 'two', 4]);
  expect(world.files('slipway/plan')).toEqual(['a', 'b', 'plan.yaml']);
});

test('plans that keep writing planners stop at the greatest depth', async () => {
  const world = makeWorld({ 'plan.yaml': 'repairs: 0\ntasks:\n  more: { planner: { prompt: Plan } }' }, { git: false });
  world.write({ 'answer.yaml': 'tasks:\n  more: { planner: { prompt: Plan } }' });
  const { json } = await world.slipway('run', 'plan.yaml', '--agent-command', 'cat answer.yaml', '--json');
  const planners = json.parts.filter(({ id }) => id.endsWith('/planner'));
  expect([json.status, planners.map(({ status }) => status)]).toEqual([
    'blocked',
    ['done', 'done', 'done', 'done', 'blocked'],
  ]);
});

test("a plan's own output, expect and gate decide how the run ends", async () => {
  const world = makeWorld(
    {
      'plan.yaml': `
        inputs: { n: { type: integer } }
        output: "n is \${{ tasks.n.output }}"
        expect: { pass: tasks.n.result != 1, reason: One is wrong. }
        gate: { pass: tasks.n.result != 2, reason: Two is too many. }
        tasks: { n: { value: "\${{ inputs.n }}" } }`,
    },
    { git: false },
  );
  const ended = [];
  for (const n of [0, 1, 2]) ended.push((await world.slipway('run', 'plan.yaml', '--input', `n=${n}`, '--json')).json);
  expect(ended).toMatchObject([
    { status: 'done', output: 'n is 0', problems: [] },
    { status: 'failed', output: 'n is 1', problems: ['One is wrong.'] },
    { status: 'blocked', output: 'n is 2', problems: ['Two is too many.'] },
  ]);
});
