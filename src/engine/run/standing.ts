import { unpublished } from '../../core/effects.ts';
import { ROOT } from '../../core/graph.ts';
import type { Ports } from '../../core/ports.ts';
import { canMove, haltedBy } from '../../core/schedule.ts';
import { isPassedOver, isStuck, known, lineage, type Node, type State, type Status } from '../../core/state.ts';
import { PREFLIGHT, shownStatus } from '../../plan/subject.ts';

/** How a run stands once nothing more can move. */
export type Rest = 'done' | 'failed' | 'blocked' | 'waiting';

/** Undefined while the run can move. */
export function restingStatus(state: State, ports: Ports): Rest | undefined {
  if (canMove(state, ports) || unpublished(state) || isStoppedAtLimit(state)) return undefined;
  const { status } = known(state.nodes, ROOT);
  if (status === 'done') return state.published?.problem ? 'blocked' : 'done';
  if (status === 'blocked' || status === 'failed') return status;
  // What a contest can do without is not why the run stands still.
  const matters = (node: Node) =>
    !isPassedOver(node) && !(isStuck(node) && lineage(node).some(({ spec }) => spec.spare));
  const has = (wanted: Status) =>
    [...state.nodes.values()].some((node) => shownStatus(node) === wanted && matters(node));
  if (has('waiting') && !haltedBy(state)) return 'waiting';
  return has('failed') ? 'failed' : has('parked') && !has('blocked') ? 'waiting' : 'blocked';
}

const isStoppedAtLimit = ({ stopped, nodes }: State): boolean =>
  stopped &&
  [...nodes.values()].some(({ status, ending }) => status === 'ready' && ending?.type === 'unusable' && ending.stops);

/** Its setup or check could not run, so it holds no work. */
export const neverStarted = ({ state }: { state: State }): boolean => state.nodes.get(PREFLIGHT)?.status === 'blocked';
