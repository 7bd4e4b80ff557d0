import { isStuck, isWork, lineage, type Node, soleWaiter, subtree } from '../../core/state.ts';
import { competitorIn } from '../constructs/contest.ts';
import { subjectOf } from '../subject.ts';
import { asItStands, goneOnWithout, refuseIf } from './commands.ts';
import { byWhom, type Draft, type Effect } from './draft.ts';
import { placeOf } from './shape.ts';

// The commands that change how a task stands, and leave it as it is written.

function refuseHeld(draft: Draft, id: string): void {
  const hold = draft.standing(id).status === 'parked' && draft.find(id)?.hold;
  if (hold) refuseIf(true, `${id} ${hold.reason}`);
}

export const cancel: Effect<'cancel'> = (draft, { id }, by) => {
  const { status } = draft.standing(id);
  refuseHeld(draft, id);
  refuseIf(status === 'parked', `${id} is parked already; \`slipway requeue ${id}\` lets it go on`);
  refuseIf(
    !['pending', 'ready', 'running'].includes(status),
    `only an unstarted or running task can be cancelled, and ${asItStands(id, status)}`,
  );
  const node = draft.node(id);
  const isStopping = node && subtree(node).some((one) => isWork(one) && draft.state.attempting.has(one));
  draft.tell(id, { parked: true });
  draft.acts.push({ type: 'park', id, reason: `${id} was cancelled${byWhom(by)}` });
  draft.become(id, { status: 'parked', isStarted: true, isStopping });
  return `${id} is parked, and holds what needs it until it is requeued.`;
};

export const requeue: Effect<'requeue'> = (draft, { id, task }) => {
  const { status, isStopping } = draft.standing(id);
  refuseHeld(draft, id);
  refuseIf(status !== 'parked', `only a parked task can be requeued, and ${asItStands(id, status)}`);
  refuseIf(
    isStopping,
    `the last attempt of ${id} is still stopping; try again in a moment, or run \`slipway resume\` if nothing drives the run`,
  );
  const node = draft.node(id);
  const group = node && lineage(node).findLast((one) => one !== node && one.status === 'parked');
  refuseIf(group, `${id} is parked with all of ${group?.spec.id}; \`slipway requeue ${group?.spec.id}\` lets it go on`);
  if (task) draft.replace({ ...task, ...placeOf(draft.task(id)) });
  draft.tell(id, { parked: undefined });
  draft.acts.push({ type: 'requeue', id });
  draft.become(id, { status: 'pending', isStarted: false });
  return `${id} is requeued${task ? ', as amended' : ''}.`;
};

export const attest: Effect<'attest'> = (draft, { ref, early }) => {
  draft.standing(ref);
  // A group that waits for one person goes on with its other tasks.
  const named = draft.node(ref);
  const id = (named && !early && soleWaiter(named)?.spec.id) || ref;
  const { status, isAttested } = draft.standing(id);
  const node = draft.node(id);
  refuseIf(isAttested, `${id} has been attested already, so nothing is left to do`);
  const aside = node?.spec.aside && subjectOf(node.spec).aside;
  const isOpen =
    ['waiting', 'failed', 'blocked'].includes(status) ||
    (status !== 'done' && (aside ? early || aside.kind === 'yours' : early && status !== 'skipped'));
  const stuck = node && subtree(node).find(isStuck);
  const hint = stuck
    ? `${id} is ${status}; ${stuck.spec.id} in it is ${stuck.status}, and \`slipway why ${stuck.spec.id}\` says what would help`
    : asItStands(id, status);
  refuseIf(!isOpen, `only a waiting, failed or blocked task can be attested, and ${hint}`);
  refuseIf(node?.outcome === 'done' || node?.isExcused, goneOnWithout(id));
  refuseIf(
    draft.find(id)?.kind === 'checkpoint',
    `${id} is a checkpoint, which only the check can pass; \`slipway retry ${id}\` runs it again`,
  );
  const contest = node && status !== 'waiting' && contestOf(node);
  refuseIf(
    contest,
    `${id} competes in ${contest}, and would have no work to enter; \`slipway retry ${id}\` gives it another go, and \`slipway drop ${contest}\` does without the contest`,
  );
  const yes = node?.about === 'approval' && !node.choice?.approvers && !early ? node.choice?.approving?.[0] : undefined;
  if (status === 'waiting' && yes !== undefined) {
    draft.acts.push({ type: 'approve', id, text: yes });
    draft.become(id, { status: 'pending', isStarted: true, isAttested: true });
    return `${id} may start, on your word.`;
  }
  refuseIf(status === 'waiting' && node?.choice && !aside, `${id} has options or approvers; use \`slipway answer\``);
  const hasTicks =
    node?.spec.kind === 'work' && node.spec.landing !== undefined && subjectOf(node.spec).ticks !== undefined;
  // The groups around one that was set aside may have ended, so its tick comes with the list.
  const lands = hasTicks && (!aside || status === 'waiting');
  draft.hasTicks ||= hasTicks && !lands;
  draft.acts.push({ type: 'attest', id, lands, output: status === 'waiting' ? { text: 'approved' } : undefined });
  draft.become(id, { status: 'done', isStarted: true, isAttested: true });
  return `${id} is done, on your word.${node?.work && !node.landedAs ? ' Its own work does not land, and stays on its ref.' : ''}`;
};

function contestOf(node: Node): string | undefined {
  const entry = node.parent && competitorIn(node.parent) === node ? node.parent : node;
  return entry.spec.spare ? entry.spec.parent : undefined;
}
