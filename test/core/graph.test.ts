import { describe, expect, test } from 'vitest';
import { ROOT } from '../../src/core/graph.ts';
import { emptyTally, judge } from '../../src/core/join.ts';
import { nextInGroup } from './support/ports.ts';
import { FAILURE, Scene } from './support/scene.ts';
import { edit, group, needing, wait, work } from './support/specs.ts';

test.for([
  // Sources, then: all, any, a quorum of two, settled.
  ['', 'go go go go'],
  ['done', 'go go go go'],
  ['open', 'wait wait wait wait'],
  ['stuck', 'stuck stuck stuck stuck'],
  ['failed', 'stuck stuck stuck go'],
  ['skipped', 'skip skip skip go'],
  ['done done', 'go go go go'],
  ['done open', 'wait go wait wait'],
  ['done stuck', 'stuck go stuck stuck'],
  ['done failed', 'stuck go stuck go'],
  ['done skipped', 'skip go skip go'],
  ['open stuck', 'stuck wait stuck stuck'],
  ['open failed', 'stuck wait stuck wait'],
  ['open skipped', 'skip wait skip wait'],
  ['stuck skipped', 'skip stuck skip stuck'],
  ['failed skipped', 'skip stuck skip go'],
  ['done done failed', 'stuck go go go'],
  ['done open failed', 'stuck go wait wait'],
  ['done failed skipped', 'skip go stuck go'],
  ['done skipped skipped', 'skip go skip go'],
])('the joins of [%s] say: %s', ([sources, verdicts]) => {
  const tally = emptyTally();
  for (const source of sources.split(' ').filter(Boolean)) tally[source]++;
  const joins = ['all', 'any', { quorum: 2 }, 'settled'] as const;
  expect(joins.map((join) => judge(join, tally)).join(' ')).toBe(verdicts);
});

describe('needs', () => {
  test('a failure strands only its dependents, and a retry revives them', () => {
    const scene = new Scene([work('a'), work('b', needing('a')), work('c')]);
    expect(scene.end('a', FAILURE)).toEqual(['failed a']);
    expect(scene.end('c')).toEqual(['done c']);
    expect(scene.send({ type: 'retry', id: 'a' })).toEqual(['started a']);
    expect(scene.end('a')).toEqual(['done a', 'started b']);
    expect(scene.end('b')).toEqual(['done b', `done ${ROOT}`]);
  });

  test('a false edge skips its branch, and `any` joins the branches again', () => {
    const branch = (id, condition) => work(id, { needs: [{ from: 'q', if: condition }] });
    const branches = [branch('yes', 'true'), branch('no', 'false'), branch('bad', 'no value')];
    const scene = new Scene([wait('q'), ...branches, work('end', { ...needing('yes', 'no'), join: 'any' })]);
    expect(scene.send({ type: 'answer', id: 'q', text: '' })).toEqual([
      'done q',
      'failed bad',
      'skipped no',
      'started yes',
    ]);
    expect(scene.end('yes')).toEqual(['done yes', 'started end']);
  });

  test('an edge from a node that is done already has its condition too', () => {
    const scene = new Scene([work('a', { done: true }), work('b', { needs: [{ from: 'a', if: 'false' }] })]);
    expect(scene.node('b').status).toBe('skipped');
  });
});

describe('groups', () => {
  test('what is left in a group that was done before the run is skipped', () => {
    const scene = new Scene([group('g', { done: true }), work('a', { parent: 'g' })]);
    expect(scene.node('a')).toMatchObject({ status: 'skipped', reason: 'g was done' });
  });

  test('a policy is asked again when all that it adds is done already', () => {
    const next = (node, state) =>
      state.nodes.has('a') ? nextInGroup(node, state) : { add: [work('a', { done: true })] };
    expect(new Scene([], { next }).node(ROOT).status).toBe('done');
  });
});

