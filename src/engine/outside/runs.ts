import { dirname } from 'node:path';
import type { Input } from '../../core/events.ts';
import { subjectOf } from '../../plan/subject.ts';
import { slug } from '../project/home.ts';
import { Run } from '../run/index.ts';

/** The answers to those waits whose task, in another run of the project, is done by now. */
export function factsFromOtherRuns(run: Run): Input[] {
  const project = { cwd: run.record.cwd, folder: dirname(dirname(run.layout.folder)) };
  const others = new Map<string, Run | undefined>();
  try {
    return [...run.state.nodes.values()].flatMap(({ spec, status }): Input[] => {
      const fact = status === 'waiting' ? subjectOf(spec).awaits : undefined;
      // A run's id is made from its name in the same way.
      const id = fact && slug(fact.run);
      if (!id) return [];
      if (!others.has(id)) others.set(id, Run.find(project, id));
      const isDone = others.get(id)?.state.nodes.get(fact.task)?.status === 'done';
      return isDone ? [{ type: 'answer', id: spec.id, text: 'done', by: `run ${id}` }] : [];
    });
  } finally {
    for (const other of others.values()) other?.journal.close();
  }
}
