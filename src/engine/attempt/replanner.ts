import type { Verdict } from '../../core/events.ts';
import type { Work } from '../../core/state.ts';
import { restrictionProblems } from '../../formats/generated/restrictions.ts';
import { writtenTask } from '../../formats/native/document.ts';
import { asReason } from '../../plan/answers/conclusion.ts';
import { resultIn } from '../../plan/answers/returns.ts';
import { refuseIf } from '../../plan/edits/commands.ts';
import { Draft } from '../../plan/edits/draft.ts';
import { nextReplanner, suggestionsIn } from '../../plan/edits/replanners.ts';
import {
  canBeReplanned,
  isMarkdown,
  isSame,
  openSections,
  replansAllowed,
  replansUsed,
} from '../../plan/edits/replans.ts';
import type { Plan } from '../../plan/plan.ts';
import { throwAny } from '../../plan/problem.ts';
import type { Prompt } from '../../plan/subject.ts';
import { allTasks, deepTasks, type Task } from '../../plan/task.ts';
import { applyCommands, editRun } from '../edits/index.ts';
import { asJson } from '../edits/nodes.ts';
import { livePlan } from '../edits/plans.ts';
import { PlanError, RefusalError } from '../errors.ts';
import type { Run } from '../run/index.ts';
import { replanList } from '../text-edits/replan.ts';
import { planningLimits } from './generated.ts';
import { quote } from './history.ts';
import { listGuide, withReplacements } from './list-replanner.ts';

// Both edits are made before their attempt's ending is committed. After a crash that attempt is judged again, and finds
// its edit in the history.

export const canReplan = (run: Run): boolean =>
  replansUsed(run.state) < replansAllowed(run.state) && canBeReplanned(livePlan(run));

/** Holds the open sections for a replanner. A suggestion that nothing can come of is let be. */
export async function suggestReplan(run: Run, node: Work, { agent }: Prompt, message: string): Promise<void> {
  const { spec, generation } = node;
  const isKnown = suggestionsIn(run.state).some((one) => one.id === spec.id && one.generation === generation);
  if (isKnown || !canReplan(run)) return;
  await applyCommands(run, 'agent', async () => [
    { op: 'suggest', id: spec.id, generation, agent, message, to: nextReplanner(run.state) },
  ]).catch((error) => {
    if (!(error instanceof RefusalError)) throw error;
  });
}

export function replanningGuide(run: Run, node: Work): string {
  const draft = new Draft(run.state, livePlan(run));
  const suggestions = suggestionsIn(run.state).filter(({ to }) => to === node.spec.id);
  const { checklist } = run.record.landing ?? {};
  return `## Suggestions
${suggestions.map(({ id, message }) => `From task ${id}:\n${quote(message)}`).join('\n\n')}

${checklist && isMarkdown(draft.plan) ? listGuide(draft, checklist.file) : sectionsGuide(draft)}`;
}

function sectionsGuide(draft: Draft): string {
  const open = openSections(draft);
  const isOpen = new Set(open.flatMap(({ tasks }) => tasks));
  const others = draft.plan.tasks.filter((task) => !isOpen.has(task));
  const written = open.map(({ section, tasks }) => ({
    section,
    tasks: tasks.map((task) => ({ id: task.id, ...writtenTask(task), section: undefined })),
  }));
  return `## Tasks that cannot change
${quote(others.map(({ id, title }) => `${id} (${draft.standing(id).status}): ${title}`).join('\n'), Infinity)}

## Sections that have not started
${quote(asJson(written, 2), Infinity)}

## Your answer
End with one \`\`\`json block: a list of the sections that you revise, in the form above. The empty list, [], declines.
- A section that you list gets exactly the tasks that you give it, and goes if you give it none. Any other stays as it is.
- A task with only its "id" stays as it is. A task that keeps its id keeps the tasks that need it.
- A new task takes an "id" and a "prompt", and may have "needs", "paths", a "tier" from 1 to 5, and "test": true.
- Lower sections run first, and tests last. A new section may go anywhere after those that have started.
- You may not add or change commands, or touch what asks a person.`;
}

/** Applies the replanner's answer as an edit. One that is refused goes back to it. */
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
