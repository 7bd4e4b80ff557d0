import { posix, win32 } from 'node:path';
import * as z from 'zod';
import { literal, OPEN } from '../../plan/expressions/template.ts';
import { flag } from '../../plan/schema/values.ts';
import { plain, type Source, sourceAt } from '../../plan/source.ts';
import { shown } from '../../plan/wording.ts';
import { noteMisspelt, readFields } from '../foreign/fields.ts';
import { idOf } from '../foreign/ids.ts';
import { present } from '../native/mapping.ts';
import type { Findings } from '../syntax/findings.ts';

const text = (error: string) => z.string({ error }).trim().min(1, { error });

const TASK = {
  id: text('text that is not blank'),
  group: z.int({ error: 'a whole number' }),
  description: text('text that is not blank'),
  tier: z.literal([1, 2, 3, 4, 5], { error: 'a whole number from 1 to 5' }),
  model: z.enum(['haiku', 'sonnet', 'opus'], { error: 'haiku, sonnet or opus' }),
  isTestTask: flag,
  paths: z.array(z.string({ error: 'text' }).trim(), { error: 'a list of paths' }).nullish(),
  dependsOn: z.array(text("a task's id"), { error: 'a list of ids' }).nullish(),
};

/** Classified tasks in the native form, by id. A faulty one is still there, so that the edges around it can be checked. */
export function readTasks(sources: Source[], findings: Findings, firstIndex = 0) {
  const tasks = new Map<string, object>();
  const lines = new Map<string, number>();
  for (const [index, source] of sources.entries()) {
    const written = plain(sourceAt(source, ['id']));
    const subject = `tasks[${firstIndex + index}]${source.kind === 'mapping' && typeof written === 'string' ? ` (${shown(written)})` : ''}`;
    if (source.kind !== 'mapping') {
      findings.report(subject, source, 'a task must be an object with an `id`, a `group` and a `description`');
      continue;
    }
    const task = readFields(source, TASK, findings.about(subject, source));
    noteMisspelt(source, Object.keys(TASK), findings);
    if (task.id === undefined) continue;
    const id = idOf(task.id);
    if (tasks.has(id)) {
      findings.report(subject, source, `duplicate id, first used at line ${lines.get(id)}; rename one`);
      continue;
    }

    const { description = id } = task;
    const paths = usablePaths(task.paths ?? [], (path) =>
      findings.notes.push(`The path ${shown(path)} of ${id} names no file in the repository, so it orders nothing.`),
    );
    lines.set(id, source.line ?? 1);
    tasks.set(
      id,
      present({
        section: task.group,
        needs: task.dependsOn?.map(idOf),
        test: task.isTestTask || undefined,
        tier: task.tier,
        model: task.model,
        paths,
        prompt: literal(promptOf(id, description, paths)),
      }),
    );
  }
  return { tasks, lines };
}

function usablePaths(written: string[], reject: (path: string) => void): string[] {
  const usable = new Set<string>();
  for (const path of written.filter(Boolean)) {
    const canonical = posix.normalize(path.replaceAll('\\', '/')).replace(/\/$/, '');
    const isOutside = win32.isAbsolute(path) || /^([a-z]:|(\.\.?|~)(\/|$))/i.test(canonical);
    if (isOutside || path.includes(OPEN)) reject(path);
    else usable.add(canonical);
  }
  return [...usable];
}

function promptOf(id: string, description: string, paths: string[]): string {
  const files = paths.length > 0 ? `\n\nIt is expected to change: ${paths.join(', ')}` : '';
  return `${description}\n\nThis is task ${id} of a plan. Do only this task.${files}`;
}
