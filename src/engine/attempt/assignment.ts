import { dirname } from 'node:path';
import type { Taken } from '../../agents/products.ts';
import { known, lineage, type Node, type Work } from '../../core/state.ts';
import { allowedRounds } from '../../plan/constructs/loop.ts';
import { subjectOf } from '../../plan/subject.ts';
import { readJson } from '../../system/files.ts';
import { jobFiles } from '../../workers/folder.ts';
import type { AttemptJob, AttemptReport } from '../../workers/job.ts';
import type { Run } from '../run/index.ts';
import { isCutShort } from './memo.ts';
import { localId, roundOf } from './taken.ts';

/** What a protocol may want to tell its worker of the run. */
export function assignmentOf(
  { layout, state, record }: Run,
  node: Work,
  taken: Taken,
): NonNullable<AttemptJob['protocol']>['assignment'] {
  const [round, loop] = [roundOf(node), node.parent?.parent];
  const answer = node.answers.findLast(({ about }) => about === 'work');
  return {
    folder: dirname(layout.attempt(node, node.attempts)),
    plan: lineage(node).map(planName).find(Boolean) ?? record.id,
    task: localId(node),
    generation: node.generation,
    loop: round && loop ? { id: localId(loop), round, rounds: allowedRounds(state, loop) } : undefined,
    sendBack: node.spec.sendBack?.to.map((id) => localId(known(state.nodes, id))) ?? [],
    taken,
    answer: answer && isUnheard(layout, node, answer.attempt) ? { text: answer.text, by: answer.by ?? '' } : undefined,
  };
}

function planName({ spec }: Node): string | undefined {
  const { construct, settings } = subjectOf(spec);
  return (construct?.kind === 'plan' ? construct.plan.settings : settings)?.name;
}

/** Whether every attempt since the one that asked was cut short. */
function isUnheard(layout: Run['layout'], node: Work, asker: number): boolean {
  const since = Array.from({ length: node.attempts - asker - 1 }, (_, index) => asker + 1 + index);
  return since.every((attempt) => {
    const { verdict } = readJson<AttemptReport>(jobFiles(layout.attempt(node, attempt)).report) ?? {};
    return !verdict || isCutShort(verdict);
  });
}
