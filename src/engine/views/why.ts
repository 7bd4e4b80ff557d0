import { arrivals } from '../../core/arrivals.ts';
import { ROOT } from '../../core/graph.ts';
import { holdsItself } from '../../core/readiness.ts';
import { closedPool, haltedBy, pathHolder } from '../../core/schedule.ts';
import { isPassedOver, isStuck, isWork, known, type Node, type Work } from '../../core/state.ts';
import { REPLANNER } from '../../plan/edits/replanners.ts';
import { IN_ORDER } from '../../plan/planning/checkpoints.ts';
import { SOLO_PATH } from '../../plan/planning/lanes.ts';
import { AGENTS, awaitedBy, holdOn, JOBS, shownStatus, subjectOf, WORKTREES } from '../../plan/subject.ts';
import { formatDuration } from '../../system/duration.ts';
import { hitchIn } from '../../workers/activity.ts';
import { cacheAccount } from '../cache/index.ts';
import { sightingOf } from '../outside/github.ts';
import { otherGroundOf } from '../run/bench.ts';
import { isNotional } from '../run/billing.ts';
import type { Run } from '../run/index.ts';
import { budgetOf, budgetProblem, grantFlags } from './budget.ts';
import { whereabouts } from './status.ts';

const MOST_NAMED = 6;

/** Why a task is where it is: first its own reason, and for one that waits, that of the task at the bottom of the wait. */
export function why(run: Run, node: Node): string[] {
  let cause = node;
  for (let next = awaited(run, cause)[0]; next; next = awaited(run, cause)[0]) cause = next;
  const lines = [...new Set([node, cause])].map((one) => `${one.spec.id} ${ownReason(run, one)}`);
  const account = cacheAccount(run, node);
  return [...lines, account && `${node.spec.id} ${account}`, remedyFor(run, cause)].flatMap((line) => line || []);
}

/** What a person can do about the task at the bottom of a wait, if anything. */
function remedyFor(run: Run, cause: Node): string | false {
  const { status, spec, wants, children } = cause;
  const flag = `--run ${run.record.id}`;
  const amounts =
    status === 'ready' && closedPool(run.state, cause as Work) === AGENTS && grantFlags(budgetOf(run.state));
  if (amounts) return `Allow more with: slipway grant ${amounts} ${flag}`;
  if (status === 'parked' && !holdOn(cause)) return `Let it go on with: slipway requeue ${spec.id} ${flag}`;
  if (subjectOf(spec).aside?.kind === 'yours' && ['waiting', 'skipped'].includes(status))
    return `Once you have done it: slipway attest ${spec.id} ${flag}`;
  if (wants) return `Allow one more with: slipway grant ${flag}`;
  if (status === 'waiting' && !awaitedBy(cause)) return `For how to answer it: slipway inbox ${flag}`;
  if (isStuck(cause) && !isPassedOver(cause) && children.length === 0)
    return `Give it another attempt with: slipway retry ${spec.id} ${flag}`;
  const needsCoordinator = status === 'ready' || status === 'running' || status === 'pending';
  return needsCoordinator && !run.isDriven && `Nothing is driving the run. Go on with: slipway resume ${run.record.id}`;
}

/** The nodes that it is waiting for, stuck ones first. */
function awaited({ state }: Run, node: Node): Node[] {
  const unfinished = (nodes: Node[]) =>
    nodes.filter(({ outcome }) => outcome !== 'done' && outcome !== 'skipped').sort((a, b) => urgency(a) - urgency(b));
  if (node.status === 'running') return unfinished(node.children);
  if (node.status === 'failed') return node.children.filter(isStuck);
  if (node.status !== 'pending') return [];
  if (node.parent?.status === 'parked') return [node.parent];
  if (node.parent && !node.parent.wasOpened && node.parent.status !== 'running') return [node.parent];
  const needs = unfinished(node.spec.needs.map((edge) => known(state.nodes, edge.from)));
  return needs.length > 0 ? needs : ahead(state.nodes, node);
}

/** A competitor that is out holds nothing up. */
const urgency = (node: Node): number => (node.spec.spare && isStuck(node) ? 2 : Number(node.outcome === 'open'));

/** Those before it on its paths that can still move. */
function ahead(nodes: Map<string, Node>, node: Node): Node[] {
  const holding = new Set([node]);
  for (const one of holding) {
    if (one !== node && holdsItself(one)) continue;
    for (const earlier of (one.spec.after ?? []).map((id) => known(nodes, id))) if (earlier.holds) holding.add(earlier);
  }
  return [...holding].filter((one) => one !== node && holdsItself(one));
}

function named(nodes: Node[]): string {
  const more = nodes.length > MOST_NAMED ? ` and ${nodes.length - MOST_NAMED} more` : '';
  return (
    nodes
      .slice(0, MOST_NAMED)
      .map((node) => `${node.spec.id} (${shownStatus(node)})`)
      .join(', ') + more
  );
}

