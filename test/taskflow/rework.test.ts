import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { stage } from './stage.ts';

const gate = (id, dependsOn, more = {}) => ({ id, type: 'gate', task: id, dependsOn, onBlock: 'retry', ...more });
const script = (id, dependsOn) => ({ id, type: 'script', run: `echo ${id} >> ran`, dependsOn });
const says = (match, ...verdicts) => ({ match, outputs: verdicts.map((verdict) => `VERDICT: ${verdict}`) });
const WRITES = { match: 'WRITE', outputs: ['v1', 'v2', 'v3'] };
const writer = { id: 'w', task: 'WRITE' };

async function run(phases, replies, more = {}) {
  const world = stage({ name: 'sample', phases, ...more }, { replies, files: { ran: '' } });
  const { json, stderr } = await world.run();
  expect(json, stderr).toBeDefined();
  const calls = {};
  for (const { task } of world.calls()) calls[task.split('/')[0]] = (calls[task.split('/')[0]] ?? 0) + 1;
  return {
    ...json,
    calls,
    prompts: world.prompts(),
    ran: readFileSync(join(world.repo, 'ran'), 'utf8').split('\n').sort().join(' ').trim(),
  };
}

test.each([8, 1])(
  'at concurrency %i, a rework leaves alone what only waited, and what has effects',
  async (concurrency) => {
    const { status, calls, ran, prompts } = await run(
      [
        writer,
        { id: 'u0', task: 'u0' },
        { id: 'm', type: 'map', over: '[1]', task: 'm', concurrency: 2 },
        { id: 'G1', type: 'gate', dependsOn: ['w'], task: 'G1' },
        { id: 'u1', dependsOn: ['u0'], task: 'u1' },
        { id: 'u2', dependsOn: ['u1'], task: 'u2' },
        script('mail', ['w']),
        { id: 'post', dependsOn: ['w'], task: 'post', idempotent: false },
        { id: 't', dependsOn: ['mail'], task: 'read {steps.w.output}' },
        gate('G2', ['w', 't']),
      ],
      [WRITES, says('G1', 'PASS'), says('G2', 'BLOCK', 'PASS')],
      { concurrency },
    );
    expect([status, ran]).toEqual(['done', 'mail']);
    expect(calls).toEqual({ w: 2, u0: 1, m: 1, G1: 2, u1: 1, u2: 1, post: 1, t: 2, G2: 2 });
    expect(prompts.filter((prompt) => prompt.startsWith('read')).map((prompt) => prompt.slice(0, 7))).toEqual([
      'read v1',
      'read v2',
    ]);
  },
);

test("a gate that another's rework asks again keeps its own reworks, and its `eval`", async () => {
  const { status, calls } = await run(
    [writer, gate('G1', ['w']), gate('G2', ['w', 'G1']), gate('G3', ['w', 'G2'], { eval: ['true'] })],
    [WRITES, says('G1', 'PASS', 'BLOCK', 'PASS'), says('G2', 'BLOCK', 'PASS')],
  );
  expect([status, calls]).toEqual(['done', { w: 3, G1: 3, G2: 2 }]);
});

test('`eval` is not tried again after a rework of its own gate', async () => {
  const phases = [writer, gate('G', ['w'], { eval: ['{steps.w.output} == v2'] })];
  const { status, calls } = await run(phases, [WRITES, says('G', 'BLOCK')]);
  expect([status, calls]).toEqual(['blocked', { w: 2, G: 2 }]);
});

test('a gate that blocks when it is asked again stops what only waited for it', async () => {
  const { status, ran } = await run(
    [
      writer,
      { id: 'G1', type: 'gate', dependsOn: ['w'], task: 'G1' },
      gate('G2', ['w', 'G1']),
      script('a', []),
      script('b', ['a']),
      script('c', ['b']),
      script('deploy', ['c']),
    ],
    [WRITES, says('G1', 'PASS', 'BLOCK'), says('G2', 'BLOCK')],
  );
  expect([status, ran.includes('deploy')]).toEqual(['blocked', false]);
});

test('a native sender has to be able to wait for its target', async () => {
  const tasks = {
    a: { value: 'x' },
    b: { value: 'x', needs: [{ task: 'a', redo: false }] },
    c: { needs: 'b', gate: 'false', sendBack: 'a' },
  };
  const { code, stderr } = await stage({ tasks }).run();
  expect([code, stderr]).toEqual([2, expect.stringContaining('would not wait for "a"')]);
});
