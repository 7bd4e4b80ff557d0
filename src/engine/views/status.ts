import { unpublished } from '../../core/effects.ts';
import { ROOT } from '../../core/graph.ts';
import { canMove } from '../../core/schedule.ts';
import { budgetKey, isWork, known, type Node, type Spend, type State, type Status } from '../../core/state.ts';
import { subjectOf } from '../../plan/subject.ts';
import { memoOf } from '../attempt.ts';
import { reportedOutcome } from '../outcome.ts';
import type { Run } from '../run.ts';
import { outputOf } from '../scope.ts';
import { budgetOf, budgetProblem } from './budget.ts';
import type { RunStatus, TaskStatus, UsageStatus } from './types.ts';

export function statusOf(run: Run): RunStatus {
  // Before the refresh, so that a coordinator which ends in between is not taken for one that was stopped.
  const { isDriven } = run;
  run.refresh();
  const { state, record } = run;
  const nodes = [...state.nodes.values()].filter(({ spec }) => spec.id !== ROOT);
  const authored = nodes.filter(({ spec }) => subjectOf(spec).authored);
  const last = authored.findLast((node) => node.status === 'done' && node.output);
  const pauses = [...state.pools].flatMap(([pool, { pause }]) =>
    pause && pause.until === undefined ? `${pool}: ${pause.reason}` : [],
  );
  return {
    run: record.id,
    status: overall(run, isDriven),
    plan: record.plan,
    branch: record.landing?.branch ?? null,
    tip: state.tips.get(ROOT)?.head ?? null,
    check: record.check ?? null,
    output: last ? outputOf(run.layout, last) : null,
    tasks: authored.map((node) => taskOf(run, node)),
    checks: nodes.filter((node) => !subjectOf(node.spec).authored).map((node) => taskOf(run, node)),
    usage: usageOf(state.spend),
    budget: budgetOf(state),
    problems: [...pauses, budgetProblem(state), state.published?.problem].flatMap((problem) => problem ?? []),
    notes: record.notes,
    startedAt: new Date(record.createdAt).toISOString(),
  };
}

function overall({ state, ports }: Run, isDriven: boolean): RunStatus['status'] {
  if (canMove(state, ports) || unpublished(state)) return isDriven ? 'running' : 'stopped';
  if (known(state.nodes, ROOT).status === 'done') return state.published?.problem ? 'blocked' : 'done';
  const has = (status: Status) => [...state.nodes.values()].some((node) => node.status === status);
  return has('waiting') ? 'waiting' : has('failed') ? 'failed' : 'blocked';
}

function taskOf(run: Run, node: Node): TaskStatus {
  const { state } = run;
  const { id, parent, kind, done } = node.spec;
  const { title, steps } = subjectOf(node.spec);
  const { denied } = memoOf(node);
  return {
    id,
    title,
    status: node.status,
    attempts: node.attempts,
    kind: kind === 'group' ? 'group' : 'task',
    group: parent === ROOT ? undefined : parent,
    steps: steps?.map((step) => step.id),
    doneBefore: done || undefined,
    repairs: state.budgets.get(budgetKey(id, 'repairs'))?.spent,
    outcome: node.status === 'done' ? reportedOutcome(outputOf(run.layout, node))?.word : undefined,
    reason: node.reason,
    question: node.status === 'waiting' ? node.question : undefined,
    commit: node.landedAs,
    onBranch: node.landedAs === undefined ? undefined : isOnBranch(state, node),
    ref: node.work && node.attempts > 0 && !node.landedAs ? run.layout.workRef(node) : undefined,
    denied: denied?.length ? denied : undefined,
    usage: usageOf(node.spend),
  };
}

function isOnBranch(state: State, node: Node | undefined): boolean {
  if (!node || !isWork(node) || node.status !== 'done') return false;
  const tip = known(state.tips, node.spec.tip);
  if (tip.id === ROOT) return !tip.unproven.has(node.spec.id) && !state.published?.problem;
  return isOnBranch(state, state.nodes.get(subjectOf(known(state.nodes, tip.id).spec).closing?.id ?? ''));
}

export function usageOf({ inputTokens, outputTokens, usd, unpriced }: Spend): UsageStatus {
  const knownUsd = Math.round(usd * 1e8) / 1e8;
  return { inputTokens, outputTokens, usd: unpriced > 0 ? null : knownUsd, knownUsd };
}
