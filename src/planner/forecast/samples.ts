import type { Event } from '../../core/events.ts';
import type { NodeSpec } from '../../core/graph.ts';
import type { Tier } from '../../plan/plan.ts';
import { USUAL_TIER } from '../../plan/planning/tiers.ts';
import { PREFLIGHT, subjectOf } from '../../plan/subject.ts';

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

export const commandKey = (run: string | string[]): string => JSON.stringify(run);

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
