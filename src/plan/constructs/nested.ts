import type { NodeSpec, Patch } from '../../core/graph.ts';
import type { GroupStep } from '../../core/ports.ts';
import { isSettled, lineage, type Node, type Work } from '../../core/state.ts';
import { literal, render, valueOfTemplate } from '../expressions/template.ts';
import { resolveWith } from '../inputs.ts';
import { conclusionOf } from '../lowering/common.ts';
import { patchOf } from '../lowering/index.ts';
import type { Plan, Settings } from '../plan.ts';
import { PlanError } from '../problem.ts';
import type { Surroundings } from '../running/delivery.ts';
import { isDone, scopeOf } from '../running/scope.ts';
import { type Action, type Position, type Prompt, subjectOf } from '../subject.ts';
import type { GroupTask, Parallel, Planned, SubPlan, Task } from '../task.ts';
import { end, passedOn } from './ending.ts';
import { adding, instance, type Policy, siteIn } from './policy.ts';

/** The settings of an inner plan that apply to its tasks. The rest belong to the run. */
const INHERITED = [
  ...(['agent', 'agents', 'model', 'effort', 'permissions', 'allow', 'verbatim', 'tools', 'workspace'] as const),
  ...(['tier', 'fresh', 'handoff', 'labels', 'slots'] as const),
  ...(['retries', 'backoff', 'backoffFactor', 'timeout', 'idleTimeout', 'repairs', 'cache', 'sendBacks'] as const),
];

export const subPlan: Policy<SubPlan> = (world, group, task) => {
  const [inner] = group.children;
  return inner ? endWith(world, group, inner) : open(world, group, task, task.plan);
};

export const planned: Policy<Planned> = (world, group, task) => {
  const [planner, inner] = group.children;
  if (inner) return endWith(world, group, inner);
  if (!planner) {
    const site = siteIn(world, group);
    const [body] = task.body;
    const plans = {
      format: task.format,
      formatOptions: task.formatOptions,
      maxTasks: task.maxTasks,
      inputs: Object.keys(task.with ?? {}),
    };
    const onlyLooks =
      body.kind !== 'value' && 'paths' in body && (body.workspace ?? site.settings.workspace) === 'worktree';
    const author = onlyLooks ? { readonly: true, ...body } : body;
    return adding(world, site, instance(world, group, site, author, { name: 'planner', plans }));
  }
  if (!isSettled(planner)) return undefined;
  if (planner.outcome === 'failed') return end(world, group, { failure: planner.reason });
  const plan = isDone(planner) ? world.load(planner.output, planner).plan : undefined;
  return plan ? open(world, group, task, plan) : end(world, group, { delivery: { text: '' } });
};

function open(world: Surroundings, group: Node, task: SubPlan | Planned, plan: Plan): GroupStep {
  const { layers, depth } = subjectOf(group.spec).position as Position;
  const layer: Settings = Object.fromEntries(
    INHERITED.map((name) => [name, plan.settings[name] ?? plan.defaults?.[name]]),
  );
  const isGenerated = task.kind === 'planner';
  const site = siteIn(world, group, { layers: [...layers, layer], depth: depth + Number(isGenerated) });
  const { name: title = 'The plan', jobs } = plan.settings;
  const body: GroupTask = { kind: 'group', id: '', title, needs: [], tasks: plan.tasks, jobs, ...conclusionOf(plan) };
  const subject = {
    name: isGenerated ? 'plan' : '(plan)',
    authored: false,
    frame: { inputs: inputsFor(world, group, task, plan) },
  };
  const names = isGenerated ? undefined : site.prefix;
  const nodes = instance(world, group, { ...site, listAs: task.listAs }, body, subject, names);
  if (task.listAs !== undefined) unlistTaken(world, nodes);
  return adding(world, site, nodes);
}

/** A task whose listed id is another's stays a part, under its full one. */
function unlistTaken({ state }: Surroundings, nodes: NodeSpec[]): void {
  const listed = [...state.nodes.values()].filter(
    (node) => subjectOf(node.spec).listedAs !== undefined && !lineage(node).some(({ isRetired }) => isRetired),
  );
  const taken = new Set(listed.map(({ spec }) => subjectOf(spec).listedAs));
  for (const spec of nodes) {
    const subject = subjectOf(spec);
    if (taken.has(subject.listedAs) || state.nodes.has(subject.listedAs ?? ''))
      spec.task = { ...subject, listedAs: undefined };
  }
}

function inputsFor(world: Surroundings, group: Node, task: SubPlan | Planned, plan: Plan): Record<string, unknown> {
  const scope = scopeOf(world, group);
  const given = Object.entries(task.with ?? {}).map(([name, value]) => [
    name,
    typeof value === 'string' ? valueOfTemplate(value, scope) : value,
  ]);
  try {
    return resolveWith(plan, Object.fromEntries(given));
  } catch (error) {
    if (!(error instanceof PlanError)) throw error;
    throw new Error(`\`with\` does not fit its plan: ${error.problems.map(({ message }) => message).join('; ')}`);
  }
}

function endWith(world: Surroundings, group: Node, inner: Node): GroupStep | undefined {
  if (!isSettled(inner)) return undefined;
  return end(world, group, { delivery: passedOn(world, inner), failure: isDone(inner) ? undefined : inner.reason });
}

/** The sub-tasks that an attempt asked for, as one more child of its task. Their failures are the task's to deal with. */
export function spawning(world: Surroundings, node: Work, tasks: Task[]): Patch {
  const { action, position } = subjectOf(node.spec);
  const { depth, layers, readonly } = position as Position;
  const parent = action as Action & Prompt;
  const { model, effort, verbatim, tools, workspace, timeout, idleTimeout, labels, slots, access, allow } = parent;
  const { budgets, backoff, backoffFactor, landing } = node.spec;
  const layer: Settings = {
    ...{ model, effort, verbatim, tools, workspace, timeout, idleTimeout, labels, slots, allow },
    ...{ backoff, backoffFactor },
    agent: parent.role ?? parent.agent,
    permissions: access === 'read' ? undefined : access,
    retries: budgets.retries,
  };
  const changesNothing = readonly || access === 'read' || (workspace === 'worktree' && !landing);
  const folder = parent.folder && literal(render(parent.folder, scopeOf(world, node)));
  const site = siteIn(world, node, { depth: depth + 1, layers: [...layers, layer], readonly: changesNothing, folder });
  const name = `${node.children.length + 1}`;
  const { env, retryIf, afterSpawn } = parent;
  const body = tasks.map((task) => ({
    ...(task.kind === 'prompt' && { env, retryIf, afterSpawn }),
    ...task,
    optional: true,
  }));
  const batch: Parallel = { kind: 'parallel', id: name, title: 'Sub-tasks', needs: [], optional: true, body };
  return patchOf(instance(world, node, site, batch, { name, authored: false }), site.settings, world.state);
}
