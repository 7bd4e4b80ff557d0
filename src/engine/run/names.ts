import { lineage, type Node, type State } from '../../core/state.ts';
import { someOf } from '../../plan/lists.ts';
import { type Subject, subjectOf } from '../../plan/subject.ts';
import { nearestAmong } from '../../plan/wording.ts';

const MOST_NAMED = 5;

/** The task with this id, or the one that is listed under it, has a step with it, or alone has it as its title. */
export function taskNamed(state: State, name: string): Node | undefined {
  const isMeant = ({ listedAs, steps }: Subject) => listedAs === name || steps?.some(({ id }) => id === name);
  const node = state.nodes.get(name) ?? [...state.nodes.values()].findLast(({ spec }) => isMeant(subjectOf(spec)));
  if (node) return node;
  const titled = tasksTitled(state, name);
  return titled.length === 1 ? titled[0] : undefined;
}

/** What to do about a name that is no task's. */
export function whatWasMeant(state: State, name: string): string {
  const ids = namesakes(state, name);
  if (ids) return `Several have that title, so give an id: ${ids}.`;
  const nearest = nearestAmong([...state.nodes.keys()])(name);
  return nearest === undefined ? '`slipway status` lists its tasks.' : `Did you mean ${nearest}?`;
}

/** The ids, for a message, if several tasks have this title. */
export function namesakes(state: State, title: string): string | undefined {
  const ids = tasksTitled(state, title).map(({ spec }) => spec.id);
  return ids.length > 1 ? someOf(ids, MOST_NAMED) : undefined;
}

/** An item of a for-each has only a number for an id, and people know it by its title. */
const tasksTitled = ({ nodes }: State, title: string): Node[] =>
  [...nodes.values()].filter((node) => {
    const subject = subjectOf(node.spec);
    return subject.title === title && subject.authored && !lineage(node).some(({ isRetired }) => isRetired);
  });
