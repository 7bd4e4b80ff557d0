import { chmodSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { afterAll, describe, expect, test } from 'vitest';
import { after, dagOf, goal, WORKER } from '../botmux/dag.ts';
import { EPIC, hostedEpic } from '../github/project.ts';
import { classified } from '../interlock/lists.ts';
import { makeStage, node, planOf } from '../onepipeline/stage.ts';
import { startMachines } from '../support/machines.mjs';
import { byTask, writeFiles } from '../support/world.ts';
import { ISSUES, issue, lines, TASKS, tagged, task } from '../task-files/files.ts';
import { stage } from './stage.ts';

const machines = await startMachines();
afterAll(machines.close);
// Bare, as the fake GitHub's remote is a folder of the test's.
const worker = await machines.startWorker({ flags: ['--slots', '4'], bare: true, env: { WHERE: 'worker' } });

const WHERE = '${WHERE:-coordinator}';
/** It leaves a file that says where it has worked, and answers the same. */
const AGENT = `echo ${WHERE} > "at-\${SLIPWAY_TASK%%/*}"; echo ${WHERE}`;
const ON_WORKERS = ['--temporal', machines.address, '--json'];
const CHECK = ['--check', `test ${WHERE} = worker`];
const NONE_GOES = 'Warning: no task goes to a worker';

const run = (world, file, agent = AGENT, ...flags) =>
  world.slipway('run', file, '--agent-command', agent, ...ON_WORKERS, ...flags);
const placesOn = (world, ref) => world.git('grep', '-h', '', ref, '--', 'at-*').split('\n');

describe('the workers do', () => {
  test.each([
    ['a checklist', 'tasks.md', '- [ ] T001 One\n- [ ] T002 Two\n', /\[x\]/g],
    ["Task Master's tasks", TASKS, tagged(task(1), task(2, { dependencies: [1] })), /"done"/g],
    ["Beads' issues", ISSUES, lines(issue('p-1'), issue('p-2', {}, { 'p-1': 'blocks' })), /"status":"closed"/g],
    ["interlock's list", 'list.json', JSON.stringify({ tasks: [classified('1.1'), classified('2.1')] }), undefined],
  ])('%s', async (_, file, text, mark) => {
    const world = await stage(machines, {}, { [file]: text });
    const { code, json, stderr } = await run(world, file, AGENT, ...CHECK);
    expect([code, placesOn(world, json.branch), world.transit()]).toEqual([0, ['worker', 'worker'], []]);
    expect(stderr).not.toContain('on this machine');
    if (mark) expect(world.show(json.branch, file).match(mark)).toHaveLength(2);
  });

  test('an epic, with one pull request', async () => {
    const { world, github, headOf } = await hostedEpic({ 101: {}, 102: { body: 'blocked by #101' } });
    const { code, json } = await run(world, EPIC, AGENT, '--pr', ...CHECK);
    expect([code, placesOn(world, headOf(github.pulls[0].head))]).toEqual([0, ['worker', 'worker']]);
    expect([github.issue(102).labels, json.pullRequest.upToDate]).toEqual([['agent::done'], true]);
  });

  test('an epic, with a pull request for each story', async () => {
    const { world, github, headOf } = await hostedEpic({ 101: {} });
    const { code, stderr } = await run(world, EPIC, AGENT, '--pr-each', ...CHECK);
    expect([code, placesOn(world, headOf(github.pulls[0].head))]).toEqual([3, ['worker']]);
    expect(stderr).not.toContain('on this machine');
  });

  test('every construct, and a plan that one of them wrote', async () => {
    const leave = (name) => ({ run: `echo ${WHERE} > at-${name}` });
    const tasks = {
      each: { forEach: ['x'], do: leave('each') },
      loop: { loop: { step: leave('loop') }, until: 'true', rounds: 2 },
      race: { race: { one: leave('race'), two: { run: 'false' } } },
      best: { tournament: { one: leave('best'), two: leave('best') }, judge: { prompt: 'Pick' } },
      sum: { reduce: ['a', 'b'], do: leave('sum') },
      whole: { atomic: true, tasks: { part: leave('whole') } },
      inner: { plan: 'inner.json' },
      made: { planner: { run: ['cat', 'made.json'] } },
    };
    const planWith = (a) => JSON.stringify({ tasks: { a } });
    const files = { 'inner.json': planWith(leave('inner')), 'made.json': planWith({ prompt: 'Do it' }) };
    const world = await stage(machines, { tasks }, files);
    const { code, json } = await run(world, 'plan.json', `grep -q Pick && echo WINNER: two || { ${AGENT}; }`, ...CHECK);
    expect([code, byTask(json, 'reason')]).toEqual([0, {}]);
    expect(placesOn(world, json.branch)).toEqual(Array(8).fill('worker'));
  });

  test('what is not in the cache, with the products of what is', async () => {
    const tasks = {
      make: { run: `${AGENT}; echo made > "$SLIPWAY_PRODUCTS/thing"`, produces: ['thing'] },
      take: { run: ['cat', '${{ tasks.make.files[0].path }}'], needs: 'make', cache: false },
    };
    const world = await stage(machines, { cache: true, tasks });
    await run(world, 'plan.json');
    const { json } = await run(world, 'plan.json', AGENT, '--id', 'again');
    expect([json.output, placesOn(world, json.branch)]).toEqual(['made', ['worker']]);
    expect((await world.slipway('why', 'make')).stdout).toContain('came from the cache');
  });

  test('work that is sent back after it has landed, up to the budget, and on after a grant', async () => {
    const tasks = {
      build: { prompt: 'Build' },
      look: { prompt: 'Look', needs: 'build', sendBack: ['build'], produces: true },
    };
    const agent = `case $SLIPWAY_TASK in
      build) wish=$(grep -o "$SLIPWAY_HOME/.*/wish") && cat "$wish" >> colours || echo red > colours; ${AGENT};;
      look) echo teal > "$SLIPWAY_PRODUCTS/wish"; grep teal colours || "$SLIPWAY_TOOL" send_back build 'See my wish';;
    esac`;
    const world = await stage(machines, { budget: { calls: 2 }, tasks });
    const spent = await run(world, 'plan.json', agent);
    expect([spent.json.status, world.show(spent.json.branch, 'colours')]).toEqual(['blocked', 'red\n']);
    await world.slipway('grant', '--calls', '2');
    const { json } = await world.slipway('resume', '--json');
    expect([byTask(json), world.show(json.branch, 'colours'), placesOn(world, json.branch)]).toEqual([
      { build: 'done', look: 'done' },
      'red\nteal\n',
      ['worker'],
    ]);
  });

  test("an agent's turns until their dollars are spent", async () => {
    const standIn = fileURLToPath(new URL('../support/claude-stand-in.mjs', import.meta.url));
    // It cannot start without this file, which the coordinator lacks. Each turn costs $1.50.
    writeFiles(worker.home, { 'claude.json': '{}', claude: `#!/bin/sh\nexec node ${standIn} "$@"` });
    chmodSync(`${worker.home}/claude`, 0o755);
    const tasks = { a: { prompt: 'A' }, b: { prompt: 'B', needs: 'a' } };
    const agents = { claude: { use: 'claude', program: `${worker.home}/claude` } };
    const world = await stage(machines, { agent: 'claude', agents, budget: { usd: 1 }, tasks });
    const { json } = await world.slipway('run', 'plan.json', ...ON_WORKERS);
    expect([json.status, json.usage.usd, byTask(json, 'attempts')]).toEqual(['blocked', 1.5, { a: 1, b: 0 }]);
  });
});

describe('what stays on the coordinator is told at the start', () => {
  const phases = [
    { id: 'a', task: 'One' },
    { id: 'b', task: 'Two {steps.a.output}', dependsOn: ['a'] },
  ];

  test.each([
    ["taskflow's flow", JSON.stringify({ name: 'flow', phases }), AGENT],
    ["botmux's workflow", dagOf([goal('a'), goal('b', after('a'))]), `${AGENT}; ${WORKER}`],
    ["onepipeline's plan", planOf([node('a'), node('b', { deps: ['a'] })]), AGENT],
  ])('%s, with a remedy that works', async (_, text, agent) => {
    const world = await stage(machines, {}, { 'theirs.json': text, 'calls.log': '' });
    const { code, stderr } = await run(world, 'theirs.json', agent);
    expect([code, world.read('at-b')]).toEqual([0, 'coordinator\n']);
    expect(stderr).toMatch(new RegExp(`${NONE_GOES}.* keeps a, b .*workspace: worktree.*slipway convert theirs.json`));

    const native = (await world.slipway('convert', 'theirs.json')).stdout;
    world.write({ 'ours.yaml': native.replace('workspace: here', 'workspace: worktree') });
    const again = await run(world, 'ours.yaml', agent);
    expect([again.code, placesOn(world, again.json.branch)]).toEqual([0, ['worker', 'worker']]);
  });

  test("onepipeline's work in another repository", async () => {
    const world = makeStage({ 'plan.json': planOf([node('a', { repo: 'api' })]) }, { api: {} });
    const { code, json, stderr } = await run(world, 'plan.json');
    expect([code, world.gitIn('api', `show ${json.tasks[0].repo.branch}:at-a`)]).toEqual([0, 'coordinator']);
    expect(stderr).toMatch(new RegExp(`${NONE_GOES}.* another repository keeps a on this machine`));
  });

  test('single tasks of a plan, by name', async () => {
    const tasks = {
      mine: { forEach: [1], do: { run: 'true', workspace: 'here' } },
      shared: { run: `test ${WHERE} = coordinator`, env: { DATA: '${{ run.data }}' } },
      free: { run: `test ${WHERE} = worker` },
    };
    const { code, stderr } = await run(await stage(machines, { workspace: 'temp', tasks }), 'plan.json');
    expect([code, stderr.includes(NONE_GOES)]).toEqual([0, false]);
    expect(stderr).toMatch(/`workspace: here` keeps mine on this machine.*`run.data` keeps shared on this machine/s);
  });
});
