import type { NodeForm } from '../../formats/foreign/format.ts';
import { nodeFormOf, readSource } from '../../formats/read.ts';
import { readReplan } from '../../formats/replan.ts';
import { Findings } from '../../formats/syntax/findings.ts';
import { sourceOfObject } from '../../formats/syntax/object.ts';
import type { Revision } from '../../plan/edits/replans.ts';
import type { Plan } from '../../plan/plan.ts';
import { PlanError, throwAny } from '../../plan/problem.ts';
import { plain, type Source } from '../../plan/source.ts';
import type { RunRecord } from '../run/record.ts';

/** The sections of a replan, with their tasks read. Throws a PlanError with every fault. */
export const revisionsOf = (sections: unknown, form: NodeForm, live: Plan): Promise<Revision[]> =>
  read(sourceOfObject(sections, '(replan)'), new Findings('(replan)'), form, live);

/** The sections in a file, or `given` in its name. They are read here first, where a fault still has its line. */
export async function sectionsIn(
  file: string,
  given: string | undefined,
  { format, cwd }: RunRecord,
  live: Plan,
): Promise<unknown> {
  const root = await readSource(file, given);
  await read(root, new Findings(file), await nodeFormOf(format, cwd), live);
  return plain(root);
}

async function read(root: Source, findings: Findings, form: NodeForm, live: Plan): Promise<Revision[]> {
  const revisions: Revision[] = [];
  for (const { section, nodes } of readReplan(root, findings)) {
    const tasks = [];
    for (const { node, line } of nodes) {
      // An id alone, beside the section that every node is given, stands for the task as it is.
      const kept = Object.keys(node).length === 2 && live.tasks.find(({ id }) => id === node.id);
      try {
        tasks.push(kept ? { ...kept, sectionNumber: section } : await form.read(node, live));
      } catch (error) {
        if (!(error instanceof PlanError)) throw error;
        for (const { message } of error.problems) findings.report('', { line }, message);
      }
    }
    revisions.push({ section, tasks });
  }
  throwAny(findings.problems);
  return revisions;
}
