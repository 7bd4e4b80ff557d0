import { definitionOf, type FullSettings } from '../defaults.ts';
import { type AgentChoice, type AgentDefinition, isPreset, type Tier } from '../plan.ts';
import type { Task } from '../task.ts';

export const TIERS = [1, 2, 3, 4, 5] as const;

/** What a task without a tier counts as, where no model hangs on it. */
export const USUAL_TIER = 3;

export const tierOf = (task: Task, settings: FullSettings): Tier =>
  (task.kind === 'prompt' && (task.tier ?? settings.tier)) || USUAL_TIER;

/** How long a task of each tier takes, in seconds, until a repository's own runs say better. */
export const TIER_SECONDS: Record<Tier, number> = { 1: 60, 2: 120, 3: 240, 4: 420, 5: 700 };

/** Likewise for what is not an agent's. */
export const OTHER_SECONDS = 30;

const TABLE: Record<Tier, { model: string; effort?: string }> = {
  1: { model: 'haiku', effort: 'low' },
  2: { model: 'sonnet', effort: 'low' },
  3: { model: 'sonnet' },
  4: { model: 'sonnet' },
  5: { model: 'opus', effort: 'xhigh' },
};

/** The tier whose model a task gets. Beside a tier, these three names stand for the weak, the usual and the strong model. */
export function modelTier({ tier, model }: AgentChoice, isSolo: boolean): Tier | undefined {
  const isNamed = model !== undefined && !['haiku', 'sonnet', 'opus'].includes(model);
  if (isSolo) return isNamed ? undefined : 5;
  if (isNamed || tier === undefined) return undefined;
  if (model === undefined || TABLE[tier].model === model) return tier;
  return model === 'haiku' ? 1 : (Math.max(2, Math.min(tier, 4)) as Tier);
}

export const isClamped = ({ tier, model }: AgentChoice): boolean => model === 'opus' && tier !== undefined && tier < 5;

export interface Model {
  model?: string;
  effort?: string;
  /** The table's models from the weakest up, if it chose this one and they can be ranked. */
  ladder?: string[];
}

/** A task's model and effort. `names` are those of its role and its agent, and `given` is what the role or the run asks for. */
export function modelFor(settings: FullSettings, task: AgentChoice, names: string[], given: Model): Model {
  const program = names.map((name) => definitionOf(settings, name).use ?? name).at(-1) ?? '';
  const definitions = [...names, program].map((name) => definitionOf(settings, name));
  const lookUp = (tier: Tier, field: 'model' | 'effort') => {
    const first = (read: (one: AgentDefinition) => string | undefined) => definitions.map(read).find(Boolean);
    // Which models the other programs have depends on the account, so they keep their own.
    const isForeign = program === 'acp' || (isPreset(program) && program !== 'claude');
    const stock = isForeign && (field === 'model' || program !== 'codex') ? undefined : TABLE[tier][field];
    return given[field] ?? first(({ tiers }) => tiers?.[tier]?.[field]) ?? first((one) => one[field]) ?? stock;
  };

  const { tier = settings.tier } = task;
  const effort = task.effort ?? (tier ? lookUp(tier, 'effort') : given.effort);
  const level = modelTier({ tier, model: task.model }, settings.solo === true);
  if (!level) return { model: task.model ?? given.model, effort };
  const ladder = TIERS.map((other) => lookUp(other, 'model') ?? '').filter(
    (one, at, all) => at === 0 || one !== all[at - 1],
  );
  // A model that comes back higher up is neither weaker nor stronger than those between.
  const isRanking = ladder.length > 1 && new Set(ladder).size === ladder.length;
  return { model: lookUp(level, 'model'), effort, ladder: isRanking ? ladder : undefined };
}
