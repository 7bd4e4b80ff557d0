import type { EditRecord } from '../../core/events.ts';
import { ROOT } from '../../core/graph.ts';
import { known } from '../../core/state.ts';
import type { Draft } from '../../plan/edits/draft.ts';
import type { Excerpt } from '../../plan/edits/excerpt.ts';
import { type Splice, spliced } from '../../plan/edits/splice.ts';
import type { Plan } from '../../plan/plan.ts';
import { RefusalError } from '../errors.ts';
import type { Run } from '../run/index.ts';

/** The journal's format from which on an edit may keep only its change. */
const WITH_SPLICES = 6;

/** The plan before any edit. */
export const firstPlan = (run: Run): Plan => planIn(run, run.record.planFile);

/** The plan that each run was last asked for, and how many edits are in it. */
const latest = new WeakMap<Run, { plan: Plan; edits: number }>();

/** The plan with all edits so far. */
export function livePlan(run: Run): Plan {
  const { edits } = run.state;
  const whole = edits.findLastIndex(({ plan }) => plan);
  const last = latest.get(run);
  let { plan, edits: applied } =
    last && last.edits > whole
      ? last
      : { plan: planIn(run, edits[whole]?.plan ?? run.record.planFile), edits: whole + 1 };
  for (const { splice } of edits.slice(applied))
    if (splice) plan = { ...plan, tasks: spliced(plan.tasks, splice as Splice) };
  latest.set(run, { plan, edits: edits.length });
  return plan;
}

/** What the record of an edit needs, so that `livePlan` finds the draft's plan. */
export function keptPlan(run: Run, { live, plan }: Draft, excerpt?: Excerpt): Pick<EditRecord, 'plan' | 'splice'> {
  if (plan === live) return {};
  // An earlier release would overlook a splice, and undo it with its own next edit.
  return excerpt && run.journal.format >= WITH_SPLICES
    ? { splice: excerpt.splice }
    : { plan: run.world.keep({ text: '', plan }).file };
}

function planIn({ state, record, world }: Run, file: string | undefined): Plan {
  const plan = file && world.load({ text: '', file }, known(state.nodes, ROOT)).plan;
  if (plan) return plan;
  throw new RefusalError(
    `Run ${record.id} began under a release that did not keep its plan, so it cannot be edited. Finish it with \`slipway resume\`, or start a new run.`,
  );
}
