import { arrivals } from '../../core/arrivals.ts';
import { effects } from '../../core/effects.ts';
import { ROOT } from '../../core/graph.ts';
import { haltedBy } from '../../core/schedule.ts';
import {
  budgetKey,
  type Group,
  isPassedOver,
  isStuck,
  isWork,
  known,
  lineage,
  type Node,
  type Spend,
  type State,
  type Status,
  subtree,
} from '../../core/state.ts';
import { replansUsed } from '../../plan/edits/replans.ts';
import { awaitedBy, holdOn, type Published, shownStatus, subjectOf } from '../../plan/subject.ts';
import { handoffOf } from '../attempt/handoff.ts';
import { memoOf } from '../attempt/memo.ts';
import { reportedOutcome } from '../attempt/outcome.ts';
import { repairFlagsOf } from '../cheats/repairs.ts';
import { pullRequestOf, type Sighting, sightingOf } from '../outside/github.ts';
import { reviewOf } from '../review/status.ts';
import { isNotional } from '../run/billing.ts';
import { outputOf } from '../run/deliveries.ts';
import type { Run } from '../run/index.ts';
import { restingStatus } from '../run/standing.ts';
import { accountOf } from './boxes.ts';
import { budgetOf, budgetProblem } from './budget.ts';
import type { RunStatus, TaskStatus, UsageStatus } from './types.ts';

export const statusOf = (run: Run): RunStatus => statusListing(run);

/** Far quicker on a large run: it lists only the tasks that may need a person, and has no account of boxes. */
export const briefStatusOf = (run: Run): RunStatus =>
  statusListing(run, (node) => holdOn(node) !== undefined || ['waiting', 'blocked', 'parked'].includes(node.status));

function statusListing(run: Run, only?: (node: Node) => boolean): RunStatus {
  // Before the refresh, so that a coordinator which ends in between is not taken for one that was stopped.
  const { isDriven } = run;
  run.refresh();
  const { state, record } = run;
  // `stop` takes the lock for a moment once the agents are gone, and that is no driving.
  const hasStopped = state.stopped && effects(state).length === 0;
  const root = known(state.nodes, ROOT);
  const all = [...state.nodes.values()].filter((node) => node !== root);
  const nodes = only ? all.filter(only) : all;
  const authored = nodes.filter(isAuthored);
  const last = root.output
    ? root
    : all.findLast((node) => isAuthored(node) && isPlansOwn(node) && node.status === 'done' && node.output);
  const pauses = [...state.pools].flatMap(([pool, { pause }]) =>
    pause && pause.until === undefined ? `${pool}: ${pause.reason}` : [],
  );
  const spends = spendsWithParts(all);
  const flags = repairFlagsOf(state, (node) => whereabouts(state, node).stranded === true);
  const notional = isNotional(run);
  const sighting = sightingOf(run);
  const listed = (node: Node) => taskOf(run, node, sighting, usageOf(spends.get(node) ?? node.spend, notional));
  const tasks = authored.filter(isListed).map(listed);
  const status = restingStatus(state, run.ports) ?? (isDriven && !hasStopped ? 'running' : 'stopped');
  const tip = state.tips.get(ROOT)?.head ?? null;
  return {
    run: record.id,
    status,
    plan: record.plan,
    branch: record.landing?.branch ?? null,
    tip,
    check: record.check ?? null,
    output: last ? outputOf(run.layout, last) : null,
    tasks,
    ...(!only && accountOf(run, tasks)),
    parts: inTreeOrder(authored.filter((node) => !isListed(node))).map(listed),
    dropped: nodes.filter(({ spec, isDropped }) => subjectOf(spec).authored && isDropped).map(listed),
    findings: state.edits.flatMap(({ author, commands }) =>
      (commands as { op: string; message: string; id?: string }[])
        .filter(({ op }) => op === 'finding')
        .map(({ message, id }) => ({ author, message, task: id ?? undefined })),
    ),
    repairFlags: flags.length > 0 ? flags : undefined,
    flakyChecks: state.flakes.length > 0 ? state.flakes.map(({ ids, log }) => ({ tasks: ids, log })) : undefined,
    review: reviewOf(run),
    pullRequest: pullRequestOf(run, { status, tip }),
    epic: record.epic && { name: record.plan, comment: sighting.comment ?? null, stalled: sighting.stalled ?? [] },
    replans: replansUsed(state) || undefined,
    checks: nodes
      .filter(
        (node) =>
          !subjectOf(node.spec).authored && !node.isDropped && (node.spec.kind !== 'group' || hasOwnTrouble(node)),
      )
      .map(listed),
    usage: usageOf(state.spend, notional),
    budget: budgetOf(state, notional),
    problems: [
      ...pauses,
      budgetProblem(state, notional),
      haltProblem(state),
      state.published?.problem,
      ownTrouble(state),
      sighting.problem,
    ].flatMap((problem) => problem ?? []),
    notes: record.notes,
    startedAt: new Date(record.createdAt).toISOString(),
  };
}