describe('the validator', () => {
  const before = [group('g'), work('in-g', { parent: 'g' }), group('h'), work('in-h', { parent: 'h' })];
  const more = [work('after-g', needing('g')), group('over', { done: true })];
  const atomic = group('own', { tip: { checkAt: 'landing', start: { tip: ROOT } } });
  const cycle = 'a is on a cycle, or behind one';

  test.for([
    ['an id of an earlier patch', [work('in-g')], 'in-g is defined twice'],
    ['an id used twice', [work('a'), work('a')], 'a is defined twice'],
    ['no parent', [work('a', { parent: undefined })], 'a is in no group'],
    ['a parent that is no group', [work('a', { parent: 'in-g' })], 'a is in no group'],
    ['a group that has ended', [work('a', { parent: 'over' })], 'a is in over, which has ended'],
    ['an unknown need', [work('a', needing('z'))], 'a needs z, which does not exist'],
    [
      'an unknown pool',
      [work('a', { claim: { pools: [], paths: [], seat: 'z' } })],
      'a claims the pool z, which does not exist',
    ],
    [
      "a fallback's unknown pool",
      [work('a', { fallback: { from: 'jobs', pools: ['z'] } })],
      'a claims the pool z, which does not exist',
    ],
    ['landing with no tip', [edit('a', { tip: undefined })], 'a has no tip'],
    ['a group without a tip as a tip', [edit('a', { parent: 'g', tip: 'g' })], 'a has no tip'],
    ["another group's tip", [atomic, edit('a', { tip: 'own' })], 'a has no tip'],
    ['a tip that starts nowhere', [group('a', { tip: { checkAt: 'landing', start: { tip: 'g' } } })], 'a has no tip'],
    ['a need of itself', [work('a', needing('a'))], cycle],
    ['a cycle through an order edge', [work('a', needing('b')), work('b', { after: ['a'] })], cycle],
    ['groups inside each other', [group('a', { parent: 'b' }), group('b', { parent: 'a' })], cycle],
    ['a need of its own group', [work('a', { parent: 'g', ...needing('g') })], cycle],
    ['a need of what follows its group', [work('a', { parent: 'g', ...needing('after-g') })], cycle],
    ['that from a new group', [group('k', { parent: 'g' }), work('a', { parent: 'k', ...needing('after-g') })], cycle],
    ['that through a new node', [work('a', { parent: 'g', ...needing('b') }), work('b', needing('after-g'))], cycle],
    [
      'groups that come to need each other',
      [work('a', { parent: 'g', ...needing('h') }), work('b', { parent: 'h', ...needing('g') })],
      cycle,
    ],
  ] as const)('refuses %s', ([, nodes, fault]) => {
    const scene = new Scene([...before, ...more]);
    expect(scene.send({ type: 'patch', patch: { nodes: [...nodes] } })).toEqual([
      expect.stringContaining(`refused: ${fault}; `),
    ]);
    expect(scene.state.nodes.size).toBe(7);
  });

  test('refuses a cycle through a node that is done, and passes on the hold of one before it', () => {
    const scene = new Scene([...before, work('over', { done: true, after: ['g'] })]);
    const patch = { nodes: [work('a', { parent: 'g', after: ['over'] })] };
    expect(scene.send({ type: 'patch', patch })).toEqual([expect.stringContaining(cycle)]);
  });

  test('refuses a pool that exists, or has no room', () => {
    const withPool = (name, limit) =>
      new Scene([work('a')]).send({ type: 'patch', patch: { nodes: [], pools: [{ name, limit }] } });
    expect(withPool('jobs', 2)).toEqual([expect.stringContaining('the pool jobs is defined twice')]);
    expect(withPool('gpu', 0)).toEqual([expect.stringContaining('the pool gpu has no room')]);
  });

  test("lets two groups need each other's children", () => {
    const nodes = [work('a', { parent: 'g', ...needing('in-h') }), work('b', { parent: 'h', ...needing('in-g') })];
    const scene = new Scene(before);
    expect(scene.send({ type: 'patch', patch: { nodes } })).toEqual([]);
    expect(scene.end('in-h')).toEqual(['done in-h', 'started a']);
  });
});
