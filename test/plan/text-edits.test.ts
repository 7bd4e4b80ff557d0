import { expect, test } from 'vitest';
import { difference } from '../../src/engine/text-edits/difference.ts';
import { matchBoxes } from '../../src/engine/text-edits/match.ts';
import { readChecklist } from '../../src/formats/checklist/index.ts';
import { planFromText } from '../../src/formats/read.ts';
import { mergeLists } from '../../src/git/ticks.ts';
import { allTasks } from '../../src/plan/task.ts';

const list = (boxes) => boxes.replace(/([^|]+)\|?/g, (_, box) => (box.includes('[') ? `- ${box}\n` : `- [ ] ${box}\n`));
const read = (boxes, ids?) => readChecklist(list(boxes), '/nowhere/tasks.md', ids);

function idsFor(before, after, stages = {}) {
  const listed = allTasks(read(before).tasks);
  const taken = new Set(listed.map(({ id }) => id));
  const isFinished = (id) => ['done', 'landing'].includes(stages[id]);
  return matchBoxes(allTasks(read(after).tasks), { listed, labels: new Map(), others: [], taken, isFinished });
}

const brief = ({ op, id, ref, task }) =>
  `${op} ${id ?? ref ?? `${task.id}<${task.needs.map((need) => need.id).sort()}`}`;

function changes(before, after, stages = {}) {
  const base = read(before);
  const next = read(after, idsFor(before, after, stages));
  const { commands, left } = difference({ base, next, live: base, stageOf: (id) => stages[id] ?? 'unstarted' });
  return [...commands.map(brief), ...left];
}

test.each([
  ['Parse it|Store the rows', 'Store the rows|New|Parse it', 'unnamed-2 unnamed-3 unnamed-1'],
  ['Parse it|Store the rows', 'Parse it|Store all the rows', 'unnamed-1 unnamed-2'],
  ['Parse it|Store the rows', 'Parse it|Write a manual', 'unnamed-1 unnamed-3'],
  ['Test|Build|Test', 'Lint|Test|Build|Test', 'unnamed-4 unnamed-1 unnamed-2 unnamed-3'],
  ['T1 Parse|T2 Store', 'T1 Read|T2 Check|T3 Store', 'T1 T2_2 T2'],
  ['T1 Add model A|T2 Store', 'T2 Store|T3 Add model B', 'T2 T3'],
  ['Parse|Store', 'T1 Parse|T2 Store', 'unnamed-1 unnamed-2'],
])('boxes %s keep their ids in %s', (before, after, ids) => {
  const found = idsFor(before, after);
  expect(allTasks(read(after).tasks).map(({ id }) => found.get(id))).toEqual(ids.split(' '));
});

test.each([
  ['T1 A|T4 New|T2 B|T3 C', { T1: 'done', T2: 'started' }, ['change T3<T2,T4', 'add T4<T1']],
  ['T1 A|[x] T2 B|T3 C', { T1: 'started' }, ['change T3<T1,T2', 'attest T2']],
  ['T1 A|T3 C|T2 B', {}, ['change T3<T1', 'change T2<T3']],
  ['T3 C|T1 A|T2 B', { T3: 'done' }, []],
  ['T3 C', { T1: 'done' }, ['change T3<', 'drop T2', 'T1 is finished, so it stays in the run with its work.']],
  ['T1 Other|T2 B|T3 C', { T1: 'landing' }, ['change T2<T1_2', 'add T1_2<', 'drop T1']],
])('the list A, B, C becomes %s, with %j', (after, stages, expected) => {
  expect(changes('T1 A|T2 B|T3 C', after, stages)).toEqual(expected);
});

test.each([
  ['T1 Log', 'T1 Log\n  - billing', 'T1_2'],
  ['T1 Store\n  - use sqlite', 'T1 Store\n\n  - use postgres', 'T1_2'],
  ['Add tests for login', 'Add tests for logout', 'unnamed-2'],
  ['[x] T1 Log', 'T1 Log', 'T1_2'],
  ['T1 Log', '[x] T1 Log it all', 'T1'],
  ['[ ] T1 Log\n  - [ ] one\n  - [ ] two', '[ ] T5 Log\n    * [x] one\n    * [ ] two', 'T1'],
])('the finished box %j, saved as %j, is %s', (before, after, id) => {
  expect([...idsFor(before, after, { T1: 'done', 'unnamed-1': 'done' }).values()]).toEqual([id]);
});

