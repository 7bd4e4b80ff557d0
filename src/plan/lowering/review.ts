import { ROOT, type WorkSpec } from '../../core/graph.ts';
import type { Node, State } from '../../core/state.ts';
import type { FullSettings } from '../defaults.ts';
import { settingsOf, subjectOf } from '../subject.ts';
import { own } from './common.ts';
import { work } from './work.ts';

// The closing review comes after the final check. Whatever brings that check back brings the review back too.

export const REVIEW = 'slipway/review';

const PROMPT = `Other agents have worked through a plan, and its tasks are ticked. That does not show that what was asked for has been built.
Review the work in this worktree against the spec. Read the code and the tests, and take no agent's report on trust. Change no file.`;

const FINDINGS = {
  type: 'array',
  items: {
    type: 'object',
    required: ['task', 'reason'],
    properties: { task: { type: 'string' }, reason: { type: 'string', pattern: '\\S' } },
  },
};

export const REVIEW_RESULT = {
  type: 'object',
  required: ['unverified', 'redo'],
  properties: { unverified: FINDINGS, redo: FINDINGS },
};

/** The oldest journals hold no settings. */
const storedSettings = (state: State): Partial<FullSettings> => settingsOf(state) ?? {};

export const wantsReview = (state: State): boolean =>
  storedSettings(state).review === true ||
  state.edits.some(({ commands }) => commands.some(({ op }) => op === 'review'));

/** The plan's own tasks that are there to change something, and that this run gives to agents or constructs. */
export const reviewable = ({ nodes }: State): Node[] =>
  [...nodes.values()].filter(({ spec, isDropped }) => {
    const { authored, name, action, construct } = subjectOf(spec);
    const edits = spec.kind === 'work' && spec.landing && !spec.landing.checkpoint && action && 'prompt' in action;
    return authored && name === undefined && !isDropped && !spec.done && !spec.aside && (edits || construct);
  });

export const tickedTasks = (state: State): Node[] => reviewable(state).filter(({ status }) => status === 'done');

/** Why a run can have no review, if it cannot. */
export function whyNoReview(state: State): string | undefined {
  if (!state.tips.has(ROOT)) return 'it has no branch';
  const hasWork = storedSettings(state).agent !== undefined && reviewable(state).length > 0;
  return hasWork ? undefined : 'it gives no agent anything to change';
}

/** For a run whose tasks and final check are through. */
export function reviewToAdd(state: State): WorkSpec | undefined {
  const node = state.nodes.get(REVIEW);
  if ((node && !node.isDropped) || !wantsReview(state) || whyNoReview(state)) return undefined;
  if (tickedTasks(state).length === 0) return undefined;
  const settings = settingsOf(state);
  const spec = work({ tip: ROOT, pools: [], layers: [], depth: 0, settings }, own(REVIEW, ROOT, 'The closing review'), {
    prompt: PROMPT,
    returns: REVIEW_RESULT,
    workspace: 'worktree',
    readonly: true,
    ...{ verbatim: false, handoff: false, cache: false, tools: [] },
  });
  return { ...spec, sendBack: { to: [], limit: settings.sendBacks, closes: true } };
}
