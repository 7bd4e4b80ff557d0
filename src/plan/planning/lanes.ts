import { createHash } from 'node:crypto';
import type { LaneRules } from '../../core/graph.ts';
import type { FullSettings } from '../defaults.ts';
import type { Plan, Tier } from '../plan.ts';
import type { Action, Prompt } from '../subject.ts';
import { deepTasks } from '../task.ts';
import { USUAL_TIER } from './tiers.ts';

/** The most tasks in one conversation, by the highest tier among them. */
const CAPS: Record<Tier, number> = { 1: 8, 2: 8, 3: 6, 4: 4, 5: 8 };

export const capOf = ({ tasksPerAgent = Infinity }: FullSettings, tier: Tier): number =>
  Math.min(CAPS[tier], tasksPerAgent);

export const MOST_FOR_SOLO = 20;

/** In solo mode every agent's task claims this, so each starts once the one before has landed, and finds its agent warm. */
export const SOLO_PATH = '.git/solo';

export const openPrompts = ({ tasks }: Plan) => deepTasks(tasks).filter((task) => task.kind === 'prompt' && !task.done);

export const isSolo = (plan: Plan, { solo }: FullSettings): boolean =>
  solo === 'auto' ? openPrompts(plan).length <= MOST_FOR_SOLO : solo === true;

/** Which conversations a task may go on with. None, if its answer has to owe nothing to another task. */
export function laneRules(
  settings: FullSettings,
  action: Action & Prompt,
  { tip, fresh }: { tip?: string; fresh?: boolean },
): LaneRules | undefined {
  const { agent, instructions, workspace, folder, access, tier = USUAL_TIER, ladder, model = '' } = action;
  if (access === 'read' || workspace === 'temp' || action.verbatim || action.cache) return undefined;
  // The programs keep a conversation's first instructions, and what was learnt on one tip is not true of another.
  const kind = JSON.stringify([agent, instructions, workspace, folder, tip, ladder ?? model]);
  return {
    kind: digestOf(kind),
    strength: ladder?.indexOf(model) ?? 0,
    tier,
    cap: settings.solo === true ? settings.tasksPerAgent : capOf(settings, tier),
    fresh,
  };
}

/** Neighbours are mostly of one kind. */
let latest = { text: '', digest: '' };

function digestOf(text: string): string {
  if (text !== latest.text)
    latest = { text, digest: createHash('sha256').update(text).digest('base64url').slice(0, 10) };
  return latest.digest;
}
