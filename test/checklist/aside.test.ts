import { describe, expect, test } from 'vitest';
import { Proposal } from '../../src/formats/checklist/proposal.ts';
import { convertPlan } from '../../src/formats/convert.ts';
import { planFromText } from '../../src/formats/read.ts';
import { Findings } from '../../src/formats/syntax/findings.ts';
import { sourceOfJson } from '../../src/formats/syntax/json.ts';
import { mergeSettings } from '../../src/plan/defaults.ts';
import { selectionNotes } from '../../src/plan/planning/adjustments.ts';
import { arrangedPlan } from '../../src/plan/planning/arrange.ts';
import { selectionFaults } from '../../src/plan/planning/selection.ts';
import { allTasks } from '../../src/plan/task.ts';
import { read } from './read.ts';

const kind = (name) => `<!-- slipway: { kind: ${name} } -->`;

function arrange(plan, flags = {}) {
  const settings = mergeSettings(flags);
  const all = allTasks(arrangedPlan(plan, settings));
  const leaves = all.filter((task) => task.kind === 'prompt' && !task.done);
  return {
    runs: leaves.flatMap(({ id, aside }) => (aside ? [] : id)).join(' '),
    aside: Object.fromEntries(leaves.flatMap(({ id, aside }) => (aside ? [[id, aside.kind]] : []))),
    task: (id) => all.find((task) => task.id === id),
    notes: selectionNotes(plan, settings).map(({ text }) => text),
  };
}
const of = (text, flags?) => arrange(read(text).plan, flags);

describe('what a box is', () => {
  test.each([
    '~~T002 Ship the binaries~~',
    'T002 ~~Binaries~~',
    '**T002** [P] [US1] ~~Ship the binaries~~ — SKIPPED: no longer wanted',
    'T002 **REMOVED** ~~Ship the binaries~~ - Download them instead',
    'T002 ~~Ship the binaries~~ (moved to T009)',
    'T002 ~~バイナリを同梱する~~（中止）',
  ])('%s is struck out', (box) => {
    expect(of(`- [ ] T001 First\n- [ ] ${box}`).aside).toEqual({ T002: 'not work' });
  });

  test.each([
    'T002 Ship the ~~binaries~~ sources',
    'T002 ~~Remove~~ Rename the file',
    'T002 ~~Use the old parser~~ Use the new one',
    'T002 ~~Redis~~ - cache the answers',
    'T002 **Write the parser** ~~with a regex~~',
    'T002 Render `~~two words~~`',
  ])('%s is work', (box) => {
    expect(of(`- [ ] T001 First\n- [ ] ${box}`).runs).toBe('T001 T002');
  });

  const NUMBERED = '## Work\n- [ ] T001 A\n- [ ] T002 B\n- [ ] Tidy up\n- [ ] T003 C\n- [ ] T004 D\n';

  test('boxes without ids are not work under a heading of their own, unless one names a file', () => {
    const text = `${NUMBERED}## Progress\n- [ ] Phase 1\n- [ ] Write src/a.ts`;
    expect(of(text).aside).toEqual({ 'unnamed-2': 'not work' });
    expect(read(text).plan.notes).toEqual([expect.stringMatching(/^Line 8: .*"Progress".*kind: work/)]);
  });

  test('they are work where most boxes have no id', () => {
    expect(of('### Task 1: Build\n- [ ] A step\n## Testing\n- [ ] Test it\n- [ ] Test more').aside).toEqual({});
  });

  test('the nearest annotation beats any guess', () => {
    const { aside } = of(
      `${NUMBERED}## More ${kind('work')}\n- [ ] Extra\n## Release ${kind('yours')}\n### Last\n- [ ] T005 Upload\n- [ ]* T006 Note ${kind('work')}`,
    );
    expect(aside).toEqual({ T005: 'yours' });
  });

  test('a bad kind on a heading is an error with its line', () => {
    expect(() => read(`\n## A ${kind('mine')}\n- [ ] T1 A`)).toThrow(/list\.md:2.*not-work/s);
  });

  test('draft writes a kind only where its agent corrects the guess', () => {
    const proposal = new Proposal('- [ ] 1. A\n- [ ]* 2. B\n- [ ] 3. C\n- [ ]* 4. D\n', 'list.md');
    expect(proposal.survey().map((task) => task.kind)).toEqual([undefined, 'optional', undefined, 'optional']);
    const entries = ['work', 'optional', 'yours', 'work'].map((kind, at) => [
      at + 1,
      { kind, tier: 1, paths: [], needs: [] },
    ]);
    const findings = new Findings('answer');
    const text = proposal.annotated(sourceOfJson(JSON.stringify(Object.fromEntries(entries)), findings), findings);
    expect(text.match(/kind: \w+/g)).toEqual(['kind: yours', 'kind: work']);
    expect(of(text).aside).toEqual({ 2: 'left out', 3: 'yours' });
  });

  test('a converted list does not run what is set aside', async () => {
    const list = `- [ ] T1 A\n- [ ]* T2 B\n- [ ] T3 C ${kind('yours')}\n- [ ] T4 D (depends on T3)`;
    const { tasks } = await planFromText(convertPlan(read(list).plan, 'yaml').text, 'plan.yaml', '.');
    expect(tasks.map(({ id, kind, needs }) => `${id} ${kind} ${needs.map((need) => need.id).sort()}`)).toEqual([
      'T1 prompt ',
      'T3 ask T1',
      'T4 prompt T3',
    ]);
  });
});