/** Why the run as a whole has failed or is blocked, where no task is to blame: its own `expect` or gate says no. */
export function ownTrouble(state: State): string | undefined {
  const { status, members, reason } = known(state.nodes, ROOT);
  return status === 'blocked' || members.failed + members.stuck === 0 ? reason : undefined;
}

export function haltProblem(state: State): string | undefined {
  const { maxFailures, failFast } = (known(state.nodes, ROOT) as Group).spec;
  const failed = failFast ? undefined : haltedBy(state);
  return (
    failed &&
    `Halted: ${failed.length} tasks are failed or blocked, and \`maxFailures\` is ${maxFailures}. Retry or drop some to go on.`
  );
}

const isAuthored = ({ spec, isDropped }: Node): boolean => subjectOf(spec).authored && !isDropped;
const isPlansOwn = ({ spec }: Node): boolean => subjectOf(spec).name === undefined;
const isRetired = (node: Node): boolean => lineage(node).some((one) => one.isRetired);
const listedId = (node: Node) => (isRetired(node) ? undefined : subjectOf(node.spec).listedAs);
const isListed = (node: Node): boolean => isPlansOwn(node) || listedId(node) !== undefined;
const hasOwnTrouble = ({ status }: Node): boolean => status === 'blocked';

/** Each after its group, and before that group's next sibling. */
function inTreeOrder(nodes: Node[]): Node[] {
  const placeOf = (node: Node) => lineage(node).reduce((place, { index }) => String(index).padStart(9) + place, '');
  return nodes
    .map((node) => ({ node, place: placeOf(node) }))
    .sort((a, b) => (a.place < b.place ? -1 : 1))
    .map(({ node }) => node);
}

/** Of each task that has parts. */
function spendsWithParts(nodes: Node[]): Map<Node, Spend> {
  const spends = new Map<Node, Spend>();
  const isOwner = (node: Node) => isPlansOwn(node) && !listedId(node) && !subjectOf(node.spec).opened;
  for (const node of nodes) {
    const owner = node.attempts > 0 && !isOwner(node) && lineage(node).find(isOwner);
    if (!owner) continue;
    const total = spends.get(owner) ?? { ...owner.spend };
    for (const measure of Object.keys(total) as (keyof Spend)[]) total[measure] += node.spend[measure];
    spends.set(owner, total);
  }
  return spends;
}

/** The core is through with a group whose tasks were set aside, but its work is not done. */
function listedStatus(node: Node): Status {
  const isShort =
    node.status === 'done' &&
    !subjectOf(node.spec).construct &&
    subtree(node).some((one) => one.spec.aside && one.status !== 'done');
  return isShort ? 'skipped' : shownStatus(node);
}

