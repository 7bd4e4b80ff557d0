import { keyOf } from '../../formats/mandrel/references.ts';
import { heldBy } from '../../github/epic/claims.ts';
import type { Stalls } from '../../github/epic/idle.ts';
import type { Epic } from '../../github/epic/index.ts';
import type { NextAction, Tick } from '../../github/epic/tick.ts';
import { numbered } from '../../github/words.ts';
import { clip, count, type Paint, widest } from './terminal.ts';
import { mark } from './words.ts';

const TITLE_WIDTH = 50;
const MARKS = {
  running: 'running',
  blocked: 'blocked',
  failed: 'failed',
  unapproved: 'waiting',
  stranded: 'blocked',
  behind: 'pending',
  queued: 'ready',
  claimed: 'ready',
} as const;

type View = Tick & { epic: Epic };

const foreign = ({ elsewhere }: Epic) =>
  elsewhere.map((name) => `${keyOf(name)} is in another repository. The epic waits for it, and does not start it.`);

export const remarksOn = ({ epic, open }: View): string[] => [
  ...open.flatMap(({ story, hold }) =>
    hold?.kind === 'stranded' || hold?.kind === 'unapproved' ? `#${story.number} ${hold.reason}.` : [],
  ),
  ...foreign(epic),
  ...(epic.holder ? [heldBy(epic.holder)] : []),
];

export function describeTick({ epic, open, envelope: { nextAction } }: View, paint: Paint): string {
  const width = widest(open.map(({ story }) => `#${story.number}`));
  const rows = open.map(({ story: { number, title }, hold }) => {
    const start = `  ${mark(paint, hold ? MARKS[hold.kind] : 'ready')} ${`#${number}`.padEnd(width)}`;
    return `${start}  ${clip(title, TITLE_WIDTH)}  ${paint('dim', hold?.reason ?? (nextAction.kind === 'halt' ? 'is held by the cycle' : 'can start'))}`;
  });
  const progress = `${epic.stories.length - open.length} of ${epic.stories.length} stories done`;
  const ending = `${paint('bold', keyOf(epic))}: ${progress}. ${inWords(nextAction)}`;
  return [rows.join('\n'), foreign(epic).join('\n'), ending].filter(Boolean).join('\n\n');
}

function inWords(next: NextAction): string {
  if (next.kind === 'epic-complete') return 'The epic is complete.';
  if (next.kind === 'dispatch') return `Start ${numbered(next.stories.map(({ id }) => id))}.`;
  if (next.kind === 'observe') return `Wait for ${numbered(next.waitingOn) || 'another repository'}.`;
  return next.reason === 'dependency-cycle'
    ? `Halt, for a cycle: ${numbered([...next.cycle, ...next.cycle.slice(0, 1)], ' needs ')}.`
    : `Halt: nothing can start ${numbered(next.stuckStories)}.`;
}

export function describeStalls({ stalled, inFlight, thresholdMinutes }: Stalls): string {
  const rows = stalled.map(({ storyId, idleMinutes }) =>
    idleMinutes === null
      ? `  #${storyId} has no event with a time`
      : `  #${storyId} has had no event for ${count(idleMinutes, 'minute')}`,
  );
  const ending = `${inFlight.length} in flight, ${stalled.length} stalled for ${count(thresholdMinutes, 'minute')} or more.`;
  return [...rows, ending].join('\n');
}
