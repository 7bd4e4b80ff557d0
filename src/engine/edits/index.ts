import { OUT_OF_DATE } from '../../core/edit.ts';
import type { Edit } from '../../core/events.ts';
import type { NodeSpec } from '../../core/graph.ts';
import { lineage } from '../../core/state.ts';
import type { NodeForm } from '../../formats/foreign/format.ts';
import { nodeFormOf } from '../../formats/read.ts';
import { type Command, CommandError, refuseIf } from '../../plan/edits/commands.ts';
import { patchFor } from '../../plan/edits/difference.ts';
import { Draft } from '../../plan/edits/draft.ts';
import { applyCommand } from '../../plan/edits/effects.ts';
import { type Excerpt, excerptOf } from '../../plan/edits/excerpt.ts';
import { openFindings } from '../../plan/edits/findings.ts';
import { withStartedRepos } from '../../plan/edits/repos.ts';
import { literal } from '../../plan/expressions/template.ts';
import { usesWorktrees } from '../../plan/lowering/index.ts';
import type { Plan } from '../../plan/plan.ts';
import { selectionFaults } from '../../plan/planning/selection.ts';
import { PlanError } from '../../plan/problem.ts';
import { settingsOf } from '../../plan/subject.ts';
import { planProblems } from '../../plan/validation/index.ts';
import { RefusalError } from '../errors.ts';
import { environmentOf } from '../outside/pull-request.ts';
import { reposOf, requireRepos } from '../outside/repos.ts';
import { vet } from '../project/settings.ts';
import type { Run } from '../run/index.ts';
import { castAgents } from '../start/cast.ts';
import { listNode } from '../wheel/list-node.ts';
import { commandName, readEnvelope } from './envelope.ts';
import { commandsOf } from './nodes.ts';
import { type Route, routeOf } from './notes.ts';
import { keptPlan, livePlan } from './plans.ts';
import { objectionTo } from './validator.ts';

/** What an edit did, or with `dryRun` would do. */
export interface Edited {
  run: string;
  /** `delivered`: it held a verdict alone. */
  state: 'applied' | 'delivered' | 'dry run';
  /** Its number among the run's edits. */
  reply: number;
  /** A line for each command. */
  changes: string[];
  /** The tasks at work that it stops. */
  stops: string[];
}

interface EditOptions {
  dryRun?: boolean;
  /** An agent of the run makes the edit. `allows` throws when the plan has become something that it may not write. */
  agent?: { author: string; allows(before: Plan, after: Plan): void };
  /** Asked after the commands: something to store with the edit, unread, and nodes of Slipway's own to add with it. */
  extras?(): { attachment?: unknown; nodes?: NodeSpec[] };
}

/** Applies an envelope, whole or not at all. It resolves once that is on disk. */
export async function editRun(run: Run, envelope: unknown, options: EditOptions = {}): Promise<Edited> {
  const { author, commands, verdict } = readEnvelope(envelope);
  run.refresh();
  if (commands.length === 0 && !run.isDriven && openFindings(run).length === 0) {
    throw new RefusalError('No finding waits for a verdict, and nothing drives the run.');
  }
  const steps = commands.map((written): Step => ({ written, read: (draft, form) => commandsOf(written, form, draft) }));
  const last = verdict === undefined ? [] : [stepOf({ op: 'verdict', text: verdict })];
  const edited = await commit(run, options.agent?.author ?? author, async () => [...steps, ...last], options, true);
  return commands.length === 0 && !options.dryRun ? { ...edited, state: 'delivered' } : edited;
}

/** Likewise for commands that follow from the live plan. Only the plan that they end in has to be valid. */
export function applyCommands(
  run: Run,
  author: string,
  commandsFor: (live: Plan) => Promise<Command[]>,
  options: EditOptions = {},
): Promise<Edited> {
  return commit(run, author, async (live) => (await commandsFor(live)).map(stepOf), options, false);
}

interface Step {
  /** As the history shows it. */
  written: { op: string; amend?: object | null };
  read(draft: Draft, form: NodeForm): Promise<Command[]>;
}

const stepOf = (command: Command): Step => {
  const { task, ...rest } = command as Command & { task?: { id: string } };
  return { written: { ...(task && { id: task.id }), ...rest }, read: async () => [command] };
};

