import { readdirSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { tellAttempt } from '../../src/workers/notes.ts';
import { makeWorld } from '../support/world.ts';
import { startHarness } from './harness.ts';
import { startRelay } from './relay.ts';

const occurrences = (text, part) => text.split(part).length - 1;

/** A plan of one task, `paint`, for Claude Code, whose model plays `scripts[part of a message]`. */
async function scripted(scripts, settings = {}) {
  const harness = await startHarness({ rules: Object.entries(scripts).map(([match, turns]) => ({ match, turns })) });
  const model = await startRelay(harness);
  onTestFinished(() => {
    model.close();
    return harness.close();
  });
  const plan = { agent: 'claude', check: false, tasks: { paint: { prompt: 'PAINT' } }, ...settings };
  const world = makeWorld({ 'plan.json': JSON.stringify(plan) }, { env: harness.env });
  const only = (folder) => join(folder, readdirSync(folder).at(-1));
  const tell = (note) => tellAttempt(join(only(join(only(world.env.SLIPWAY_HOME), 'runs/r/tasks')), '1'), note);
  return { world, model, tell };
}

const paintsTeal = [{ write: { path: 'wall.txt', content: 'teal\n' } }, { text: 'OUTCOME: changed - it is teal' }];

test('a note during the setup joins the prompt, one during the last words is answered, and a later one is refused', async () => {
  const { world, model, tell } = await scripted(
    { NOTE_B: paintsTeal, PAINT: [{ text: 'OUTCOME: verified - nothing to do' }] },
    {
      setup: 'test ! -f lock || cat "$SLIPWAY_HOME/../gate"',
      setupInputs: 'lock',
      tasks: { lock: { run: 'touch lock' }, paint: { prompt: 'PAINT', needs: 'lock' } },
    },
  );
  world.sh('mkfifo ../gate');
  const lastWords = model.hold('PAINT');
  const run = world.start('run', 'plan.json', '--id', 'r', '--json');
  const gate = await open(join(world.root, 'gate'), 'w');
  expect(await tell('NOTE_A')).toBe(true);
  await gate.close();
  const release = await lastWords;
  expect(await tell('/NOTE_B')).toBe(true);
  release();

  const { code, json } = await run.ended;
  expect([code, json.output, json.tasks[1].attempts]).toEqual([0, 'OUTCOME: changed - it is teal', 1]);
  expect(model.answered[0]).toMatch(/PAINT.*NOTE_A/s);
  expect(['NOTE_A', 'NOTE_B'].map((note) => occurrences(model.answered.at(-1), note))).toEqual([1, 1]);
  expect(json.usage).toMatchObject({ inputTokens: 300, outputTokens: 60, usd: expect.any(Number) });
  expect(await tell('NOTE_C')).toBe(false);
  expect((await world.slipway('logs', 'paint')).stdout).toMatch(
    /Context for the agent: NOTE_A.*Context for the agent: \/NOTE_B/s,
  );
});

test('a note that an attempt had no time to read opens the next, and one that it has read does not', async () => {
  const { world, model, tell } = await scripted({
    NOTE_B: paintsTeal,
    NOTE_A: [{ shell: 'ls' }],
    PAINT: [{ shell: 'pwd' }],
  });
  const began = model.hold('PAINT');
  const run = world.start('run', 'plan.json', '--id', 'r');
  const release = await began;
  expect(await tell('NOTE_A')).toBe(true);
  const heard = model.hold('NOTE_A');
  release();
  await heard;
  expect(await tell('NOTE_B')).toBe(true);
  await run.signal('SIGINT');

  expect((await world.slipway('resume')).code).toBe(0);
  expect(world.show('slipway/r', 'wall.txt')).toBe('teal\n');
  expect(['NOTE_A', 'NOTE_B'].map((note) => occurrences(model.answered.at(-1), note))).toEqual([1, 1]);
});

test('`context` reaches the turn under way, with no coordinator and with a new one', async () => {
  const { world, model } = await scripted({
    NOTE_B: paintsTeal,
    NOTE_A: [{ shell: 'ls' }],
    PAINT: [{ shell: 'pwd' }],
  });
  const context = async (note) => (await world.slipway('context', 'paint', note)).stdout;
  const began = model.hold('PAINT');
  const run = world.start('run', 'plan.json', '--id', 'r');
  const release = await began;
  await run.signal('SIGKILL');
  expect(await context('NOTE_A')).toContain('in its current turn');
  const heard = model.hold('NOTE_A');
  release();
  const releaseAgain = await heard;

  const resumed = world.start('resume', '--json');
  await resumed.prints(/Resuming/);
  expect(await context('NOTE_B')).toContain('in its current turn');
  releaseAgain();
  const { code, json } = await resumed.ended;
  expect([code, json.tasks[0].attempts]).toEqual([0, 1]);
  expect(world.show('slipway/r', 'wall.txt')).toBe('teal\n');
  // Each came with the result of a tool call, and cost no request of its own.
  expect(model.answered).toHaveLength(4);
  expect(['NOTE_A', 'NOTE_B'].map((note) => occurrences(model.answered.at(-1), note))).toEqual([1, 1]);
  expect((await world.slipway('logs', 'paint')).stdout).toMatch(/NOTE_A.*NOTE_B/s);
});
