import type { Act } from '../../core/events.ts';
import type { Patch } from '../../core/graph.ts';
import { lineage, type Node, type Work } from '../../core/state.ts';
import { someOf } from '../lists.ts';
import { ridersOf } from '../planning/turns.ts';
import type { Draft } from './draft.ts';

const GOING_ON: Act['type'][] = ['requeue', 'reopen', 'retry'];

/** What a user has to be told of an edit, besides each command's own line. */
export function consequencesOf({ state, acts, remarks }: Draft, { dropped = [] }: Patch) {
  const ending = new Set([...dropped, ...acts.flatMap(({ type, id }) => (GOING_ON.includes(type) ? [] : id))]);
  const ends = (node: Node) => lineage(node).some(({ spec }) => ending.has(spec.id));
  const landing = [...state.busyTips].flatMap(({ queue }) => [...queue]);
  const busy = [...state.attempting, ...landing].filter(({ isRecalled }) => !isRecalled);
  const retried = acts.flatMap(({ type, id }) => (type === 'retry' ? id : []));
  const aboutRiders = (leader: Work) =>
    ridersOf(state, leader)
      .filter(ends)
      .map(({ spec: { id } }) => {
        const { id: other } = leader.spec;
        return `${id} shares the turn of ${other}, and what that agent does for it still lands. \`slipway amend ${other}\` and \`slipway context ${other}\` can tell it to leave that out.`;
      });
  return {
    stops: busy.filter(ends).map(({ spec }) => spec.id),
    retries:
      retried.length > 0 ? [`${someOf(retried, 8)} ${retried.length === 1 ? 'gets' : 'get'} another attempt.`] : [],
    remarks: [...remarks, ...busy.filter((node) => ending.size > 0 && !ends(node)).flatMap(aboutRiders)],
  };
}