/** The edit is worked out here, from the state as it is, and the core takes it only if that state still holds. */
async function commit(
  run: Run,
  author: string,
  stepsFor: (live: Plan) => Promise<Step[]>,
  { dryRun, extras, agent }: EditOptions,
  validatesEach: boolean,
): Promise<Edited> {
  const accepted = new Set<string>();
  for (;;) {
    run.refresh();
    const base = run.state.edits.length;
    const live = livePlan(run);
    const steps = await stepsFor(live);
    const { draft, routes, offered } = await rehearse(run, author, live, steps, validatesEach);
    await refusing('The edit', async () => agent?.allows(live, draft.plan));
    const { patch, agents, excerpt } = await refusing('The edit', async () => lowered(run, draft));
    for (const { name, node } of offered.filter(({ node }) => !accepted.has(node))) {
      const objection = run.record.validator && (await objectionTo(node, run.record.validator, environmentOf(run)));
      if (objection) throw refusal(name, objection);
      accepted.add(node);
    }

    const ending = new Set([
      ...(patch.dropped ?? []),
      ...draft.acts.flatMap(({ type, id }) => (type === 'requeue' || type === 'reopen' ? [] : id)),
    ]);
    const landing = [...run.state.busyTips].flatMap(({ queue }) => [...queue]);
    const stops = [...run.state.attempting, ...landing]
      .filter((node) => !node.isRecalled && lineage(node).some(({ spec }) => ending.has(spec.id)))
      .map(({ spec }) => spec.id);
    const edited = { run: run.record.id, reply: base + 1, stops };
    if (dryRun) return { ...edited, state: 'dry run', changes: routes.map(({ account }) => account) };

    const { attachment, nodes = [] } = extras?.() ?? {};
    patch.nodes.push(...(draft.hasTicks && nodes.length === 0 ? [listNode(run)] : nodes));
    const record = {
      author,
      commands: steps.map(({ written }) => written),
      ...keptPlan(run, draft, excerpt),
      agents,
      attachment,
    };
    const edit: Edit = { base, saw: draft.saw, patch, acts: draft.acts, record };
    try {
      await run.send({ type: 'edit', edit });
    } catch (error) {
      if (!(error instanceof RefusalError)) throw error;
      if (error.message === OUT_OF_DATE) continue;
      throw refusal('The edit', error.message);
    }
    const changes: string[] = [];
    for (const { account, deliver } of routes) changes.push((await deliver?.()) ?? account);
    return { ...edited, state: 'applied', changes };
  }
}

/** Tries the commands in order, on a copy of the plan. */
async function rehearse(run: Run, author: string, live: Plan, steps: Step[], validatesEach: boolean) {
  const form = await nodeFormOf(run.record.format, run.record.cwd);
  const draft = new Draft(run.state, live);
  const routes: Route[] = [];
  const offered: { name: string; node: string }[] = [];
  for (const [index, { written, read }] of steps.entries()) {
    const name = commandName(index, written);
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

/** For nodes as they are written, which may hold Maps. */
export const asJson = (value: unknown, indent?: number): string =>
  JSON.stringify(value, (_, part) => (part instanceof Map ? Object.fromEntries(part) : part), indent);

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
  refuseIf(lost, `the run would not know where to end: ${lost}`);
  vet(plan, { ...settings, agent: undefined }, undefined, settings.hasStandIn === true || takesAnyRole === true);
  refuseIf(
    !run.record.landing && usesWorktrees(plan, settings),
    'the run began with no task in a worktree, so it has no branch; give the task `workspace: here` or `temp`',
  );
}

/** With the agents that the run did not need before. */
function lowered(run: Run, draft: Draft) {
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
    patch: withStartedRepos(run.world, patchFor(draft, recast, run.record.landing?.first, excerpt)),
    agents: agents.length > 0 ? agents : undefined,
    excerpt,
  };
}

const refusal = (name: string, cause: string) =>
  new RefusalError(`${name} is refused: ${cause.replace(/\.$/, '')}. Nothing was changed.`);

async function refusing<T>(name: string, attempt: () => Promise<T>): Promise<T> {
  try {
    return await attempt();
  } catch (error) {
    if (error instanceof PlanError) throw refusal(name, error.problems.map(({ message }) => message).join('; and '));
    throw error instanceof CommandError ? refusal(name, error.message) : error;
  }
}

/** A prompt and needs, as the fields of a node in the run's own format. */
export async function fieldsFromWords({ record }: Run, prompt?: string, needs?: string[]): Promise<object> {
  const { fromWords } = await nodeFormOf(record.format, record.cwd);
  return (
    fromWords?.(prompt, needs) ?? { ...(prompt !== undefined && { prompt: literal(prompt) }), ...(needs && { needs }) }
  );
}