function taskOf(run: Run, node: Node, sighting: Sighting, usage: UsageStatus): TaskStatus {
  const { state } = run;
  const { id, kind, done } = node.spec;
  const { title, steps, construct } = subjectOf(node.spec);
  const { denied, cached } = memoOf(node);
  const { commit, onBranch, stranded } = whereabouts(state, node);
  const status = listedStatus(node);
  const aside = status === 'done' ? undefined : subjectOf(node.spec).aside;
  const asked = node.status === 'waiting' ? node : undefined;
  return {
    id: listedId(node) ?? id,
    title,
    status,
    aside: aside && { kind: aside.kind, reason: aside.reason },
    attempts: node.attempts,
    kind: kind === 'group' ? 'group' : 'task',
    construct: construct?.kind,
    generation: node.generation > 1 ? node.generation : undefined,
    passedOver: (isStuck(node) ? isPassedOver(node) : isRetired(node) || stranded) || undefined,
    needsGrant: node.wants?.allowance,
    attested: node.isAttested,
    cached: (node.status === 'done' && cached !== undefined) || undefined,
    group: lineage(node).find((one) => one !== node && subjectOf(one.spec).authored)?.spec.id,
    steps: steps?.map((step) => step.id),
    doneBefore: done || undefined,
    repairs: state.budgets.get(budgetKey(id, 'repairs'))?.spent,
    outcome: node.status === 'done' && isWork(node) ? reportedOutcome(outputOf(run.layout, node), id)?.word : undefined,
    handoff: handoffOf(run, node),
    doneWith: node.doneWith,
    reason: holdOn(node)?.reason ?? node.reason,
    held: holdOn(node) && true,
    question: asked?.question,
    wantsText: (asked?.about === 'work' && !asked.choice?.options && !asked.choice?.approving) || undefined,
    ...asked?.choice,
    commit: isPlansOwn(node) ? node.landedAs : commit,
    onBranch,
    ref:
      node.work && node.attempts > 0 && (!node.landedAs || stranded || node.isAttested)
        ? run.layout.workRef(node)
        : undefined,
    denied: denied?.length ? denied : undefined,
    waitsFor: awaitedBy(node),
    repo: repoOf(run, node, sighting),
    usage,
  };
}

function repoOf({ world }: Run, node: Node, { pulls }: Sighting): TaskStatus['repo'] {
  const { children, status } = node;
  const opened = children.map(({ spec }) => subjectOf(spec).opened).find(Boolean);
  if (!opened) return undefined;
  const { name, branch, base, merge, pullRequest } = opened;
  const isMerged = pullRequest ? (world.load(node.output, node).result as Published | undefined)?.merged : merge;
  const merged = isMerged === true && status === 'done' && children.at(-1)?.status === 'done';
  return { name, branch, base, merged, pullRequest: pullRequest && pulls?.[branch] };
}

/** Where its latest change has got to. It is `stranded` on a tip of its own that will never land. */
export function whereabouts(state: State, node: Node): { commit?: string; onBranch?: boolean; stranded?: boolean } {
  const { tip, commit, by } = (node.landedAs && arrivals(node).at(-1)) || {};
  if (tip === undefined) return {};
  if (tip !== ROOT) {
    const owner = known(state.nodes, tip);
    if (subjectOf(owner.spec).opened) return { commit };
    // A competitor is done before it is known whether it has won.
    const isGivenUp = isPassedOver(owner.spec.spare && owner.status === 'done' ? (owner.parent ?? owner) : owner);
    return isGivenUp ? { commit, stranded: true } : { commit, onBranch: false };
  }
  return { commit, onBranch: !known(state.tips, ROOT).unproven.has(by ?? '') && !state.published?.problem };
}

export function usageOf({ inputTokens, outputTokens, usd, unpriced }: Spend, notional: boolean): UsageStatus {
  const knownUsd = Math.round(usd * 1e8) / 1e8;
  return { inputTokens, outputTokens, usd: unpriced > 0 ? null : knownUsd, knownUsd, ...(notional && { notional }) };
}
