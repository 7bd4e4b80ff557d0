import { describe, expect, test } from 'vitest';
import { ROOT } from '../../src/core/graph.ts';
import { BLOCK, backTo, FAILURE, Scene, saying } from './support/scene.ts';

const job = { prompt: 'Do it.' };
const FINISHED = `done ${ROOT}`;
const sceneOf = (task: object, settings = {}) => Scene.of({ ...settings, tasks: { t: task } });
const starts = (trace: string[]) => trace.flatMap((line) => /^started (.*)/.exec(line)?.[1] ?? []);

describe('a for-each', () => {
  test('fails once nothing in it can move, and a retry runs only what failed', async () => {
    const scene = await sceneOf({ forEach: [1, 2, 3], jobs: 2, do: job });
    expect(starts(scene.opening)).toEqual(['t/1', 't/2']);
    expect(scene.end('t/1', FAILURE)).toEqual(['failed t/1', 'started t/3']);
    expect(scene.end('t/2 t/3', saying('7'))).toEqual(['done t/2', 'done t/3', 'failed t']);
    expect(scene.retry('t')).toEqual(['started t/1']);
    expect(scene.end('t/1', saying('one'))).toEqual(['done t/1', 'done t', FINISHED]);
    expect(scene.node('t').output.result).toEqual(['one', 7, 7]);
  });

  test('gets new items after a send-back', async () => {
    const review = { ...job, needs: 't', sendBack: 't' };
    const scene = await Scene.of({ tasks: { t: { forEach: [1], do: job }, review } });
    scene.end('t/1');
    expect(starts(scene.end('review', backTo('t')))).toEqual(['t/(2)/1']);
  });
});

test('a call of a tree waits for its own batch, not for its level', async () => {
  const scene = await sceneOf({ reduce: [1, 2, 3, 4, 5], batch: 2, do: job });
  expect(starts(scene.end('t/1.3'))).toEqual(['t/2.2']);
});

describe('a loop', () => {
  test('blocks at its cap, and a grant adds rounds', async () => {
    const scene = await sceneOf({ loop: { a: job }, until: 'tasks.a.output == "ok"', rounds: 1 });
    expect(scene.end('t/1/a').at(-1)).toMatch(/^blocked t: after 1 round/);
    expect(scene.retry('t')).toEqual([expect.stringMatching(/t has used its rounds.*slipway grant/)]);
    expect(scene.send({ type: 'extend', id: 't', amount: 0 })).toEqual([expect.stringContaining('above zero')]);
    expect(starts(scene.send({ type: 'extend', id: 't', amount: 2 }))).toEqual(['t/2/a']);
    expect(scene.end('t/2/a', saying('ok'))).toEqual(['done t/2/a', 'done t/2', 'done t', FINISHED]);
  });

  test('fails though a group in its round only waits for what failed', async () => {
    const g = { optional: true, tasks: { b: { ...job, needs: 'a' } } };
    const scene = await sceneOf({ loop: { a: job, g } });
    expect(scene.end('t/1/a', FAILURE)).toEqual(['failed t/1/a', 'failed t/1', 'failed t']);
  });
});

describe('a race', () => {
  test('ends when the losers have stopped', async () => {
    const scene = await sceneOf({ race: { a: job, b: job } });
    expect(scene.end('t/b', saying('B'))).toEqual(['done t/b', 'cancelled t/a']);
    expect(scene.end('t/a', saying('A'))).toEqual(['done t', FINISHED]);
    expect(scene.node('t').output.text).toBe('B');
  });

  test("keeps the repair of a competitor's checkpoint on that one's own tip", async () => {
    const scene = await sceneOf({ race: { a: job, b: { checkpoint: true } } }, { workspace: 'worktree' });
    expect(scene.node('t/b').spec).toMatchObject({ tip: 't/b/(tip)' });
  });

  test('that nobody finishes can be retried, optional competitors included', async () => {
    const scene = await sceneOf({ race: { a: { ...job, optional: true }, b: job } });
    scene.end('t/a', FAILURE);
    expect(scene.end('t/b', BLOCK)).toEqual(['blocked t/b: cannot do', 'failed t']);
    expect(starts(scene.retry('t'))).toEqual(['t/a', 't/b']);
  });
});

describe('a tournament', () => {
  const inWorktrees = { workspace: 'worktree', check: 'npm test' };
  const finish = (scene: Scene, name: string) => [
    ...scene.end(`t/${name}`),
    ...scene.check({ tip: `t/${name}/(tip)` }),
  ];

  test("lands the winner's tip alone", async () => {
    const scene = await sceneOf({ tournament: { a: job, b: job } }, inWorktrees);
    finish(scene, 'a');
    expect(starts(finish(scene, 'b'))).toEqual(['t/judge']);
    expect(scene.end('t/judge', saying('WINNER: b'))).toEqual(['done t/judge', 'check t/(land)']);
    expect(scene.node('t/(land)').work).toBe('t/b/(tip)-1');
  });

  test("takes no retry of a loser while the winner's work lands", async () => {
    const scene = await sceneOf({ tournament: { a: job, b: job } }, inWorktrees);
    scene.end('t/b', FAILURE);
    expect(finish(scene, 'a').at(-1)).toBe('check t/(land)');
    expect(scene.retry('t/b')).toEqual([expect.stringContaining('The run has gone on without t/b.')]);
  });

  test('retries only its judge when that has failed', async () => {
    const scene = await sceneOf({ tournament: { a: job, b: job, c: job } });
    scene.end('t/c', FAILURE);
    scene.end('t/a t/b');
    expect(scene.end('t/judge', FAILURE)).toEqual(['failed t/judge', 'failed t']);
    expect(scene.retry('t')).toEqual(['started t/judge']);
  });

  test('lands the work of an atomic judge that combines once', async () => {
    const judge = { atomic: true, tasks: { merge: job } };
    const scene = await sceneOf({ tournament: { a: job, b: job }, judge, combine: true }, inWorktrees);
    for (const name of ['a', 'b']) finish(scene, name);
    scene.end('t/judge/merge');
    scene.check({ tip: 't/judge' });
    expect(scene.check().filter((line) => line.startsWith('check'))).toEqual([]);
    expect(scene.node(ROOT).status).toBe('done');
  });
});

test('an optional sub-plan whose gate says no holds nothing up', async () => {
  const scene = await sceneOf({ optional: true, plan: { gate: 'false', tasks: { a: job } } });
  expect(scene.end('t/a').at(-1)).toBe(FINISHED);
});
