import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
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
