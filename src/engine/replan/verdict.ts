import type { Verdict } from '../../core/events.ts';
import type { Work } from '../../core/state.ts';
import { restrictionProblems } from '../../formats/generated/restrictions.ts';
import { asReason } from '../../plan/answers/conclusion.ts';
import { resultIn } from '../../plan/answers/returns.ts';
import { refuseIf } from '../../plan/edits/commands.ts';
import { isMarkdown, isSame } from '../../plan/edits/replans.ts';
import type { Plan } from '../../plan/plan.ts';
import { throwAny } from '../../plan/problem.ts';
import { allTasks, deepTasks, type Task } from '../../plan/task.ts';
import { planningLimits } from '../attempt/generated.ts';
import { editRun } from '../edits/index.ts';
import { livePlan } from '../edits/plans.ts';
import { PlanError, RefusalError } from '../errors.ts';
import type { Run } from '../run/index.ts';
import { replanList } from '../text-edits/replan.ts';

/**
 * Applies the replanner's answer as an edit. One that is refused goes back to it. After a crash the attempt is judged
 * again, and finds its edit in the history.
 */
export async function judgeReplan(run: Run, node: Work, text: string): Promise<Verdict> {
  const answer = resultIn(text);
  const declines = Array.isArray(answer) && answer.length === 0;
  try {
    if (!Array.isArray(answer)) throw new RefusalError('It holds no JSON list.');
    if (!declines && !run.state.edits.some((edit) => edit.author === node.spec.id)) await apply(run, node, answer);
    return { type: 'succeeded', output: run.world.keep({ text }), lands: false };
  } catch (error) {
    if (!(error instanceof RefusalError || error instanceof PlanError)) throw error;
    const reason = `its answer cannot be applied. ${asReason(error.message).replace(/\.$/, '')}`;
    return { type: 'objected', objection: { type: 'invalid', reason } };
  }
}

function apply(run: Run, node: Work, answer: unknown[]): Promise<unknown> {
  const author = node.spec.id;
  if (isMarkdown(livePlan(run))) {
    const mostTasks = planningLimits(run, node).maxTasks;
    return replanList(run, (list) => withReplacements(list, answer), { author, mostTasks });
  }
  const allows = (before: Plan, after: Plan) => requireModest(run, node, before, after);
  return editRun(run, { version: 1, commands: [{ op: 'replan', sections: answer }] }, { agent: { author, allows } });
}

/** What it writes is held to the rules of a generated plan, and it cannot take a person out of the run. */
function requireModest(run: Run, node: Work, before: Plan, after: Plan): void {
  // Needs go with the tasks that they name, whoever wrote them.
  const differing = (plan: Plan, other: Plan) => {
    const twins = new Map(allTasks(other.tasks).map((task) => [task.id, task]));
    const isKept = (task: Task, twin = twins.get(task.id)) => twin && isSame({ ...twin, needs: task.needs }, task);
    return plan.tasks.filter((task) => !isKept(task));
  };
  const guarded = deepTasks(differing(before, after)).find(({ kind, approval }) => kind === 'ask' || approval);
  refuseIf(guarded, `${guarded?.id} asks a person, so it has to stay as it is`);
  const limits = planningLimits(run, node);
  const tasks = differing(after, before);
  refuseIf(deepTasks(tasks).length > limits.maxTasks, `it may write ${limits.maxTasks} tasks at most`);
  const { format, file } = after;
  throwAny(restrictionProblems({ format, file, settings: {}, inputs: {}, notes: [], tasks }, limits));
}

function withReplacements(list: string, replacements: unknown[]): string {
  const asInList = (text: string) => text.replace(/\r?\n/g, list.includes('\r\n') ? '\r\n' : '\n');
  return replacements.reduce((text: string, replacement, index) => {
    const { old, new: fresh } = Object(replacement);
    if (typeof old !== 'string' || typeof fresh !== 'string' || old === '')
      throw new RefusalError(`Replacement ${index + 1} needs the texts "old" and "new".`);
    const parts = text.split(asInList(old));
    if (parts.length !== 2)
      throw new RefusalError(
        `The "old" of replacement ${index + 1} is in the list ${parts.length - 1} times, not once.`,
      );
    return parts.join(asInList(fresh));
  }, list);
}