test.each([
  ['## One\n- [ ] T2 Log', '## Two\n- [ ] T4 Log', 'T4'],
  ['## One\n- [ ] T2 Log', '## One\n- [ ] T4 Log\n  - billing', 'T4'],
  ['## One\n- [ ] T2 Log', '## Two\nAn intro.\n- [ ] T2 Log', 'T2'],
  ['- [ ] T2 Log', 'An intro.\n- [ ] T4 Log', 'T2'],
  ['## One\n### Task 2: Log\n\nAll of it.', '## Two\n### Task 2: Log\n\nAll of it.', '2'],
  ['## Task 2: Log\n\nAll of it.', '## Task 2: Log\n\nNone of it.', '2_2'],
])('the finished list %j, saved as %j, has the task %s', (before, after, id) => {
  const [listed, tasks] = [before, after].map((text) => readChecklist(text, '/nowhere/tasks.md').tasks);
  const known = { listed, labels: new Map(), others: [], taken: new Set([listed[0].id]), isFinished: () => true };
  expect([...matchBoxes(tasks, known).values()]).toEqual([id]);
});

test.each([
  ['T1 A|[x] T3 C|T4 D|T2 B', ['change T4<T1', 'change T2<T4']],
  ['T1 A|[x] T3 C|T4 D|T5 E|T2 B', ['change T4<T1', 'change T2<T5', 'add T5<T4']],
])('the order that an attested box once had closes no cycle in %s', (after, expected) => {
  const live = read('T1 A|T2 B|T3 C|T4 D');
  live.tasks[3].needs.push({ id: 'T2', inferred: 'written in this order' });
  const stageOf = (id) => (id === 'T3' ? 'done' : 'unstarted');
  const { commands } = difference({ base: read('T1 A|T2 B|[x] T3 C|T4 D'), next: read(after), live, stageOf });
  expect(commands.map(brief)).toEqual(expected);
});

test('what a command has changed stays, and lines that only move change nothing', async () => {
  const plan = (tasks) => planFromText(`tasks:\n  ${tasks.join('\n  ')}\n`, '/nowhere/plan.yaml', '/nowhere');
  const each = 'each: { forEach: [1], do: { run: x } }';
  const base = await plan(['a: { run: a }', 'b: { run: b, needs: a }', 'gone: { run: g }', each]);
  const live = await plan(['a: { run: a }', 'v: { run: v }', 'b: { run: b, needs: [a, v], retries: 3 }', each]);
  const next = await plan(['', 'n: { run: n }', 'a: { run: a }', 'b: { run: B, needs: n }', 'gone: { run: G }', each]);
  const { commands, left } = difference({ base, next, live, stageOf: () => 'unstarted' });
  expect(commands.map(brief)).toEqual(['change b<n,v', 'add n<']);
  expect(commands).toMatchObject([{ task: { run: 'B', retries: 3 } }, { before: 'a' }]);
  expect(left).toEqual([expect.stringContaining('gone has been dropped')]);
});

test.each([
  ['A|B', 'A|B|Mine', '[x] A|B|Theirs', '[x] A|B|Theirs|Mine'],
  ['A|B|C', 'A|B2|C', 'A1|B|[x] C', 'A1|B2|[x] C'],
  ['A|B|C', 'A2|C', '[x] A|[x] B|C|D', 'A2|C|D'],
  ['A|B', '[x] A|B|New', 'A|[x] New', '[x] A|[x] New'],
  ['A|B', 'B|A', '[x] A|B', 'B|[x] A'],
])('%s, edited to %s and to %s, merges as %s', (...lists) => {
  const [base, ours, theirs, merged] = lists.map((one) => Buffer.from(list(one)));
  expect(mergeLists(base, ours, theirs).toString()).toBe(merged.toString());
});
