import { ROOT } from '../../core/graph.ts';
import { REVIEW } from '../lowering/review.ts';
import type { Command } from './commands.ts';
import { amend, change, context } from './demands.ts';
import type { Author, Draft, Effect } from './draft.ts';
import { finding, verdict } from './findings.ts';
import { replan, suggest } from './replanners.ts';
import { add, drop, reparent, retry } from './shape.ts';
import { attest, cancel, requeue } from './standing.ts';
import { wait } from './waits.ts';

const review: Effect<'review'> = (draft) => {
  const earlier = draft.state.nodes.get(REVIEW);
  const isOver = earlier && !earlier.isDropped && ['done', 'failed', 'blocked'].includes(draft.see(earlier).status);
  if (isOver) draft.retaken.push(REVIEW);
  draft.acts.push({ type: 'reopen', id: ROOT });
  return 'The run ends with a review.';
};

const complete: Effect<'complete'> = () => 'The request to complete is recorded. The run goes on.';

const EFFECTS: { [Op in Command['op']]: Effect<Op> } = {
  add,
  drop,
  reparent,
  retry,
  cancel,
  requeue,
  attest,
  complete,
  context,
  amend,
  finding,
  change,
  replan,
  suggest,
  wait,
  review,
  verdict,
};

export const applyCommand = (draft: Draft, command: Command, by: Author): string =>
  (EFFECTS[command.op] as Effect<Command['op']>)(draft, command, by);
