import { expect, test } from 'vitest';
import { byTask, makeWorld } from '../support/world.ts';

const BRANCH = 'slipway/plan';
const worldOf = (plan) => makeWorld({ 'plan.json': JSON.stringify(plan), 'ci/check': 'true' });
const run = (world, ...flags) => world.slipway('run', 'plan.json', '--json', ...flags);
const WEAKEN = { a: { run: 'echo >> ci/check' } };

test.each([
  ['before', ['amend', 'approve']],
  ['after', ['approve', 'amend']],
])('work that is amended %s its approval goes back to its agent', async (_, verbs) => {
  const world = worldOf({ protect: 'ci', tasks: { a: { prompt: 'Work' } } });
  await run(world, '--agent-command', 'touch ci/new; if grep -q "In French"; then touch french; fi');
  for (const verb of verbs) await world.slipway(verb, 'a', ...(verb === 'amend' ? ['In French'] : []));
  expect([(await world.slipway('resume')).code, world.git('diff', '--name-only', 'main', BRANCH)]).toEqual([
    0,
    'ci/new\nfrench',
  ]);
});

test.each(['./', '.', './ci/'])('the folder %s is protected', async (name) => {
  expect(byTask((await run(worldOf({ tasks: WEAKEN }), '--protect', name)).json)).toEqual({ a: 'waiting' });
});

test('a name that protects no file yet is warned of', async () => {
  const world = worldOf({ protect: ['check', 'ci'], tasks: WEAKEN });
  expect((await run(world)).stderr.match(/`protect` names \S+/g)).toEqual(['`protect` names check,']);
});

test("the run's own repository stays protected where the plan names it as another", async () => {
  const tasks = { there: { repo: { name: 'app', branch: 'work' }, parallel: { a: { run: 'echo >> plan.json' } } } };
  const world = worldOf({ repos: { app: '.' }, tasks });
  expect((await run(world)).stderr).toContain('there/a asks: The work changes what is protected: plan.json.');
});
