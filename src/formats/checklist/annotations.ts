import { PlanError, throwAny } from '../../plan/problem.ts';
import { promptTask } from '../../plan/schema/tasks.ts';
import * as v from '../../plan/schema/values.ts';
import type { Mapping } from '../../plan/source.ts';
import { nearestAmong, remedy, shown } from '../../plan/wording.ts';
import { type Annotation, type Item, KINDS } from '../../planner/task-list.ts';
import { asLists, readFields } from '../native/mapping.ts';
import { Findings } from '../syntax/findings.ts';
import { sourceOfYaml } from '../syntax/yaml.ts';
import type { Comment } from './comments.ts';
import { ASIDES } from './kinds.ts';
import type { Markdown } from './markdown.ts';
import type { Note } from './notes.ts';

const FORM = 'write it on one line, as <!-- slipway: { tier: 2, paths: [src/a.ts], needs: ["1.1"] } -->';

const ONLY_KIND = "On a step or a section's heading, a key other than `kind` has no effect.";

/** A new key goes here and into `Annotation`. */
const KEYS = v.fields({
  ...promptTask.pick({ tier: true, paths: true, test: true, fresh: true }).shape,
  kind: v.oneOf(...KINDS),
  needs: v.texts,
  name: v.text,
});

/** The keys of one annotation. Faults go to `findings`. */
export function annotationOf(mapping: Mapping, subject: string, findings: Findings): Annotation {
  const { paths, needs, ...others } = readFields(mapping, KEYS, { subject, findings });
  return { ...others, ...asLists({ paths, needs }) };
}

/**
 * Gives each item the annotation on its first line, and the needs that it states. `find` knows the list's ids.
 * Throws a PlanError with every fault.
 */
export function annotate(
  items: Item[],
  source: Markdown,
  find: (id: string, writer: Item) => Item | undefined,
): Note[] {
  const findings = new Findings(source.file);
  const report = (item: Item, message: string) => findings.report(subjectOf(item), item, message);
  const byLine = new Map(items.map((item) => [item.line, item]));
  const sections = new Map(items.flatMap((item) => item.sections.map((section) => [section.line, section])));
  const steps = new Map(items.flatMap((item) => item.steps.map((step) => [step.line, step])));
  const notes: Note[] = [];
  for (const comment of source.comments) {
    const item = byLine.get(comment.line);
    const [section, step] = [sections.get(comment.line), steps.get(comment.line)];
    if (section ?? step) {
      const { kind, ...others } = parsed(comment, `the annotation of ${step?.id ?? 'this heading'}`, findings);
      if (section) section.kind = kind;
      if (step && kind) step.aside = ASIDES[kind];
      if (Object.keys(others).length > 0) notes.push({ line: comment.line, message: ONLY_KIND });
    } else if (!item) notes.push({ line: comment.line, message: whyIgnored(comment) });
    else if (item.annotation) report(item, 'the line has two; merge them');
    else item.annotation = parsed(comment, subjectOf(item), findings);
  }

  const named = new Map<string, Item>();
  for (const item of items) {
    const { name } = item.annotation ?? {};
    if (name === undefined) continue;
    const other = named.get(name) ?? find(name, item) ?? item;
    if (other === item) named.set(name, item);
    else report(item, `the task at line ${other.line} is called ${shown(name)} too; choose another \`name\``);
  }

  const nearest = nearestAmong([...named.keys(), ...items.map(({ id }) => id)]);
  for (const item of items) {
    for (const id of item.annotation?.needs ?? []) {
      const target = named.get(id) ?? find(id, item);
      if (target === item) report(item, 'the task needs itself; remove that need');
      else if (target) item.stated.push({ item: target, line: item.line });
      else report(item, `needs unknown task ${shown(id)}; ${remedy(nearest(id), 'use an id that the list has')}`);
    }
  }
  throwAny(findings.problems);
  return notes;
}

const subjectOf = ({ id }: Item) => `the annotation of ${id}`;

function whyIgnored({ ends }: Comment): string {
  return ends === undefined
    ? "This annotation is not on a task's first line, so it has no effect."
    : `This annotation ends the comment that begins at line ${ends}, so the boxes below it run. Remove it.`;
}

function parsed({ line, yaml, isClosed }: Comment, subject: string, findings: Findings): Annotation {
  const own = new Findings(findings.file);
  const mapping = isClosed ? mappingIn(yaml, own) : undefined;
  if (!mapping) own.report('', {}, `${isClosed ? 'it is not a YAML mapping in { }' : 'it has no -->'}; ${FORM}`);
  const annotation = mapping ? annotationOf(mapping, '', own) : {};
  for (const { message } of own.problems) findings.report(subject, { line }, message);
  return annotation;
}

function mappingIn(yaml: string, findings: Findings): Mapping | undefined {
  try {
    const root = sourceOfYaml(yaml.trim(), findings);
    return root.kind === 'mapping' ? root : undefined;
  } catch (error) {
    if (error instanceof PlanError) return undefined;
    throw error;
  }
}
