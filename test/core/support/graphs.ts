import { type NodeSpec, type Patch, ROOT, type WorkSpec } from '../../../src/core/graph.ts';
import type { Ports } from '../../../src/core/ports.ts';
import { mergeSettings } from '../../../src/plan/defaults.ts';
import { lower, usesWorktrees } from '../../../src/plan/lowering/index.ts';
import { pathOrder } from '../../../src/plan/lowering/order.ts';
import type { Plan } from '../../../src/plan/plan.ts';
import type { Task } from '../../../src/plan/task.ts';
import { PATHS, pairsAsWritten } from './naive-order.ts';
import { nextInGroup } from './ports.ts';
import type { Random } from './random.ts';
import { checkpoint, edit, group, needing, root, START, wait, work } from './specs.ts';

export interface Graph {
  patch: Patch;
  next: Ports['next'];
  /** Overlapping tasks that must go in this order. */
  asWritten: string[][];
}

/** `faulty` cannot be evaluated until the run's troubles are over. */
const CONDITIONS = ['true', 'true', 'false', 'faulty'];

const sizeOf = (random: Random) => (random.chance(0.1) ? random.between(8, 16) : random.between(1, 6));

/** Nodes as no plan can yet write them. Each waits only for those made before it, and the written order is shuffled. */
export function rawGraph(random: Random): Graph {
  const { between, chance, pick, some } = random;
  const ended: NodeSpec[] = [];
  const density = pick([0, 0.7, 1.5]);
  const hasPathOrder = chance(0.6);
  let made = 0;

  const sources = (count: number) => some(ended, count / (ended.length + 1)).map(({ id }) => id);
  const common = (parent: string) => ({
    parent,
    needs: sources(density).map((from) => ({ from, if: chance(0.15) ? pick(['true', 'false']) : undefined })),
    join: pick([undefined, 'all', 'any', 'settled', { quorum: between(1, 3) }] as const),
    after: hasPathOrder ? undefined : sources(0.6),
    if: chance(0.1) ? pick(CONDITIONS) : undefined,
    done: chance(0.06),
  });
  const limits = () => ({
    estimate: between(1, 5),
    claim: {
      pools: ['jobs', ...some(['agent', 'database'], 0.4)],
      paths: some(PATHS, 0.15),
      seat: chance(0.7) ? 'seats' : undefined,
    },
    budgets: { retries: between(0, 2), repairs: between(0, 2), restarts: between(0, 2) },
    backoff: pick([0, 1000, 400_000]),
  });

  const leaf = (parent: string, tip: string): NodeSpec => {
    const id = `n${made++}`;
    const base = { ...common(parent), ...limits(), tip };
    if (chance(0.1)) return wait(id, { ...common(parent), question: pick(CONDITIONS) });
    if (chance(0.2)) return work(id, base);
    if (chance(0.85)) {
      return edit(id, { ...base, landing: { mends: some(['conflict', 'red'] as const, 0.9), red: chance(0.12) } });
    }
    const covers = some(ended, 0.7).flatMap((spec) => (spec.kind === 'work' && spec.landing?.red ? spec.id : []));
    return checkpoint(id, { covers, lenient: chance(0.3) }, { ...base, ...needing(...covers) });
  };

  const children = (parent: string, tip: string, count: number): NodeSpec[] =>
    Array.from({ length: count }, () => {
      const specs = made < 16 && chance(0.15) ? nested(parent, tip) : [leaf(parent, tip)];
      ended.push(specs[0]);
      return specs;
    }).flat();

  const nested = (parent: string, outer: string): NodeSpec[] => {
    const spec = group(`g${made++}`, common(parent));
    if (chance(0.4)) spec.tip = { checkAt: pick(['landing', 'checkpoints'] as const), start: { tip: outer } };
    const tip = spec.tip ? spec.id : outer;
    const outside = ended.length;
    const first = children(spec.id, tip, between(0, 3));
    // What a policy adds needs only nodes in its group, and nothing outside can know of it.
    const hidden = ended.splice(0, outside);
    const known = ended.length;
    const rounds = Array.from({ length: pick([0, 0, 1, 2]) }, () => children(spec.id, tip, between(1, 2)));
    ended.length = known;
    ended.unshift(...hidden);
    const landing = { mends: ['conflict', 'red'], upFront: {} } as WorkSpec['landing'];
    const closing = spec.tip && edit(`${spec.id}/land`, { ...limits(), parent: spec.id, tip: outer, landing });
    return [{ ...spec, task: { rounds, isEager: chance(0.3), closing } }, ...first];
  };

  const preflight = chance(0.8) ? [checkpoint('preflight', { lenient: true })] : [];
  const written = children(ROOT, ROOT, sizeOf(random));
  const closing = checkpoint('final', {}, limits());
  const nodes = [root({ task: { closing } }), ...preflight, ...(chance(0.5) ? random.shuffled(written) : written)];
  const order = hasPathOrder && pathOrder(nodes);
  if (order) for (const spec of nodes) spec.after = order.get(spec.id);
  const pools = ['jobs', 'agent', 'database', 'seats'].map((name) => ({
    name,
    limit: pick([1, 2, 3, 8]),
    caps: name === 'agent' ? pick([{}, {}, { calls: 2 }, { usd: 0.5, tokens: 30 }]) : {},
  }));
  return { patch: { nodes, pools }, next: nextRound, asWritten: order ? pairsAsWritten(nodes) : [] };
}

