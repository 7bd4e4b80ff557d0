import type { NodeSpec } from '../../core/graph.ts';
import { fileUnder } from '../../plan/lists.ts';
import type { Tier } from '../../plan/plan.ts';
import { OTHER_SECONDS, TIER_SECONDS, TIERS, USUAL_TIER } from '../../plan/planning/tiers.ts';
import { subjectOf } from '../../plan/subject.ts';
import { commandKey, type Sample } from './samples.ts';

/** How long things take, in seconds. */
export interface Estimates {
  /** What a new agent spends before its first task. */
  startup: number;
  check: number;
  tiers: Record<Tier, number>;
  /** By `commandKey`. */
  commands: Map<string, number>;
  /** How many finished tasks and checks they rest on. */
  samples: { tasks: number; checks: number };
}

const STARTUP = 45;
const CHECK = 30;

/**
 * The stock figures, scaled by how much faster or slower tasks have really been. These are medians, as an attempt that
 * ended while nothing drove its run seems to have taken all night.
 */
export function estimatesFrom(samples: Sample[]): Estimates {
  const prompts = samples.filter((sample) => sample.kind === 'prompt');
  const checks = samples.filter((sample) => sample.kind === 'check');
  const paceOf = (some: typeof prompts, usual: number) => {
    const paces = some.map(({ seconds, tier, wasNew }) => seconds / (TIER_SECONDS[tier] + (wasNew ? STARTUP : 0)));
    // One odd task says little.
    return median(paces.length < 3 ? [...paces, usual, usual].slice(0, 3) : paces) ?? usual;
  };
  const pace = paceOf(prompts, 1);
  const ofTier = (tier: Tier) =>
    TIER_SECONDS[tier] *
    paceOf(
      prompts.filter((one) => one.tier === tier),
      pace,
    );

  const commands = new Map<string, number[]>();
  for (const sample of samples) if (sample.kind === 'command') fileUnder(commands, sample.key, sample.seconds);
  return {
    startup: STARTUP * pace,
    check: median(checks.map(({ seconds }) => seconds)) ?? CHECK,
    tiers: Object.fromEntries(TIERS.map((tier) => [tier, ofTier(tier)])) as Estimates['tiers'],
    commands: new Map(Array.from(commands, ([key, times]) => [key, median(times) ?? OTHER_SECONDS])),
    samples: { tasks: samples.length - checks.length, checks: checks.length },
  };
}

const median = (values: number[]): number | undefined => values.toSorted((a, b) => a - b)[(values.length - 1) >> 1];

/** For one attempt, without any start-up. */
export function secondsOf(spec: NodeSpec, { tiers, commands }: Estimates): number {
  const { action } = subjectOf(spec);
  if (!action || 'value' in action) return 0;
  return 'run' in action ? (commands.get(commandKey(action.run)) ?? OTHER_SECONDS) : tiers[action.tier ?? USUAL_TIER];
}
