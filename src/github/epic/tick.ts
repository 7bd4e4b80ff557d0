import type { Ledger } from '../../formats/mandrel/ledger.ts';
import { anyOverlap } from '../../plan/overlap.ts';
import { Dependencies } from './dependencies.ts';
import { type Hold, holdOf } from './holds.ts';
import type { Epic } from './index.ts';
import type { Story } from './story.ts';

export type NextAction =
  | { kind: 'epic-complete' }
  | { kind: 'dispatch'; stories: { id: number; title: string }[] }
  | { kind: 'observe'; waitingOn: number[] }
  | { kind: 'halt'; reason: 'dependency-cycle'; stuckStories: number[]; cycle: number[] }
  | { kind: 'halt'; reason: 'unsatisfiable-dependency'; stuckStories: number[] };

/** mandrel's envelope. */
export interface Envelope {
  nextAction: NextAction & { 'in-flight': number[] };
  blockedStories: { storyId: number; reason: 'agent::blocked'; detail: string }[];
  gateFailures: { storyId: number; gate: string; detail: string }[];
  readyCount: number;
  inFlight: number[];
}

export interface Tick {
  envelope: Envelope;
  /** Each story that is not done, and why it does not start now, unless it does. */
  open: { story: Story; hold?: Hold }[];
}

export interface Circumstances {
  ledger: Ledger;
  /** What the ledger has in flight and GitHub does not have as done, ascending. */
  inFlight: number[];
  /** The cap when there is no checkpoint. */
  jobs: number;
}

const numbersOf = (stories: { number: number }[]) => stories.map(({ number }) => number);
const ascending = (numbers: number[]) => [...new Set(numbers)].sort((a, b) => a - b);

/** What the epic should do next. */
export function tick(epic: Epic, { ledger, inFlight, jobs }: Circumstances): Tick {
  const open = epic.stories.filter(({ stage }) => stage !== 'done');
  const failed = open.filter(({ number }) => epic.checkpoint?.failed.includes(number));
  const running = open.filter(({ stage, number }) => stage === 'executing' || inFlight.includes(number));
  const claimed: Hold | undefined = epic.holder && { kind: 'claimed', reason: `is left to run ${epic.holder.run}` };
  const holds = new Map(open.map((story) => [story, holdOf(story, epic, running.includes(story)) ?? claimed]));
  const dependencies = new Dependencies(epic);

  const occupied = ascending([...inFlight, ...numbersOf(running)]);
  const cap = epic.checkpoint?.cap ?? jobs;
  const admitted: Story[] = [];
  for (const story of open.filter((one) => !holds.get(one)).sort(dependencies.byUrgency)) {
    const rival = [...running, ...admitted].find((other) => anyOverlap(story.paths, other.paths));
    if (rival) holds.set(story, { kind: 'queued', reason: `shares a path with #${rival.number}` });
    else if (occupied.length + admitted.length < cap) admitted.push(story);
    else holds.set(story, { kind: 'queued', reason: `waits for a slot: the cap is ${cap}` });
  }

  const cycle = numbersOf(dependencies.cycle);
  const awaited = open.flatMap((story) => awaitedBy(story, holds.get(story), epic));
  const next = (): NextAction => {
    if (cycle.length > 0) return { kind: 'halt', reason: 'dependency-cycle', stuckStories: ascending(cycle), cycle };
    const starting = open.filter((story) => !holds.get(story)).map(({ number, title }) => ({ id: number, title }));
    if (starting.length > 0) return { kind: 'dispatch', stories: starting };
    if (occupied.length + awaited.length + epic.elsewhere.length > 0)
      return { kind: 'observe', waitingOn: ascending([...occupied, ...awaited]) };
    if (open.length === 0) return { kind: 'epic-complete' };
    return { kind: 'halt', reason: 'unsatisfiable-dependency', stuckStories: numbersOf(open) };
  };
  return {
    envelope: {
      nextAction: { ...next(), 'in-flight': inFlight },
      blockedStories: open
        .filter(({ stage }) => stage === 'blocked')
        .map(({ number, title }) => ({ storyId: number, reason: 'agent::blocked', detail: title })),
      gateFailures: failed.map(({ number, title }) => ({
        storyId: number,
        gate: ledger.get(number)?.failedGate || 'unspecified',
        detail: title,
      })),
      readyCount: admitted.length,
      inFlight,
    },
    open: open.map((story) => ({ story, hold: holds.get(story) })),
  };
}

/** The issues on which something has to happen outside the epic's own work. A number cannot name another repository's. */
function awaitedBy(story: Story, hold: Hold | undefined, { repo, stories }: Epic): number[] {
  if (hold && ['blocked', 'unapproved', 'claimed'].includes(hold.kind)) return [story.number];
  if (hold?.kind !== 'behind') return [];
  return story.needs.flatMap((need) => {
    if (need.state !== 'open') return [];
    if (need.repo !== repo) return story.number;
    return stories.some(({ number }) => number === need.number) ? [] : need.number;
  });
}