export function ownReason(run: Run, node: Node): string {
  if (node.isDropped) return 'was dropped from the plan';
  if (node.isAttested && node.status === 'done') return 'is done, because it was attested';
  const { aside } = subjectOf(node.spec);
  if (aside && node.spec.aside && node.status === 'skipped') return `is ${aside.kind}: ${aside.reason}`;
  if (aside?.awaited && node.status === 'waiting') return `is yours, and other tasks wait for it: ${aside.reason}`;
  switch (node.status) {
    case 'pending':
      return pendingReason(run, node);
    case 'ready':
      return `is ready, and ${readyReason(run, node as Work)}`;
    case 'running':
      if (isWork(node) && !node.isDelegating) return runningReason(run, node);
      return `${groupPhase(node)}, and waits for ${named(awaited(run, node)) || 'what was cancelled in it to end'}`;
    case 'waiting': {
      const { awaits, proposal } = subjectOf(node.spec);
      const pull = proposal && sightingOf(run).pulls?.[proposal.opened.branch];
      if (proposal) return pull ? `waits for ${pull.url}: it ${pull.standing}` : 'waits until its pull request is open';
      if (awaits) return `waits until task ${awaits.task} of run ${awaits.run} is done`;
      return `waits for ${node.about === 'approval' ? 'approval' : 'an answer'}${node.choice?.options ? ` (${node.choice.options.join(', ')})` : ''}: ${node.question}`;
    }
    case 'done':
      return node.spec.done ? 'was done before the run' : `is done${fateOf(run, node)}`;
    case 'parked':
      return holdOn(node)?.reason ?? `is parked${node.reason ? `: ${node.reason}` : ' by the plan'}`;
    case 'failed':
      return `failed: ${node.reason}`;
    default:
      return `is ${node.status}: ${node.reason}`;
  }
}

function fateOf({ state, layout }: Run, node: Node): string {
  const { commit, stranded } = whereabouts(state, node);
  if (commit === undefined) return '';
  if (otherGroundOf(node))
    return `, and landed ${otherGroundOf(node)?.worktrees === layout.worktrees ? 'on its branch' : 'in another repository'} as ${commit.slice(0, 10)}`;
  if (stranded) return `, and its work, ${commit.slice(0, 10)}, does not land`;
  return arrivals(node).at(-1)?.tip === ROOT
    ? `, and landed as ${commit.slice(0, 10)}`
    : ', and its work waits on a tip of its own';
}

function groupPhase(node: Node): string {
  if (node.isDelegating) return 'has spawned sub-tasks';
  return subjectOf(node.spec).construct?.kind === 'loop' ? `is in round ${node.children.length}` : 'is a group';
}

function pendingReason(run: Run, node: Node): string {
  if (node.isRecalled) return 'starts again once its last attempt has ended';
  if (node.wakeAt !== undefined) {
    const failure = node.ending && 'reason' in node.ending ? ` The last attempt failed: ${node.ending.reason}` : '';
    return `will be retried in ${formatDuration(node.wakeAt - run.now)}.${failure}`;
  }
  const others = awaited(run, node);
  if (others[0] === node.parent) return `waits for its group, ${named(others)}`;
  if (node.needs.open + node.needs.stuck + node.needs.failed > 0) return `needs ${named(others)}`;
  const isForReplan = [node, ...others].some(({ spec }) => spec.id.startsWith(REPLANNER));
  return `goes after ${named(others)}, because ${isForReplan ? 'a replan was suggested' : whyInOrder(node)}`;
}

function whyInOrder({ spec }: Node): string {
  const { authored, turn, action } = subjectOf(spec);
  if (!authored) return IN_ORDER;
  if (turn && action && 'tier' in action && action.tier) return 'they can share a turn';
  return spec.kind === 'work' && spec.claim.paths.includes(SOLO_PATH) ? 'one agent does all' : 'their paths overlap';
}

function readyReason(run: Run, node: Work): string {
  const { state, ports } = run;
  const halt = haltedBy(state);
  if (halt?.[1]) return `nothing starts while so many have failed: ${named(halt)}`;
  if (halt?.[0]) return `nothing starts while ${halt[0].spec.id} is ${halt[0].status}`;
  const name = closedPool(state, node);
  const pause = state.pools.get(name ?? '')?.pause;
  if (pause?.until !== undefined)
    return `its ${name} is paused for ${formatDuration(pause.until - run.now)}: ${pause.reason}`;
  if (pause) return `its ${name} cannot work: ${pause.reason}`;
  const spent = name === AGENTS && budgetProblem(state, isNotional(run));
  if (spent) return `waits for a grant: ${spent}`;
  const holder = pathHolder(state, ports, node);
  if (holder) return `waits for ${named([holder])} to land, because ${whyInOrder(node)}`;
  if (name === WORKTREES) return 'waits for a worktree: they all hold work that has yet to land';
  if (name !== undefined) {
    const { limit, holders } = known(state.pools, name);
    if (holders.size < limit) return `waits until it is known what is left of the budget: ${named([...holders])}`;
    return `waits for a slot (${name === JOBS ? `jobs is ${limit}` : `the ${name} has ${limit}`}): ${named([...holders])}`;
  }
  return state.stopped ? 'starts when the run is resumed' : 'starts next';
}

function runningReason(run: Run, node: Work): string {
  const { state, now } = run;
  if (state.attempting.has(node)) {
    const hitch = run.record.temporal && hitchIn(run.activityOf(node));
    const repair = node.objection ? `, to repair ${node.objection.reason}` : '';
    const age = now - (node.attemptAt ?? 0);
    const since = age < 1000 ? 'has just begun' : `began ${formatDuration(age)} ago`;
    return `is on attempt ${node.attempts}, which ${since}${repair}${hitch ? `. ${hitch}` : ''}`;
  }
  const { batch, queue } = known(state.tips, node.spec.tip);
  if (!batch?.members.includes(node)) return `waits to land, at place ${[...queue].indexOf(node) + 1} in the queue`;
  const others = batch.members.filter((member) => member !== node).map(({ spec }) => spec.id);
  return `is being ${batch.checked ? 'checked' : 'merged'}${others.length > 0 ? ` together with ${others.join(', ')}` : ''}`;
}
