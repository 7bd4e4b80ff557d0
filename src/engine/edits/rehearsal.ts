import type { NodeForm } from '../../formats/foreign/format.ts';
import { nodeFormOf } from '../../formats/read.ts';
import { applyCommand } from '../../plan/edits/apply.ts';
import { type Command, refuseIf } from '../../plan/edits/commands.ts';
import { Draft } from '../../plan/edits/draft.ts';
import { type Excerpt, excerptOf } from '../../plan/edits/excerpt.ts';
import { withParts } from '../../plan/edits/parts.ts';
import { patchFor } from '../../plan/edits/patch.ts';
import { usesWorktrees } from '../../plan/lowering/index.ts';
import type { Plan } from '../../plan/plan.ts';
import { selectionFaults } from '../../plan/planning/selection.ts';
import { PlanError } from '../../plan/problem.ts';
import { settingsOf } from '../../plan/subject.ts';
import { planProblems } from '../../plan/validation/index.ts';
import { reposOf, requireRepos } from '../outside/repos/index.ts';
import { vet } from '../project/settings.ts';
import type { Run } from '../run/index.ts';
import { castAgents } from '../start/cast.ts';
import { type Route, routeOf } from './context.ts';
import { commandName } from './envelope.ts';
import { asJson } from './nodes.ts';
import { refusing } from './refusals.ts';

export interface Step {
  /** As the history shows it. */
  written: { op: string; amend?: object | null };
  read(draft: Draft, form: NodeForm): Promise<Command[]>;
}

/** Tries the commands in order, on a copy of the plan. */
export async function rehearse(run: Run, author: string, live: Plan, steps: Step[], validatesEach: boolean) {
  const form = await nodeFormOf(run.record.format, run.record.cwd);
  const draft = new Draft(run.state, live);
  const routes: Route[] = [];
  const offered: { name: string; node: string }[] = [];
  for (const [index, { written, read }] of steps.entries()) {
    const name = steps.length > 1 ? commandName(index, written) : 'The edit';
    await refusing(name, async () => {
      const before = draft.plan;
      for (const command of await read(draft, form)) {
        routes.push(await tryOut(run, draft, form, command, author));
        const task = draft.find(offeredId(command, written) ?? '');
        if (task) offered.push({ name, node: asJson(form.write(task)) });
      }
      if (validatesEach && draft.plan !== before) validate(run, draft, form);
    });
  }
  if (!validatesEach) await refusing('The edit', async () => validate(run, draft, form));
  return { draft, routes, offered };
}

async function tryOut(run: Run, draft: Draft, form: NodeForm, command: Command, author: string): Promise<Route> {
  const before = draft.plan;
  const now = Date.now();
  const given = 'task' in command ? command.task : undefined;
  const notes = (given && form.notes?.(given, before)) ?? [];
  const account = [applyCommand(draft, command, { name: author, now }), ...notes].join(' ');
  if (given) await requireRepos({ ...before, tasks: [given] }, () => reposOf(run));
  const statusOf = (id: string) =>
    draft.find(id) ? draft.standing(id).status : (run.state.nodes.get(id)?.status ?? 'pending');
  const objection = form.refusal?.(command, before, draft.plan, statusOf);
  refuseIf(objection, objection ?? '');
  return command.op === 'context' ? routeOf(run, draft, command, now) : { account };
}

/** The task that a command gives new work to, which the node validator has to see. */
function offeredId(command: Command, { amend }: Step['written']): string | undefined {
  if (command.op === 'add' || command.op === 'retry' || command.op === 'change') return command.task.id;
  // A format with nodes of its own has all of a task's words in `task`.
  const isReworded = command.op === 'requeue' && command.task && (!command.task.written || 'task' in (amend ?? {}));
  return command.op === 'amend' || (command.op === 'requeue' && isReworded) ? command.id : undefined;
}

/** By the rules of a plan file, but that it may be empty. */
function validate(run: Run, draft: Draft, { takesAnyRole }: NodeForm): void {
  const { plan } = excerptOf(draft) ?? draft;
  const problems = plan.tasks.length > 0 ? planProblems(plan) : [];
  if (problems.length > 0) throw new PlanError(problems);
  const settings = settingsOf(run.state);
  const [lost] = selectionFaults(plan.tasks, { until: settings.until });
  refuseIf(lost, `the run would not know where to end, so keep what its --until names: ${lost}`);
  vet(plan, { ...settings, agent: undefined }, undefined, settings.hasStandIn === true || takesAnyRole === true);
  refuseIf(
    !run.record.landing && usesWorktrees(plan, settings),
    'the run began with no task in a worktree, so it has no branch; give the task `workspace: here` or `temp`',
  );
}

/** With the agents that the run did not need before. */
export function lowered(run: Run, draft: Draft) {
  const settings = settingsOf(run.state);
  const castFor = ({ plan }: Draft | Excerpt) =>
    settings.hasStandIn ? { casting: { agent: undefined }, agents: [] } : castAgents(plan, settings, run.record.cwd);
  const part = excerptOf(draft);
  // The run's first agent also makes its repairs, which changes other nodes.
  const excerpt =
    part && (settings.agent !== undefined || castFor(part).casting.agent === undefined) ? part : undefined;
  const { casting, agents: all } = castFor(excerpt ?? draft);
  const agents = all.filter(({ name }) => !run.agents.some((one) => one.name === name));
  const recast = settings.agent === undefined ? { ...settings, ...casting } : settings;
  return {
    patch: withParts(run.world, draft, patchFor(draft, recast, run.record.landing?.first, excerpt)),
    agents: agents.length > 0 ? agents : undefined,
    excerpt,
  };
}