describe('order', () => {
  const needs = (task) => task.needs.map(({ id }) => id);

  test('passes through what is set aside, and a need of what is not work is void', () => {
    const { task } = of(`- [ ] T1 A\n- [ ] T2 B ${kind('yours')}\n- [ ] T3 ~~C and D~~\n- [ ] T4 E (depends on T3)`);
    expect([needs(task('T4')), task('T2').aside.awaited]).toEqual([['T1'], undefined]);
  });

  test('what states a need of a left-out box is left out, but a container is needed without its optional tasks', () => {
    const list = '- [ ] 1. A\n  - [ ] 1.1 B\n  - [ ]* 1.2 C\n- [ ] 2. D (depends on 1)\n- [ ] 3. E (depends on 1.2)';
    expect(of(list).runs).toBe('1.1 2');
    expect(of(list).task('3').aside.reason).toBe('it needs 1.2, which is left out');
    expect(of(list, { optional: true }).runs).toBe('1.1 1.2 2 3');
    expect(of(list, { only: ['1'] }).runs).toBe('1.1');
    expect(of(list, { only: ['1.2'] }).runs).toBe('1.2');
    expect(of(list, { skip: ['1'], optional: true }).runs).toBe('');
  });
});

describe('selectors', () => {
  const LIST = `## Phase 1: Setup
- [ ] T001 A
- [ ] T002 B
## Phase 2: User Story 1 - Sign in
### Tests first
- [ ] T003 [US1] C
### Implementation
- [ ] T004 [US1] D (depends on T001)
## Phase 3.1: User Story 12 - Sign out
- [ ] T005 [US12] E
## Phase 3.2: Polish
- [ ] T006 F (depends on T002)`;

  test.each([
    [{ only: ['t2'] }, 'T002'],
    [{ only: ['T002-T003', 'T005'] }, 'T002 T003 T005'],
    [{ only: ['US1'] }, 'T001 T003 T004'],
    [{ only: ['US1'], skip: ['T001'] }, 'T003'],
    [{ only: ['1'] }, 'T001 T002'],
    [{ only: ['Phase 3'] }, 'T002 T005 T006'],
    [{ only: ['3.1'] }, 'T005'],
    [{ skip: ['story 1'] }, 'T001 T002 T005 T006'],
    [{ skip: ['T002'] }, 'T001 T003 T004 T005'],
    [{ until: ['sign in'] }, 'T001 T002 T003 T004'],
  ])('%j runs %s', (flags, runs) => {
    expect(selectionFaults(read(LIST).plan.tasks, flags)).toEqual([]);
    expect(of(LIST, flags).runs).toBe(runs);
  });

  test.each([
    ['T0044', /nearest is "T004"/],
    ['Sign', /fits 2 sections: .*Sign in.*Sign out/],
    ['T004-T002', /runs backwards/],
    ['9', /names no task.*T001 to T006.*Phase 1: Setup/],
  ])('%s is refused', (name, fault) => {
    expect(selectionFaults(read(LIST).plan.tasks, { skip: [name] })).toEqual([expect.stringMatching(fault)]);
  });

  test('say what they bring in, and warn of tests that cannot turn green', () => {
    expect(of(LIST, { only: ['US1'] }).notes.join('\n')).toMatch(/come in too.*: T001\.$/);
    expect(of(LIST, { until: ['T003'] }).notes.at(-1)).toMatch(/^Warning: .*written first.*: T003\.$/);
  });

  test('work on a native plan, by id and by section', async () => {
    const yaml =
      'tasks:\n  c: { section: 3, prompt: C }\n  a: { section: 1, prompt: A }\n  b: { section: 2, needs: [a], prompt: B }';
    const plan = await planFromText(yaml, 'plan.yaml', '.');
    expect(arrange(plan, { until: ['2'] }).runs).toBe('a b');
    expect(arrange(plan, { skip: ['a'] }).runs).toBe('c');
    expect(arrange(plan, { skip: ['section 2'] }).task('c').needs).toMatchObject([{ id: 'slipway/checkpoint-1' }]);
  });
});
