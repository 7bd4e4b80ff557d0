import type { Event } from '../../core/events.ts';
import type { NodeSpec } from '../../core/graph.ts';
import { fileUnder } from '../../plan/lists.ts';
import type { Tier } from '../../plan/plan.ts';
import { OTHER_SECONDS, TIER_SECONDS, TIERS, USUAL_TIER } from '../../plan/planning/tiers.ts';
import { PREFLIGHT, subjectOf } from '../../plan/subject.ts';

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

/** Something that a run has timed. */
export type Sample = { seconds: number } & (
  | { kind: 'prompt'; agent: string; tier: Tier; wasNew: boolean }
  | { kind: 'command'; key: string }
  | { kind: 'check' }
);

interface Timed {
  seconds: number;
  /** How many shared the turn. */
  boxes: number;
  wasNew: boolean;
}

const STARTUP = 45;
const CHECK = 30;

const commandKey = (run: string | string[]): string => JSON.stringify(run);

/** Each task that was done, with all its attempts, and each check. */
export function samplesIn(entries: Iterable<{ at: number; events: Event[] }>): Sample[] {
  const samples: Sample[] = [];
  const specs = new Map<string, NodeSpec>();
  const tasks = new Map<string, Timed & { since: number }>();
  const batches = new Map<string, number | undefined>();
  let lanes = 0;
  for (const { at, events } of entries) {
    for (const event of events) {
      const task = 'id' in event ? tasks.get(event.id) : undefined;
      if (event.type === 'patched') {
        for (const spec of [...event.patch.nodes, ...(event.patch.changed ?? [])]) specs.set(spec.id, spec);
      } else if (event.type === 'started') {
        tasks.set(event.id, { seconds: 0, boxes: 1, wasNew: (event.lane ?? Infinity) > lanes, ...task, since: at });
        lanes = Math.max(lanes, event.lane ?? 0);
      } else if (event.type === 'ended' && task && !event.ending.free) {
        task.seconds += (at - task.since) / 1000;
      } else if (event.type === 'landed') {
        for (const { with: leader = '' } of event.merged) {
          const turn = tasks.get(leader);
          if (turn) turn.boxes++;
        }
      } else if (event.type === 'settled' && task) {
        const sample = event.status === 'done' && task.seconds > 0 && sampleOf(specs.get(event.id), task);
        if (sample) samples.push(sample);
        tasks.delete(event.id);
      } else if (event.type === 'batched') {
        // The first check also makes a worktree and sets it up.
        batches.set(event.tip, event.checked && event.ids[0] !== PREFLIGHT ? at : undefined);
      } else if (event.type === 'unbatched') {
        const since = batches.get(event.tip);
        if (since !== undefined) samples.push({ kind: 'check', seconds: (at - since) / 1000 });
      }
    }
  }
  return samples;
}

function sampleOf(spec: NodeSpec | undefined, { seconds, boxes, wasNew }: Timed): Sample | undefined {
  const { action, authored } = spec ? subjectOf(spec) : {};
  if (!action || !authored || 'value' in action) return undefined;
  return 'run' in action
    ? { kind: 'command', key: commandKey(action.run), seconds }
    : {
        kind: 'prompt',
        agent: action.agent,
        tier: action.tier ?? USUAL_TIER,
        wasNew: wasNew && boxes === 1,
        seconds: seconds / boxes,
      };
}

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
