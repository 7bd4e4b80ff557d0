import { apply } from '../../core/apply.ts';
import type { Ports } from '../../core/ports.ts';
import { emptyState, type Group, type Node } from '../../core/state.ts';
import { estimatesFrom, secondsOf } from '../../planner/forecast/estimates.ts';
import { guessingPorts, isGuessed } from '../../planner/forecast/guesses.ts';
import { endOf, play, type Span } from '../../planner/forecast/play.ts';
import { type Sample, samplesIn } from '../../planner/forecast/samples.ts';
import type { Project } from '../project/home.ts';
import type { Run } from '../run/index.ts';
import { samplesOf } from './samples.ts';

/** Each look replays the journal and plays the rest, so a very large run gets none. */
const MOST_NODES = 2000;

/** Each call gives the seconds until the run ends, if nobody keeps it waiting. Nothing while it is unknown how much work there is. */
export function timeLeftReader(project: Project, run: Run): () => number | undefined {
  const rest = restReader(project, run);
  return () => {
    const spans = rest();
    return spans && !isOfUnknownSize(spans) ? endOf(spans) : undefined;
  };
}

const isOfUnknownSize = (spans: Span[]) =>
  spans.some(({ nodes }) => nodes.some(({ parent }) => parent?.spec.kind === 'group' && isGuessed(parent as Group)));

/** Each call gives the attempts and checks that are under way or yet to come, in seconds from now. */
export function restReader(project: Project, run: Run): () => Span[] | undefined {
  const { check, agents } = run.record;
  let earlier: Sample[] | undefined;
  return () => {
    if (run.state.nodes.size > MOST_NODES) return undefined;
    earlier ??= samplesOf(project, check, agents[0]?.name, run.record.id);
    const entries = [...run.journal.entriesAfter(0)];
    const state = emptyState();
    for (const { at, events } of entries) for (const event of events) apply(state, event, at);

    // The run's own tasks are the best guide, once there are a few.
    const own = samplesIn(entries);
    const hasPrompts = own.filter(({ kind }) => kind === 'prompt').length >= 3;
    const estimates = estimatesFrom([...own, ...earlier.filter(({ kind }) => !hasPrompts || kind !== 'prompt')]);
    const guessing = guessingPorts({ ...run.world, keep: ({ text, result }) => ({ text, result }) }, () => {});
    let isTooLarge = false;
    const next: Ports['next'] = (group) => {
      const step = isTooLarge ? undefined : guessing.next(group, state);
      isTooLarge ||= step !== undefined && 'add' in step && state.nodes.size + step.add.length > MOST_NODES;
      return isTooLarge ? undefined : step;
    };
    const timing = {
      startup: estimates.startup,
      check: check ? estimates.check : 0,
      secondsOf: ({ spec }: Node) => secondsOf(spec, estimates),
    };
    const spans = play(state, { ...guessing, next }, timing, Date.now());
    return isTooLarge ? undefined : spans;
  };
}

const OFTEN = 3000;
/** A forecast holds the coordinator up, so it gets this share of the time at most. */
const SHARE = 0.02;

/** Each call gives the seconds that are left, counting down between forecasts. A run that ends at once gets none. */
export function countdown(project: Project, run: Run): () => number | undefined {
  const read = timeLeftReader(project, run);
  // It reads other runs' journals too, and a damaged one of those must not end this run.
  const look = () => {
    try {
      return read();
    } catch {
      return undefined;
    }
  };
  let due = Date.now() + OFTEN;
  let endsAt: number | undefined;
  return () => {
    const now = Date.now();
    if (now >= due) {
      const seconds = run.state.stopped ? undefined : look();
      endsAt = seconds ? now + seconds * 1000 : undefined;
      due = now + Math.max(OFTEN, (Date.now() - now) / SHARE);
    }
    return endsAt && Math.max(0, endsAt - now) / 1000;
  };
}
