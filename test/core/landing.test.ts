import { describe, expect, test } from 'vitest';
import { arrivals } from '../../src/core/arrivals.ts';
import { effects } from '../../src/core/effects.ts';
import { ROOT } from '../../src/core/graph.ts';
import { BLOCK, backTo, Scene } from './support/scene.ts';
import { checkpoint, edit, group, needing, START, work } from './support/specs.ts';

const edits = (ids) => ids.split(' ').map((id) => edit(id));
const done = (ids) => ids.split(' ').map((id) => `done ${id}`);
const tests = (id, more = {}) => edit(id, { landing: { mends: [], red: true }, ...more });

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

  test('the search for a culprit goes on after an interruption', () => {
    const scene = new Scene(edits('a b c'));
    scene.end('a b c');
    expect(scene.check({ culprit: 'c' })).toEqual(['check a b']);
    const result = { type: 'interrupted' } as const;
    expect(scene.send({ type: 'batchEnded', tip: ROOT, batch: 2, result })).toEqual(['check a b']);
  });

  test('work that is parked in the queue spoils no batch, and takes another attempt before it lands', () => {
    const scene = new Scene(edits('a b'));
    scene.end('a');
    scene.end('b');
    scene.act({ type: 'park', id: 'b', reason: 'not now' });
    expect(scene.check()).toEqual(['green head-1', 'done a']);
    expect(scene.act({ type: 'requeue', id: 'b' })).toEqual(['started b']);
  });

  test('a rider is done only if its leader lands, and it still waits', () => {
    const leaders = { 'with-a': 'a', parked: 'a', 'with-b': 'b' };
    const riders = Object.entries(leaders).map(([id, leader]) => ({ id, with: leader, output: { text: '' } }));
    const scene = new Scene([...edits('a b'), ...riders.map((rider) => edit(rider.id, needing(rider.with)))]);
    scene.end('a b');
    scene.act({ type: 'park', id: 'parked', reason: 'not now' });
    expect(scene.check({ conflicting: 'b', riders })).toEqual([
      'green head-1',
      ...done('a with-a'),
      'conflict b',
      'started b',
    ]);
  });

  test("what lands on a person's word is not put down to the task's attempt", () => {
    const scene = new Scene(edits('a b'));
    scene.send(
      ...['a', 'b'].map((id) => ({ type: 'attemptEnded', id, attempt: 1, ending: { ...BLOCK, memo: id } }) as const),
    );
    scene.retry('b');
    scene.end('b');
    scene.act({ type: 'attest', id: 'a', lands: true });
    scene.check();
    scene.check();
    expect(['a', 'b'].map((id) => scene.node(id).landings.map(({ memo }) => memo))).toEqual([[undefined], ['b']]);
  });
});

describe("a group's own tip", () => {
  const atomic = (more = {}) => group('g', { tip: { checkAt: 'landing', start: { tip: ROOT } }, ...more });
  const inside = { parent: 'g', tip: 'g' };

  test('takes all that has landed on it along to the tip around it', () => {
    const handOver = edit('g/land', {
      parent: 'g',
      ...needing('a', 'b'),
      landing: { mends: [], upFront: { commit: 'g-1' } },
    });
    const scene = new Scene([atomic(), edit('a', inside), edit('b', inside), handOver]);
    const reached = () => ['a', 'b'].flatMap((id) => arrivals(scene.node(id)).map(({ tip }) => tip));
    scene.end('a b');
    scene.check({ tip: 'g' });
    expect(reached()).toEqual(['g', 'g']);
    scene.check();
    expect(reached()).toEqual([ROOT, ROOT]);
  });

  test('knows of the red tests on the tip that it starts from', () => {
    const scene = new Scene([tests('t'), atomic(needing('t')), checkpoint('c', { covers: [] }, inside)]);
    scene.end('t');
    expect(scene.check()).toEqual(['done t', 'opened g', ...done(`c g ${ROOT}`)]);
  });

  test('goes on counting batches when the group starts over, as a number names a job', () => {
    const review = work('review', { ...needing('g'), sendBack: { to: ['g'], limit: 1 } });
    const scene = new Scene([atomic(), edit('a', inside), review]);
    scene.end('a');
    scene.check({ tip: 'g' });
    scene.end('review', backTo('g'));
    scene.end('a');
    expect(effects(scene.state).map(({ key }) => key)).toContain('batch g 2');
  });
});

describe('checkpoints', () => {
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

  test('a checkpoint shares its batch with nobody', () => {
    const scene = new Scene([edit('a'), work('w'), checkpoint('c', {}, needing('w'))]);
    expect(scene.end('a w')).toEqual(['done w', 'check a']);
  });

  test('a checkpoint that covers as many tests as are red, but not those, is not checked', () => {
    const scene = new Scene([
      tests('old', { done: true }),
      tests('t'),
      checkpoint('c', { covers: ['old'] }, needing('t')),
    ]);
    scene.end('t');
    expect(scene.check()).toEqual(done(`t c ${ROOT}`));
  });

  test('a check that passes clears all that was red or unproven', () => {
    const scene = new Scene([tests('t'), checkpoint('c', {}, needing('t'))]);
    const doubts = () => [[...scene.tip.red], [...scene.tip.unproven]];
    scene.end('t');
    scene.check();
    expect(doubts()).toEqual([['t'], ['t']]);
    scene.check();
    expect(doubts()).toEqual([[], []]);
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
