import type { Rider } from '../../core/events.ts';
import type { Work } from '../../core/state.ts';
import { ridersOf } from '../../plan/planning/turns.ts';
import { subjectOf } from '../../plan/subject.ts';
import type { AttemptJob } from '../../workers/job.ts';
import type { Run } from '../run/index.ts';
import type { Equipment } from './equipment.ts';
import { type Memo, memoOf } from './memo.ts';
import { isFinished, outcomeFor } from './outcome.ts';

/** Asks the node's agent to do the tiny boxes after its own too. */
export function takeRiders({ state }: Run, node: Work): Equipment {
  const riders = ridersOf(state, node).map(({ spec }) => ({ id: spec.id, title: subjectOf(spec).title }));
  const [first] = riders;
  if (!first) return {};
  const section = `## Further tasks for this turn
These small tasks come next in the same section. As an exception to "only this task", do them too, in this order:
${riders.map(({ id, title }) => `- Task ${id}: ${title}`).join('\n')}

Give each that you finish an outcome line of its own, with its id and without the leading dash:
- OUTCOME ${first.id}: changed - what you changed
"verified" and "already done" work there too. Give these lines again in each later answer, for all that are still finished. Stop before the first one that you cannot finish, or that is not for you, and leave nothing of it half done: it gets a turn of its own. If you cannot finish task ${node.spec.id} itself, do none of them.`;
  return { sections: [section], job: { riders } };
}

/** The riders that this very answer reports finished, up to the first that it does not. A repair may have undone any. */
export function ridersDone({ riders = [] }: AttemptJob, answer: string, changed = false): Memo['riders'] {
  const outcomes = riders.map(({ id }) => outcomeFor(answer, id));
  const open = outcomes.findIndex((outcome) => !isFinished(outcome, changed));
  return riders.slice(0, open < 0 ? undefined : open).map((rider, at) => {
    const { word, evidence } = outcomes[at] ?? {};
    return { ...rider, report: `OUTCOME: ${word} - ${evidence}` };
  });
}

/** Those that land with the node's work. One that has been changed since it was done gets a turn of its own. */
export function landingWith({ state }: Run, leader: Work): Rider[] {
  const done = leader.isAttested || leader.generation > 1 ? [] : (memoOf(leader).riders ?? []);
  const next = ridersOf(state, leader);
  const stale = done.findIndex(({ id, title }, at) => {
    const node = next[at];
    return node?.spec.id !== id || subjectOf(node.spec).title !== title;
  });
  return done
    .slice(0, stale < 0 ? undefined : stale)
    .map(({ id, report }) => ({ id, with: leader.spec.id, output: { text: report } }));
}
