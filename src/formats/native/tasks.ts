import type { Plan } from '../../plan/plan.ts';
import { type Mapping, readFrom, type Source, sourceAt } from '../../plan/source.ts';
import type { Need, Task } from '../../plan/task.ts';
import { oneLine, shown } from '../../plan/wording.ts';
import { expectTasks } from '../../system/heap.ts';
import type { Findings } from '../syntax/findings.ts';
import { A_TASK, type Fields, type Kind, strayAmongTasks, taskFields } from './fields.ts';
import { conclusionOf, inheritedOf, listOrAll, questionOf, takesOf } from './forms.ts';
import { asLists, asMapping, present } from './mapping.ts';
import { defaultTitle } from './title.ts';

/** Where some tasks stand. */
export interface Place {
  findings: Findings;
  /** What messages put in front of their ids, such as `polish/`. */
  prefix: string;
  /** They are made while the run goes on, so their titles are templates. */
  isBody: boolean;
  /** Reads the value of `plan`. */
  subPlan(source: Source, place: Place): Plan;
}

/** As other tools' templates have it, without the `$`. */
const BARE_PLACEHOLDER = /(?<!\$)\{\{ ?(inputs\.\w+|tasks\.\w+\.(output|result)[\w.]*) ?\}\}/;

const NOTHING: Mapping = { kind: 'mapping', entries: new Map() };

/** The tasks of a plan, a group or a body. Anything but a mapping holds none, which the validator reports. */
export function tasksOf(source: Source | undefined, place: Place): Task[] {
  if (source?.kind !== 'mapping') return [];
  expectTasks(source.entries.size);
  return Array.from(source.entries, ([id, task]) => taskOf(id, task, place, strayAmongTasks(id, task)));
}

/**
 * A faulty task is still a task, with what could be read of it, so that the graph around it can be checked.
 * `hint` is for when it is no mapping.
 */
function taskOf(id: string, source: Source, place: Place, hint?: string): Task {
  const subject = `task ${shown(place.prefix + id)}`;
  const mapping = asMapping(source, subject, A_TASK, place.findings, hint);
  const { kind = 'prompt', fields = {} } = mapping ? taskFields(mapping, subject, place.findings) : {};
  const { title, section, needs, waitsFor, approval, sendBack, cancelUnneeded, ...rest } = fields;
  const { expect, output, result, gate, ...own } = rest;
  const common = {
    id,
    title: '',
    line: source.line,
    sectionNumber: section,
    needs: needsOf(needs, source, subject, place.findings),
    approval: approval && questionOf(approval),
    cancelUnneeded: listOrAll(cancelUnneeded),
    ...asLists({ sendBack, waitsFor }),
    ...conclusionOf({ expect, output, result, gate }),
  };
  const task = present(Object.assign(common, ownFields(kind, own, id, mapping ?? NOTHING, place))) as Task;
  task.title = title ? oneLine(title) : defaultTitle(task, place.isBody);
  const [bare] = BARE_PLACEHOLDER.exec(fields.prompt ?? '') ?? [];
  if (bare) place.findings.note(source.line, `${bare} goes to the agent as it stands. For its value, write $${bare}.`);
  return readFrom(source, task);
}

/** What sets a task of one kind apart. */
function ownFields(kind: Kind, fields: Fields, id: string, mapping: Mapping, place: Place): Partial<Task> {
  const { paths, uses, takes, produces, allow, tools, cache, labels, ...rest } = fields;
  const { forEach, reduce, ask = '', options, approving, approvers, checkpoint: _, ...asWritten } = rest;
  const inside = (): Place => ({ ...place, prefix: `${place.prefix}${id}/`, isBody: true });
  const only = (field: string): [Task] => {
    const source = mapping.entries.get(field);
    if (source) return [taskOf(field, source, inside())];
    const message = `\`${kind}\` needs a \`${field}\`; add the task to run, as in \`${field}: { prompt: ... }\``;
    place.findings.report(`task ${shown(place.prefix + id)}`, mapping, message);
    return [{ kind: 'value', id: field, title: field, needs: [], value: '' }];
  };
  const source = mapping.entries.get(kind) ?? NOTHING;
  const work = () => ({
    paths: [],
    ...asLists({ paths, uses }),
    ...inheritedOf({ allow, tools, cache, labels }),
    takes: takesOf(takes),
    produces: listOrAll(produces),
  });
  const specific = (): Partial<Task> => {
    switch (kind) {
      case 'prompt':
        return { kind, ...work(), prompt: fields.prompt ?? '' };
      case 'run':
        return { kind, ...work(), run: fields.run ?? '' };
      case 'value':
        return { kind, value: fields.value ?? '' };
      case 'ask':
        return { kind, ...questionOf({ ask, options, approving, approvers }) };
      case 'checkpoint':
        return { kind };
      case 'tasks':
        return { kind: 'group', tasks: tasksOf(source, place) };
      case 'forEach':
      case 'reduce': {
        const items = forEach ?? reduce ?? [];
        if (Array.isArray(items)) expectTasks(items.length);
        return { kind, items, body: only('do') };
      }
      case 'parallel':
      case 'loop':
      case 'race':
        return { kind, body: tasksOf(source, inside()) };
      case 'tournament':
        return {
          kind,
          body: tasksOf(source, inside()),
          judge: mapping.entries.has('judge') ? only('judge')[0] : undefined,
        };
      case 'plan':
        return { kind, plan: place.subPlan(source, inside()) };
      case 'planner':
        return { kind, body: only(kind) };
    }
  };
  return Object.assign(asWritten, specific());
}

function needsOf(written: Fields['needs'], task: Source, subject: string, findings: Findings): Need[] {
  const needs = new Map<string, Need>();
  for (const [index, item] of [written ?? []].flat().entries()) {
    const {
      task: id,
      if: condition,
      redo,
    } = typeof item === 'string' ? { task: item, if: undefined, redo: undefined } : item;
    const source = sourceAt(task, ['needs', index]);
    if (!needs.has(id)) needs.set(id, present({ id, line: source.line, if: condition, redo }));
    else if (needs.get(id)?.if !== condition || (needs.get(id)?.redo ?? true) !== (redo ?? true)) {
      findings.report(
        subject,
        source,
        `it needs ${shown(id)} twice; make that one need, with || between the conditions`,
      );
    }
  }
  return [...needs.values()];
}