/** Adds a round when the children have ended or, if eager, whenever it is asked. */
const nextRound: Ports['next'] = (node, state) => {
  const { rounds = [], isEager } = node.spec.task as { rounds?: NodeSpec[][]; isEager?: boolean };
  const round = rounds.find(([first]) => !state.nodes.has(first.id));
  if (!round) return nextInGroup(node, state);
  const haveEnded = node.children.every(({ status }) => status === 'done' || status === 'skipped');
  return isEager || haveEnded ? { add: round } : undefined;
};

/** A plan, through the real lowering and the real policy. */
export function loweredPlan(random: Random): Graph {
  const { between, chance, pick, some } = random;
  const ended: string[] = [];
  const density = pick([0, 0.7, 1.5]);
  const workspace = chance(0.1) ? 'here' : 'worktree';
  let made = 0;

  const tasks = (count: number, isAtomic: boolean): Task[] => {
    const list = Array.from({ length: count }, () => {
      const one = task(isAtomic);
      ended.push(one.id);
      return one;
    });
    return chance(0.3) ? random.shuffled(list) : list;
  };

  const task = (isAtomic: boolean): Task => {
    const common = {
      id: `t${made++}`,
      title: '',
      line: made,
      box: chance(0.3) ? { ticked: false } : undefined,
      needs: some(ended, density / (ended.length + 1)).map((id) => ({ id })),
      if: chance(0.08) ? pick(CONDITIONS) : undefined,
      done: chance(0.06),
    };
    if (made < 16 && chance(0.15)) {
      const atomic = workspace === 'worktree' && chance(0.5);
      const known = ended.length;
      const inside = tasks(between(1, 3), isAtomic || atomic);
      if (atomic) ended.length = known;
      return { ...common, kind: 'group', atomic, tasks: inside };
    }
    if (chance(0.08)) return { ...common, kind: 'ask', ask: pick(CONDITIONS) };
    if (chance(0.12)) return { ...common, kind: 'checkpoint', inferred: chance(0.5) };
    const rest = {
      paths: some(PATHS, 0.15),
      workspace: !isAtomic && chance(0.1) ? ('temp' as const) : undefined,
      readonly: chance(0.1),
      red: chance(0.12),
    };
    return chance(0.2)
      ? { ...common, ...rest, kind: 'run', run: 'make' }
      : { ...common, ...rest, kind: 'prompt', prompt: 'Do it.', agent: pick(['claude', 'claude', 'codex']) };
  };

  const settings = mergeSettings({
    workspace,
    agent: chance(0.9) ? 'claude' : undefined,
    check: 'npm test',
    checkAt: chance(0.2) ? 'checkpoints' : 'landing',
    jobs: pick([1, 2, 4, 8, 8]),
    retries: between(0, 2),
    repairs: between(0, 2),
  });
  const plan: Plan = { format: '', file: '', settings, inputs: {}, notes: [], tasks: tasks(sizeOf(random), false) };
  const patch = lower(plan, settings, usesWorktrees(plan, settings) ? START : undefined);
  return { patch, next: nextInGroup, asWritten: pairsAsWritten(patch.nodes) };
}
