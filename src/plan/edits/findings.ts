import { type Node, numbered } from '../../core/state.ts';
import { FINDING } from '../subject.ts';
import { refuseIf } from './commands.ts';
import type { Draft, Effect } from './draft.ts';
import { listed, reach } from './tasks.ts';

/** Those that wait for an answer, or were answered with a no. */
export const openFindings = ({ state }: Pick<Draft, 'state'>): Node[] =>
  numbered(state, FINDING).filter(({ status }) => status !== 'done');

/** The unstarted tasks after the one that a finding is about. It holds them as a need, which an early join can do without. */
export function heldBy(draft: Draft, about: string | undefined): { held: string[]; free: string[] } {
  const task = draft.find(about ?? '');
  const inside = task && reach(draft.plan.tasks, [task], false);
  const after = task ? [...reach(draft.plan.tasks, [task], true)] : [];
  const unstarted = after.filter((id) => !inside?.has(id) && !draft.standing(id).isStarted);
  const waitsForAll = (id: string) => ['all', 'settled'].includes(String(draft.find(id)?.join ?? 'all'));
  return { held: unstarted.filter(waitsForAll), free: unstarted.filter((id) => !waitsForAll(id)) };
}

export const finding: Effect<'finding'> = (draft, { message, blocking, id }) => {
  refuseIf(message.trim() === '', 'the message is blank; say what was found');
  if (id !== undefined) draft.standing(id);
  if (!blocking) return 'The finding is raised.';
  const about = id?.split('/')[0];
  const { held, free } = heldBy(draft, about);
  draft.findings.push({ message, about });
  const unheld =
    free.length > 0 ? ` It cannot hold ${listed(free)}, which may start early; \`slipway cancel\` can.` : '';
  return `The finding waits for an answer${held.length > 0 ? `, and holds ${listed(held)}` : ''}.${unheld}`;
};

export const verdict: Effect<'verdict'> = (draft, { text }) => {
  const open = openFindings(draft);
  for (const node of open) {
    draft.see(node);
    draft.acts.push({ type: 'attest', id: node.spec.id, lands: false, output: { text } });
  }
  return open.length > 0 ? 'The verdict releases what the findings held.' : 'The verdict is recorded.';
};
