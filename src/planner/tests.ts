import type { StatedNeeds } from './stated.ts';
import { type Item, isDone, leaves, type Section } from './task-list.ts';

const ABOUT_TESTS = /^(?:\S+ ){0,2}(?:tests\b|test[- ]first)|^(?:テスト|测试)/i;
const WRITTEN_FIRST = /\b(?:first|tdd|fail|failing)\b/i;
const FAILING_TEST = /^(?:write|add|create) (?:\w+ )?failing (?:\S+ ){0,2}tests?\b/i;
const IMPLEMENTATION = /^implement\b(?!.*\btests?\b)/i;

/** The leaves that write tests which cannot pass until later tasks have landed. */
export function testsFirst(items: Item[]): Set<Item> {
  const all = leaves(items);
  const verdicts = new Map<Section, boolean>();
  for (const [index, { sections }] of all.entries()) {
    for (const [depth, section] of sections.entries()) {
      if (verdicts.has(section)) continue;
      const red =
        isAboutTests(section) &&
        (WRITTEN_FIRST.test(`${section.title}\n${section.intro}`) || leadsItsParent(all, index, depth));
      verdicts.set(section, red);
    }
  }

  const red = new Set<Item>();
  for (const leaf of all) {
    // Authors sometimes go on to the implementation without a new heading.
    if (IMPLEMENTATION.test(leaf.title)) for (const section of leaf.sections) verdicts.set(section, false);
    if (FAILING_TEST.test(leaf.title) || leaf.sections.some((section) => verdicts.get(section))) red.add(leaf);
  }
  return red;
}

/** Judges a heading by its subject, so "Phase 3: Core (after the tests fail)" is not about tests. */
function isAboutTests({ title }: Section): boolean {
  const subject = title.replace(/^(?:\S+ )?[\d.]+\s*[:：—–-]?\s*/, '').replace(/[(（].*/, '');
  return ABOUT_TESTS.test(subject) && !/\bimplement/i.test(subject);
}

/** Whether the section that begins at this leaf, with other tests at most, comes before the work of its parent. */
function leadsItsParent(all: Item[], index: number, depth: number): boolean {
  const parent = all[index]?.sections[depth - 1];
  const isSibling = (leaf?: Item) => leaf !== undefined && leaf.sections[depth - 1] === parent;
  const isTest = (leaf?: Item) => isSibling(leaf) && leaf?.sections.slice(depth, depth + 1).some(isAboutTests);
  let [before, after] = [index - 1, index + 1];
  while (isTest(all[before])) before--;
  while (isTest(all[after])) after++;
  return !isSibling(all[before]) && isSibling(all[after]);
}

/** The leaves that go after all other work: those marked as tests, unless they are written first or other work needs them. */
export function testsLast(stated: StatedNeeds, isTest: (leaf: Item) => boolean): Set<Item> {
  const all = [...stated.keys()];
  const inPlace = new Set(all.filter((leaf) => !isTest(leaf) || isDone(leaf)));
  for (const leaf of inPlace) for (const needed of stated.get(leaf)?.keys() ?? []) inPlace.add(needed);
  return new Set(all.filter((leaf) => !inPlace.has(leaf)));
}
