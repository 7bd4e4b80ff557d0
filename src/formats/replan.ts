import * as z from 'zod';
import { plain, type Source, sourceAt } from '../plan/source.ts';
import { shown } from '../plan/wording.ts';
import { readFields } from './foreign/fields.ts';
import { readTasks } from './interlock/tasks.ts';
import type { Findings } from './syntax/findings.ts';
import { sourceOfObject } from './syntax/object.ts';

interface WrittenRevision {
  section: number;
  /** Native tasks with their ids. */
  nodes: { node: Record<string, unknown> & { id: string }; line?: number }[];
}

const whole = z.int({ error: 'a whole number' }).optional();
const REVISION = { section: whole, group: whole, tasks: z.array(z.unknown(), { error: 'a list of tasks' }) };

/** A list of `{ section, tasks }`, whose tasks are classified or native ones. `group` is interlock's word for a section. */
export function readReplan(root: Source, findings: Findings): WrittenRevision[] {
  if (root.kind !== 'list' || root.items.length === 0) {
    findings.report(
      '',
      root,
      'a replan is a list of one or more { section, tasks }; write it as [{ section: 2, tasks: [...] }]',
    );
    return [];
  }
  const [sections, ids] = [new Set<number>(), new Set<string>()];
  return root.items.flatMap((source, index) => {
    const report = (at: Source, message: string) => findings.report(`revision ${index + 1}`, at, message);
    const fields = source.kind === 'mapping' ? source.entries : new Map<string, Source>();
    if (fields.has('section') === fields.has('group')) {
      report(source, 'give it either `section` or `group`, and `tasks`');
      return [];
    }
    const { group, section = group } = readFields(source, REVISION, (path, message) =>
      report(sourceAt(source, path), message),
    );
    const tasks = fields.get('tasks');
    if (section === undefined || tasks?.kind !== 'list') return [];
    if (sections.has(section)) report(source, `section ${section} is revised twice; join the two`);
    sections.add(section);

    const nodes = tasks.items.flatMap((task, place) => {
      const { id, section: own = section, ...rest } = nodeOf(task, place, section, findings) ?? {};
      if (typeof id !== 'string') return [];
      if (own !== section)
        report(
          task,
          `${shown(id)} is listed in section ${section}, and says that it is in another; move it, or remove its own \`section\``,
        );
      if (ids.has(id)) report(task, `${shown(id)} is listed twice; rename one`);
      ids.add(id);
      return { node: { id, section, ...rest }, line: task.line };
    });
    return { section, nodes };
  });
}

/** Undefined when a fault has been reported. */
function nodeOf(task: Source, place: number, section: number, findings: Findings): Record<string, unknown> | undefined {
  if (task.kind === 'mapping' && task.entries.has('description')) {
    const entries = new Map([['group', sourceOfObject(section, findings.file, task.line)], ...task.entries]);
    const [[id, fields] = []] = readTasks([{ ...task, entries }], findings, place).tasks;
    return fields && { id, ...fields };
  }
  const node = task.kind === 'mapping' ? (plain(task) as Record<string, unknown>) : {};
  if (typeof node.id === 'string') return node;
  findings.report('', task, 'a task must be an object with an `id` that is text; put a number in quotes');
  return undefined;
}
