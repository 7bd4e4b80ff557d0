import { statSync } from 'node:fs';
import { lineage } from '../../core/state.ts';
import type { Run } from '../../engine/run/index.ts';
import type { Ledger } from '../../formats/mandrel/ledger.ts';
import { findStalls } from '../epic/idle.ts';
import type { Epic } from '../epic/index.ts';

/** The stories whose agent has been silent for that long, and those of others with no sign of life. */
export async function stalledIn(run: Run, epic: Epic, ledger: Ledger, minutes: number): Promise<number[]> {
  const isOld = (time: number) => Date.now() - time >= minutes * 60_000;
  const silent = [...run.state.attempting].flatMap((node) => {
    const last = statSync(run.activityOf(node), { throwIfNoEntry: false })?.mtimeMs;
    return isOld(last ?? node.attemptAt ?? 0) ? lineage(node).map(({ spec }) => spec.id) : [];
  });
  const isOthers = ({ stage, number }: Epic['stories'][number]) =>
    stage === 'executing' || (stage === 'ready' && ledger.get(number)?.isInFlight);
  const inFlight = epic.stories.flatMap((story) =>
    isOthers(story) && isOld(Date.parse(story.issue.updatedAt)) ? story.number : [],
  );
  const place = inFlight.length > 0 ? run.landing.repository : undefined;
  const { stalled } = await findStalls({ epicId: epic.number, thresholdMinutes: minutes, inFlight }, ledger, place);
  return epic.stories
    .map(({ number }) => number)
    .filter((number) => silent.includes(String(number)) || stalled.some(({ storyId }) => storyId === number));
}
