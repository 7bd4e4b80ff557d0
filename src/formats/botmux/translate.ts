import { literal } from '../../plan/expressions/template.ts';
import { unlessEmpty } from '../../plan/lists.ts';
import { constant, listOf, member } from '../foreign/cel.ts';
import { inNeededOrder } from '../foreign/order.ts';
import type { Written } from '../native/document.ts';
import { type DagNode, type Goal, type Loop, OPERATORS, type Predicate } from './schema.ts';

/** The native plan that runs as botmux would run these nodes. */
export function translateDag(runId: string, nodes: DagNode[]): Written {
  const ordered = inStartOrder(nodes);
  const bots = ordered.flatMap((node) =>
    node.type === 'goal' ? [node.bot] : node.nodes.map(({ bot }) => bot ?? node.bot),
  );
  let unnamed = 'default';
  while (bots.includes(unnamed)) unnamed += '_';
  const loops = new Set(nodes.filter(({ type }) => type === 'loop').map(({ id }) => id));

  const task = (node: DagNode): Written => {
    if (node.type === 'loop') return { ...edges(node), ...loop(node, node.bot ?? unnamed) };
    const cancellable = node.depends.map(({ from }) => from).filter((id) => !loops.has(id));
    return {
      ...edges(node),
      cancelUnneeded: wanted(node) < node.depends.length ? unlessEmpty(cancellable) : undefined,
      ...work(node, unnamed),
    };
  };
  return {
    name: runId,
    workspace: 'here',
    check: false,
    jobs: 4,
    priority: 'written',
    failFast: 'needed',
    verbatim: true,
    timeout: '30m',
    retries: 0,
    repairs: 0,
    ...(nodes.some((node) => node.type === 'goal' && node.revisitTo.length > 0) && {
      sendBacks: 1,
      budget: { sendBacks: 8 },
    }),
    agents: new Map([
      ['claude', { jobs: 2 }],
      ['codex', { jobs: 2 }],
      ...bots.map((bot) => [bot ?? unnamed, { jobs: 1 }] as const),
    ]),
    tasks: new Map(ordered.map((node) => [node.id, task(node)])),
    expect: someSinkRuns(ordered),
  };
}

/** Topological, with ties going to the smaller id. */
function inStartOrder<Node extends DagNode>(nodes: Node[]): Node[] {
  const byId = nodes.toSorted((a, b) => (a.id < b.id ? -1 : 1));
  return inNeededOrder(byId, ({ depends }) => depends.map(({ from }) => from));
}

/** How many active edges start the node. */
function wanted({ triggerRule, depends }: DagNode): number {
  if (typeof triggerRule === 'object') return triggerRule.quorum;
  return triggerRule === 'one_success' ? 1 : depends.length;
}

function edges({ depends, triggerRule }: DagNode): Written {
  return {
    needs: unlessEmpty(depends.map(({ from, when }) => (when ? { task: from, if: condition(from, when) } : from))),
    join: typeof triggerRule === 'object' ? triggerRule : triggerRule === 'one_success' ? 'any' : undefined,
  };
}

function work(node: Goal, otherwise: string, alsoTaken: Written[] = []): Written {
  const { humanGate: gate, override, timeoutSec } = node;
  const takes = [...node.inputs.map(({ from, select }) => ({ from, ...select })), ...alsoTaken];
  return {
    approval: gate
      ? {
          ask: literal(gate.prompt),
          options: gate.options,
          approving: gate.approveOptions,
          approvers: unlessEmpty(gate.approvers),
        }
      : undefined,
    agent: node.bot ?? otherwise,
    model: override?.model,
    permissions: override?.permissionMode === 'restricted' ? 'edit' : undefined,
    instructions: override?.systemPromptAppend,
    protocol: 'botmux',
    prompt: literal(node.goal),
    timeout: timeoutSec && Math.max(timeoutSec, 0.001),
    takes: unlessEmpty(takes.map((take) => (Object.keys(take).length === 1 ? take.from : take))),
    produces: true,
    returns: node.resultSchema ?? undefined,
    sendBack: unlessEmpty(node.revisitTo),
  };
}

const FED_BACK: Record<string, Written> = { files: {}, result: { path: 'result.json' }, manifest: { manifest: true } };

function loop({ nodes, inputs, feedback, exit, output, maxIterations }: Loop, bot: string): Written {
  const taken = [
    ...inputs.map(({ from, select }) => ({
      from,
      ...select,
      ...(nodes.some(({ id }) => id === from) && { outer: true }),
    })),
    ...feedback.map(({ from, part }) => ({ from, previous: true, ...FED_BACK[part] })),
  ];
  // A native loop offers the files of the task that is written last.
  const isOutput = ({ id }: Goal) => Number(id === (output?.from ?? exit.node));
  const body = inStartOrder(nodes).sort((a, b) => isOutput(a) - isOutput(b));
  return {
    loop: new Map(body.map((node) => [node.id, { ...edges(node), ...work(node, bot, taken) }])),
    until: condition(exit.node, exit.when),
    rounds: maxIterations,
  };
}

/** Absent when some last node cannot be skipped, as in most files. */
function someSinkRuns(ordered: DagNode[]): Written | undefined {
  const skippable = new Set<string>();
  for (const { id, depends } of ordered) {
    if (depends.some(({ from, when }) => when || skippable.has(from))) skippable.add(id);
  }
  const sources = new Set(ordered.flatMap(({ depends }) => depends.map(({ from }) => from)));
  const sinks = ordered.map(({ id }) => id).filter((id) => !sources.has(id));
  if (!sinks.every((id) => skippable.has(id))) return undefined;
  const statuses = listOf(sinks.map((id) => `${member('tasks', id)}.status`));
  return {
    pass: `(${statuses}).exists(status, status != "skipped")`,
    reason: 'allSinksSkipped: every task that no other needs was skipped',
  };
}

function condition(source: string, { key, operator, value }: Predicate): string {
  return `${member(`${member('tasks', source)}.result`, key)} ${OPERATORS[operator]} ${constant(value)}`;
}
