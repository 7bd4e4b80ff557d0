import type { Aside } from '../../plan/task.ts';
import type { Section } from '../../planner/task-list.ts';
import { headingLabel, type Label, sortKey } from './label.ts';
import { type Markdown, span } from './markdown.ts';
import { allBoxes, type Box, type Entry, type Heading, outline } from './outline.ts';

/** A task's place in the file, before it has an id of its own. */
export interface Sketch {
  label: Label;
  line: number;
  /** The lines of its text, without those of its children. */
  lines: number[];
  sections: Section[];
  box?: { ticked: boolean };
  aside?: Aside;
  steps: Box[];
  children: Sketch[];
}

/** Decides which headings and boxes are sections, tasks, containers and steps. */
export function sketches(source: Markdown): Sketch[] {
  const entries = outline(source);
  const boxIds = new Set(allBoxes(entries).map(({ label }) => sortKey(label.id ?? '')));
  const titles = entries.filter((entry) => entry.kind === 'heading' && entry.depth === 1);
  const result: Sketch[] = [];
  let open: { depth: number; section: Section }[] = [];
  let passage: Section[] = [];
  let readTo = 0;

  for (const [index, entry] of entries.entries()) {
    if (entry.line <= readTo) continue;
    const lineOf = (offset: number) => entries[index + offset]?.line ?? source.lines.length + 1;
    const above = () => [...open.map(({ section }) => section), ...passage];
    if (entry.kind === 'box') {
      const intro = entries[index - 1]?.kind === 'box' ? source.excerpt(span(readTo + 1, entry.line - 1)) : '';
      if (intro) passage = [{ title: '', intro }];
      result.push(boxSketch(entry, above()));
      readTo = entry.lastLine;
      continue;
    }

    open = open.filter(({ depth }) => depth < entry.depth);
    passage = [];
    if (titles.length === 1 && titles[0] === entry) continue;
    const below = entriesBelow(entry, entries, index + 1);
    const label = taskLabel(entry, below, boxIds);
    if (label) {
      readTo = lineOf(below.length + 1) - 1;
      const lines = span(entry.line, readTo);
      result.push({
        label,
        line: entry.line,
        lines,
        aside: entry.aside,
        sections: above(),
        steps: allBoxes(below),
        children: [],
      });
    } else {
      const intro = source.excerpt(span(entry.lastLine + 1, lineOf(1) - 1));
      open.push({ depth: entry.depth, section: { title: entry.title, intro, line: entry.line } });
    }
  }
  return nestByNumber(result);
}

function entriesBelow(heading: Heading, entries: Entry[], from: number): Entry[] {
  const isInside = (entry?: Entry) => entry && (entry.kind === 'box' || entry.depth > heading.depth);
  let to = from;
  while (isInside(entries[to])) to++;
  return entries.slice(from, to);
}

/** A task heading over other tasks is a section, and one that repeats a box's id only explains that box. */
function taskLabel(heading: Heading, below: Entry[], boxIds: Set<string>): Label | undefined {
  const label = headingLabel(heading.title);
  if (!label?.id) return undefined;
  const boxes = allBoxes(below);
  const holdsTasks = boxes.some(hasId) || below.some((entry) => entry.kind === 'heading' && headingLabel(entry.title));
  const explainsBox = boxes.length === 0 && boxIds.has(sortKey(label.id));
  return holdsTasks || explainsBox ? undefined : label;
}

function boxSketch(box: Box, sections: Section[]): Sketch {
  const { label, line, ticked, aside } = box;
  const sketch = { label, line, lines: span(line, box.lastLine), sections, box: { ticked }, aside };
  const steps = allBoxes(box.nested);
  if (!steps.some(hasId)) return { ...sketch, steps, children: [] };
  return asContainer({ ...sketch, steps: [], children: [] }, box.nested);
}

/** A container gets no agent, so every box under it is a task, numbered or not. */
function asContainer(sketch: Sketch, nested: Box[]): Sketch {
  const theirs = new Set(nested.flatMap((box) => span(box.line, box.lastLine)));
  return {
    ...sketch,
    lines: sketch.lines.filter((line) => !theirs.has(line)),
    steps: [],
    children: [...sketch.children, ...nestByNumber(nested.map((box) => boxSketch(box, sketch.sections)))],
  };
}

/** Makes `2.1` a child of the `2` above it, where both are indented alike. */
function nestByNumber(siblings: Sketch[]): Sketch[] {
  const result: Sketch[] = [];
  for (const sketch of siblings) {
    let parent: Sketch | undefined;
    for (let last = result.at(-1); last && isNumberedUnder(sketch, last); last = last.children.at(-1)) parent = last;
    if (parent && parent.steps.length > 0) Object.assign(parent, asContainer(parent, outermost(parent.steps)));
    (parent?.children ?? result).push(sketch);
  }
  return result;
}

function isNumberedUnder(child: Sketch, parent: Sketch): boolean {
  const heading = (sketch: Sketch) => sketch.sections.findLast((section) => section.title);
  if (!child.label.id || !parent.label.id || heading(child) !== heading(parent)) return false;
  return sortKey(child.label.id).startsWith(`${sortKey(parent.label.id)}.`);
}

function outermost(boxes: Box[]): Box[] {
  const nested = new Set(boxes.flatMap((box) => box.nested));
  return boxes.filter((box) => !nested.has(box));
}

function hasId(box: Box): boolean {
  return box.label.id !== undefined;
}

export function allSketches(list: Sketch[]): Sketch[] {
  return list.flatMap((sketch) => [sketch, ...allSketches(sketch.children)]);
}
