import { grown, type Node, type State, type Work } from './state.ts';

/** One arrival of a node's work on a tip. */
export interface Landing {
  /** The node that landed. */
  by: string;
  tip: string;
  /** Absent when it left the tree as it was. */
  commit?: string;
  /** What its last attempt left, if that attempt's work is what landed. */
  memo?: unknown;
  /** The landing that took all of that tip on to the one around it. */
  carrier?: Landing;
}

export function recordLanding({ tips }: State, node: Work, landing: Landing): void {
  node.landedAs = landing.commit;
  node.landings = grown(node.landings, landing);
  tips.get(landing.tip)?.landings.push(landing);
  const offered = node.spec.landing?.upFront?.commit;
  if (offered === undefined) return;
  // It brings the tip of its group, or of a competitor beside it.
  const { parent } = node;
  const owners = parent?.spec.kind === 'group' && parent.spec.tip ? [parent] : (parent?.children ?? []);
  const carried = owners.map(({ spec }) => tips.get(spec.id)).find((tip) => tip?.head === offered);
  for (const earlier of carried?.landings ?? []) earlier.carrier = landing;
}

/** How far each of the node's changes has got, in all its generations. */
export const arrivals = ({ landings }: Node): Landing[] =>
  landings
    .filter(({ commit }) => commit !== undefined)
    .map(function furthest(landing): Landing {
      return landing.carrier ? furthest(landing.carrier) : landing;
    });
