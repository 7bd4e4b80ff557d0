import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { describe, expect, onTestFinished, test } from 'vitest';
import { open, PlanError, RefusalError, start } from '../../dist/index.js';
import { byTask, makeWorld, writeFiles } from '../support/world.ts';

/** The library runs in this process, so this process takes the world's environment. */
function enterWorld(files) {
  const world = makeWorld(files);
  const outer = process.env;
  process.env = { ...world.env };
  onTestFinished(() => {
    process.env = outer;
  });
  return world;
}

test('a function agent works through a checklist, while the run is watched', async () => {
  const world = enterWorld({ 'tasks.md': '- [ ] T001 One\n- [ ] T002 Two\n' });
  const run = await start('tasks.md', {
    cwd: world.repo,
    check: 'true',
    async agent({ task, prompt, cwd }) {
      writeFiles(cwd, { [task]: prompt });
      return { answer: `did ${task}`, usage: { inputTokens: 10, outputTokens: 2, usd: 0.25 } };
    },
  });
  const seen = [];
  for await (const status of run.watch()) seen.push(status);
  expect(seen.at(0).status).toBe('running');
  expect(seen.at(-1)).toMatchObject({
    status: 'done',
    output: 'did T002',
    usage: { inputTokens: 20, outputTokens: 4, usd: 0.5 },
  });
  expect(world.show('slipway/tasks', 'T002')).toContain('did T001');
  expect((await open(undefined, { cwd: world.repo })).status()).toEqual((await world.slipway('status', '--json')).json);
});

test('a run is answered, retried and resumed from another handle', async () => {
  const world = enterWorld();
  const plan = { tasks: { gate: { ask: 'Go?' }, work: { needs: ['gate'], prompt: 'Say ${{ tasks.gate.output }}' } } };
  const first = await start(plan, {
    cwd: world.repo,
    id: 'mine',
    agent: () => Promise.reject(new Error('out of credit')),
  });
  expect((await first.wait()).status).toBe('waiting');
  await first.answer('gate', 'hello');
  await expect(first.approve('gate')).rejects.toThrow(RefusalError);
  expect(byTask(await first.resume(), 'reason').work).toBe('out of credit');

  const second = await open('mine', { cwd: world.repo });
  await second.retry('work');
  expect((await world.slipway('resume', '--json')).json).toMatchObject({
    status: 'blocked',
    problems: [expect.stringContaining('is a function')],
  });
  const { status, output } = await second.resume({ agent: ({ prompt }) => prompt });
  expect([status, output]).toEqual(['done', expect.stringMatching(/^Say hello/)]);
});

test("stop aborts a function's signal, and keeps its work", async () => {
  const world = enterWorld();
  const working = new EventTarget();
  const hasBegun = once(working, 'begun');
  const agent = async ({ cwd, signal }) => {
    writeFiles(cwd, { half: 'done' });
    working.dispatchEvent(new Event('begun'));
    await once(signal, 'abort');
    return 'cut short';
  };
  const run = await start({ tasks: { work: { prompt: 'Work' } } }, { cwd: world.repo, agent });
  await hasBegun;
  const stopped = await run.stop();
  expect([stopped.status, world.show(byTask(stopped, 'ref').work, 'half')]).toEqual(['stopped', 'done']);
});

test('a bad plan is refused with its faults', async () => {
  const { repo } = enterWorld();
  await expect(start({ tasks: { a: { run: 'true', needs: ['b'] } } }, { cwd: repo })).rejects.toThrow(PlanError);
});

