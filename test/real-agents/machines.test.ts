import { expect, onTestFinished, test } from 'vitest';
import { startMachines, TEMPORAL } from '../support/machines.mjs';
import { byTask, makeWorld } from '../support/world.ts';
import { startHarness } from './harness.ts';
import { startRelay } from './relay.ts';

test.runIf(TEMPORAL)(
  'Claude Code on a worker hears a note, calls a tool, has its cost counted, and goes on there',
  async () => {
    const rules = [
      {
        match: 'Teal, please',
        turns: [{ write: { path: 'wall.txt', content: 'teal\n' } }, { text: 'OUTCOME: changed - teal' }],
      },
      {
        match: 'NOTE',
        turns: [{ tool: { name: 'slipway__ask', input: { question: 'Which colour?' } } }, { text: 'Asked.' }],
      },
      { match: 'PAINT', turns: [{ shell: 'pwd' }] },
    ];
    const harness = await startHarness({ rules });
    const model = await startRelay(harness);
    const machines = await startMachines();
    onTestFinished(async () => {
      await machines.close();
      model.close();
      await harness.close();
    });
    await machines.startWorker({ env: harness.env, bare: true });
    // The coordinator has neither the program nor its key.
    const plan = { agent: 'claude', check: false, tasks: { paint: { prompt: 'PAINT', tools: 'ask' } } };
    const world = makeWorld({ 'plan.json': JSON.stringify(plan) });
    world.git('remote', 'add', 'origin', machines.newRemote());

    const began = model.hold('PAINT');
    const run = world.start('run', 'plan.json', '--json', '--temporal', machines.address);
    const release = await began;
    expect((await world.slipway('context', 'paint', 'NOTE')).stdout).toContain('in its current turn');
    const log = async () => (await world.slipway('logs', 'paint')).stdout;
    await expect.poll(log, { timeout: 120_000 }).toContain('Context for the agent');
    release();
    expect(byTask((await run.ended).json, 'question')).toEqual({ paint: 'Which colour?' });

    await world.slipway('answer', 'paint', 'Teal, please');
    const { json } = await world.slipway('resume', '--json');
    expect(world.show('slipway/plan', 'wall.txt')).toBe('teal\n');
    expect(model.answered.at(-1)).toContain('Asked.');
    expect(json.usage).toMatchObject({ inputTokens: 500, outputTokens: 100, usd: expect.any(Number) });
  },
);
