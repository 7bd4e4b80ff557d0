import { type NodeSpec, ROOT } from '../../core/graph.ts';
import { isSettled, type Node, numbered, type State } from '../../core/state.ts';
import type { FullSettings } from '../defaults.ts';
import { own } from '../lowering/common.ts';
import { work } from '../lowering/work.ts';
import { type Command, refuseIf } from './commands.ts';
import type { Draft, Effect } from './draft.ts';
import { openTasks, replansAllowed, replansUsed } from './replans.ts';

// A replanner is the step in which an agent weighs other agents' suggestions to plan anew.

export const REPLANNER = 'slipway/replan-';

export type Suggestion = Extract<Command, { op: 'suggest' }>;

const PROMPT = `Agents that work on a plan have suggested that its remaining sections be planned anew. Decide whether they should be.
Read the project as far as you need, and change no file.`;

const replanners = (state: State): Node[] => numbered(state, REPLANNER);

export const suggestionsIn = ({ edits }: State): Suggestion[] =>
  edits.flatMap(({ commands }) => commands).filter((command): command is Suggestion => command.op === 'suggest');

/** The one that has yet to start, if any. It takes all the suggestions until then. */
const waitingReplanner = (state: State): Node | undefined =>
  replanners(state).find((node) => node.attempts === 0 && !isSettled(node));

export const nextReplanner = (state: State): string =>
  waitingReplanner(state)?.spec.id ?? `${REPLANNER}${replanners(state).length + 1}`;

/**
 * The replanners that are not over, with the draft's own. The open sections among `specs` are put after them. That only
 * orders, so one that fails holds nothing up.
 */
export function withReplanners(draft: Draft, specs: Map<string, NodeSpec>, settings: FullSettings, start?: string) {
  const { state, suggestion } = draft;
  const all = replanners(state).map(({ spec }) => spec);
  const open = replanners(state).flatMap((node) => (isSettled(node) ? [] : node.spec.id));
  if (suggestion && !state.nodes.has(suggestion.to)) {
    const place = { tip: start && ROOT, pools: [], layers: [], depth: 0, settings };
    const spec = work(place, own(suggestion.to, ROOT, 'Weigh a suggested replan'), {
      prompt: PROMPT,
      agent: settings.agent ?? suggestion.agent,
      workspace: start ? 'worktree' : 'here',
      readonly: true,
      ...{ verbatim: false, handoff: false, cache: false, tools: [], retries: 0 },
    });
    // It waits for the work under way, which it then sees, and which may have suggestions too.
    all.push({ ...spec, optional: true, after: [...open, ...Array.from(state.attempting, (node) => node.spec.id)] });
    open.push(spec.id);
  }
  const held = new Set(open.length > 0 ? openTasks(draft).map(({ id }) => id) : []);
  for (const id of held) {
    const spec = specs.get(id);
    if (spec) spec.after = [...(spec.after ?? []), ...open];
  }
  // A task that it was to wait for may have been dropped since, or be unstarted again.
  const stays = (id: string) => !draft.dropped.has(id) && !held.has(id) && (specs.has(id) || id.startsWith(REPLANNER));
  return all.map((spec) => ({ ...spec, after: [...new Set(spec.after)].filter(stays) }));
}

export const replan: Effect<'replan'> = (draft) => {
  const { state } = draft;
  const [used, allowed] = [replansUsed(state) + ++draft.replans, replansAllowed(state)];
  const moot = used >= allowed && waitingReplanner(state);
  if (moot) {
    draft.see(moot);
    draft.acts.push({ type: 'attest', id: moot.spec.id, lands: false });
  }
  return `This is replan ${used} of ${allowed}.`;
};

export const suggest: Effect<'suggest'> = (draft, suggestion) => {
  refuseIf(openTasks(draft).length === 0, 'every section has started');
  const waiting = waitingReplanner(draft.state);
  if (waiting) draft.see(waiting);
  draft.suggestion = suggestion;
  return `${suggestion.to} weighs the suggestion.`;
};
