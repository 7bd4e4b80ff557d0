import { describe, expect, test } from 'vitest';
import { effects } from '../../src/core/effects.ts';
import { ROOT } from '../../src/core/graph.ts';
import { Scene } from './support/scene.ts';
import { checkpoint, edit, needing, START } from './support/specs.ts';

const edits = (ids) => ids.split(' ').map((id) => edit(id));
const done = (ids) => ids.split(' ').map((id) => `done ${id}`);

describe('batches', () => {
  test('eight tasks that finish one just after the other need two checks', () => {
    const scene = new Scene(edits('a b c d e f g h'));
    expect([...'abcdefgh'].flatMap((id) => scene.end(id))).toEqual(['check a']);
    expect(scene.check()).toEqual(['green head-1', 'done a', 'check b c d e f g h']);
    expect(scene.check()).toEqual(['green head-2', ...done(`b c d e f g h ${ROOT}`)]);
  });

  test('a red batch is halved until the culprit is alone', () => {
    const scene = new Scene(edits('a b c d e f g h'));
    const check = () => scene.check({ culprit: 'f' });
    expect(scene.end('a b c d e f g h')).toEqual(['check a b c d e f g h']);
    expect(check()).toEqual(['check a b c d']);
    expect(check()).toEqual(['green head-2', ...done('a b c d'), 'check e f']);
    expect(check()).toEqual(['check e']);
    expect(check()).toEqual(['green head-4', 'done e', 'check f']);
    expect(check()).toEqual(['red f', 'check g h', 'started f']);
  });

  test('a conflict with a member of a red batch is none', () => {
    const scene = new Scene(edits('a b'));
    scene.end('a b');
    expect(scene.check({ culprit: 'a', conflicting: 'b' })).toEqual(['red a', 'check b', 'started a']);
    expect(scene.check()).toEqual(['green head-2', 'done b']);
  });

  test('a conflict goes back to the agent while repairs last, and the rest lands', () => {
    const scene = new Scene(edits('a b'));
    scene.end('a b');
    expect(scene.check({ conflicting: 'b' })).toEqual(['green head-1', 'done a', 'conflict b', 'started b']);
    expect(scene.end('b')).toEqual(['check b']);
    expect(scene.check({ conflicting: 'b' })).toEqual(['conflict b', 'blocked b: after 1 repair, a conflict']);
    expect(scene.send({ type: 'retry', id: 'b' })).toEqual(['started b']);
  });

  test('work whose batch was blocked is offered again, and not paid for again', () => {
    const scene = new Scene(edits('a'));
    scene.end('a');
    const result = { type: 'blocked', reason: 'disk full' } as const;
    expect(scene.send({ type: 'batchEnded', tip: ROOT, batch: 1, result })).toEqual(['blocked a: disk full']);
    expect(scene.send({ type: 'retry', id: 'a' })).toEqual(['check a']);
  });
});

describe('checkpoints', () => {
  const tests = (id) => edit(id, { landing: { mends: [], red: true } });
  const branchTarget = (scene) => effects(scene.state).find((effect) => effect.type === 'publish')?.commit;

  test('work on red tests is merged unchecked, and the branch waits for a checkpoint', () => {
    const scene = new Scene([tests('t'), edit('a'), checkpoint('c', { covers: ['t'] }, needing('t', 'a'))]);
    expect(scene.end('t a')).toEqual(['merge t']);
    expect(scene.check()).toEqual(['done t', 'merge a']);
    expect(scene.check()).toEqual(['done a', 'check c']);
    expect(scene.check({ culprit: 'c' })).toEqual(['red c', 'started c']);
    expect(branchTarget(scene)).toBe(START);
    expect(scene.end('c')).toEqual(['check c']);
    expect(scene.check()).toEqual(['green head-4', 'done c', `done ${ROOT}`]);
    expect(branchTarget(scene)).toBe('head-4');
  });

  test("a checkpoint leaves the check to a later one while another section's tests are red", () => {
    const first = checkpoint('c1', { covers: ['t1'] }, needing('t1'));
    const scene = new Scene([
      tests('t1'),
      tests('t2'),
      first,
      edit('a'),
      checkpoint('c2', { covers: ['t2'] }, needing('t2', 'a')),
    ]);
    scene.end('t1 t2');
    expect(scene.check()).toEqual(done('t1 t2 c1'));
    scene.end('a');
    expect(scene.check()).toEqual(['done a', 'check c2']);
  });

  test('a green tip is not checked again', () => {
    const scene = new Scene([edit('a'), checkpoint('c', {}, needing('a'))]);
    scene.end('a');
    expect(scene.check()).toEqual(['green head-1', 'done a', 'green head-1', ...done(`c ${ROOT}`)]);
  });

  test('a check that is red at the start blames nobody', () => {
    const scene = new Scene([checkpoint('first', { lenient: true }), edit('a', needing('first'))], { isGreen: false });
    expect(scene.check({ culprit: 'first' })).toEqual(['red first', 'done first', 'started a']);
    expect(scene.end('a')).toEqual(['merge a']);
    expect(branchTarget(scene)).toBeUndefined();
  });

  test('a repair that changed nothing still faces the check', () => {
    const scene = new Scene([checkpoint('c')], { isGreen: false });
    scene.check({ culprit: 'c' });
    expect(scene.end('c', { type: 'succeeded', output: { text: '' }, lands: false })).toEqual(['check c']);
  });
});