describe('a function outside a worktree', () => {
  const here = (tasks) => ({ workspace: 'here', tasks });

  test('has its prompt and its answer in the logs, with no secret', async () => {
    const world = enterWorld();
    const env = { API_KEY: 'hunter2-hunter2' };
    const plan = here({ one: { prompt: 'First', env }, two: { prompt: 'Second', needs: 'one' } });
    const agent = ({ task }) => (task === 'one' ? `It is ${env.API_KEY}` : 'Done');
    await (await start(plan, { cwd: world.repo, agent })).wait();
    expect((await world.slipway('logs', 'one', '--json')).json.entries).toEqual([
      { job: 'attempt 1', at: expect.any(Number), type: 'say', text: 'It is ***' },
    ]);
    expect((await world.slipway('logs', 'two', '--prompt')).stdout).toBe('Second\n');
  });

  test('may answer null, and fails with what is no text', async () => {
    const world = enterWorld();
    process.env.API_KEY = 'hunter2-hunter2';
    const agent = ({ task }) => ({ answer: task === 'none' ? null : 5 });
    const run = await start(here({ none: { prompt: 'A' }, five: { prompt: 'B' } }), { cwd: world.repo, agent });
    expect(byTask(await run.wait())).toEqual({ none: 'done', five: 'failed' });
  });

  test('is called again if its program was killed, and a finished one is not', async () => {
    const world = enterWorld();
    const plan = here({ one: { prompt: 'First' }, two: { prompt: 'Second', needs: 'one' } });
    const program = `
      const { start } = await import(${JSON.stringify(new URL('../../dist/index.js', import.meta.url))});
      await start(${JSON.stringify(plan)}, { agent: ({ task }) => task === 'two' ? process.kill(process.pid, 9) : 'Done' });`;
    const killed = spawnSync(process.execPath, ['--input-type=module', '-e', program], {
      cwd: world.repo,
      env: world.env,
    });
    expect(killed.signal).toBe('SIGKILL');

    const prompts = [];
    const run = await open(undefined, { cwd: world.repo });
    const status = await run.resume({ agent: ({ prompt }) => prompts.push(prompt) && 'Done' });
    expect(byTask(status, 'attempts')).toEqual({ one: 1, two: 2 });
    expect(prompts).toEqual([expect.stringMatching(/^Second\n\n## Going on/)]);
  });

  test('has its signal aborted by its time limit, and by a stop', async () => {
    const world = enterWorld();
    const plan = here({
      brief: { prompt: 'Wait', timeout: '1ms', optional: true },
      long: { prompt: 'Wait', needs: 'brief' },
    });
    const began = new EventTarget();
    const agent = ({ task, signal }) =>
      began.dispatchEvent(new Event(task)) && once(signal, 'abort').then(() => 'Late');
    const waiting = once(began, 'long');
    const run = await start(plan, { cwd: world.repo, agent });
    await waiting;
    const status = await run.stop();
    expect(byTask(status)).toEqual({ brief: 'failed', long: 'ready' });
    expect(byTask(status, 'reason').brief).toBe('it timed out after 1ms');
  });

  test('does not keep timers from firing, however fast it answers', async () => {
    const world = enterWorld();
    const tasks = Array.from({ length: 20 }, (_, index) => [`t${index}`, { prompt: 'Do' }]);
    let turns = 0;
    const agent = () => {
      setImmediate(() => turns++);
      return String(turns);
    };
    const run = await start(here(Object.fromEntries(tasks)), { cwd: world.repo, agent, jobs: 1 });
    expect(Number((await run.wait()).output)).toBeGreaterThan(10);
  });
});

test('the summary of a large run is true after a change that no coordinator saw', async () => {
  const world = enterWorld();
  const tasks = Array.from({ length: 1001 }, (_, index) => [`t${index}`, { value: 'x' }]);
  const run = await start({ tasks: { ...Object.fromEntries(tasks), gate: { ask: 'Go?' } } }, { cwd: world.repo });
  await run.wait();
  const summary = async () => (await world.slipway('status', '--summary', '--json')).json;
  expect(await summary()).toMatchObject({ status: 'waiting', progress: '1001 of 1002 tasks done' });
  await run.answer('gate', 'yes');
  expect(await summary()).toMatchObject({ status: 'done', progress: '1002 of 1002 tasks done' });
  expect((await world.slipway('list', '--json')).json).toEqual([await summary()]);
});

test('what JSON cannot hold in a plan is taken as it is stored', async () => {
  const world = enterWorld({});
  const each = { needs: 'first', forEach: [NaN, { method() {}, n: 1 }, () => {}], do: { value: '${{ [item] }}' } };
  const run = await start({ tasks: { first: { value: 'x' }, each } }, { cwd: world.repo });
  expect((await run.wait()).output.match(/\[.*\]/g)).toEqual(['[null]', '[{"n":1}]', '[null]']);
});

test.each(['tasks.b.status', 'tasks.b["status"]', 'tasks["b"].?status.orValue("")'])(
  "a drop clears the plan's own expectation that reads the task as %s, and names the rest as they are written",
  async (status) => {
    const world = enterWorld({});
    const after = (needs) => ({ needs, prompt: 'Work' });
    const tasks = { go: { ask: 'Go?' }, a: after('go'), b: after('a'), c: after('a') };
    const plan = { workspace: 'here', expect: `${status} == "done"`, tasks };
    const run = await start(plan, { cwd: world.repo, agent: () => 'Done' });
    await run.wait();
    const edit = (command) => run.edit({ version: 1, commands: [command] });
    await edit({ op: 'amend', id: 'b', text: 'Briefly.' });
    expect((await edit({ op: 'drop', id: 'a', dependents: 'drop' })).changes).toEqual([
      "a, b, c are dropped. The plan's own expect read from there, and no longer applies.",
    ]);
    await run.approve('go');
    expect((await run.resume()).status).toBe('done');
  },
);
