import { inFlightOf, type Ledger } from '../../formats/mandrel/ledger.ts';
import { git, type Place } from '../../git/git.ts';
import type { Issues } from '../api/issues.ts';
import { stageOfIssue } from './story.ts';

const MINUTE = 60_000;

/** mandrel's report. A story whose events have no time has no `lastEventAt` and no `idleMinutes`. */
export interface Stalls {
  kind: 'wave-stall';
  epicId: number;
  thresholdMinutes: number;
  checkedAt: string;
  stalled: { storyId: number; lastEventAt: string | null; idleMinutes: number | null }[];
  inFlight: number[];
}

/** A caller that crashed never wrote a story's end, so GitHub has the last word. */
export async function stillInFlight(issues: Issues, repo: string, ledger: Ledger): Promise<number[]> {
  const started = inFlightOf(ledger);
  const found = await Promise.all(started.map((number) => issues.get({ repo, number })));
  return started.filter((_, index) => found[index] && stageOfIssue(found[index]) !== 'done');
}

/** The stories in flight that have had neither an event nor a commit on `story-ID` for that long. */
export async function findStalls(
  { epicId, thresholdMinutes, inFlight }: Pick<Stalls, 'epicId' | 'thresholdMinutes' | 'inFlight'>,
  ledger: Ledger,
  checkout: Place | undefined,
): Promise<Stalls> {
  const now = Date.now();
  const commits = checkout ? await latestCommits(checkout) : new Map<string, number>();
  const isRecent = (time: number | undefined) => time !== undefined && now - time < thresholdMinutes * MINUTE;
  const stalled = inFlight.flatMap((storyId) => {
    const lastEventAt = ledger.get(storyId)?.lastEventAt ?? null;
    const time = lastEventAt === null ? undefined : Date.parse(lastEventAt);
    if (isRecent(time) || isRecent(commits.get(`story-${storyId}`))) return [];
    return { storyId, lastEventAt, idleMinutes: time === undefined ? null : Math.floor((now - time) / MINUTE) };
  });
  return { kind: 'wave-stall', epicId, thresholdMinutes, checkedAt: new Date(now).toISOString(), stalled, inFlight };
}

async function latestCommits(checkout: Place): Promise<Map<string, number>> {
  const format = '--format=%(refname:lstrip=2) %(committerdate:unix)';
  const lines = (await git(checkout, ['for-each-ref', format, 'refs/heads/story-*'])).split('\n');
  return new Map(lines.map((line) => line.split(' ')).map(([branch = '', time]) => [branch, Number(time) * 1000]));
}
