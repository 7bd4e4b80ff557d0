import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readJson, writeJson } from '../../system/files.ts';
import type { Run } from '../run/index.ts';
import type { PullRequestStatus, RunStatus, TaskPullRequest } from '../views/types.ts';

// What a run knows of GitHub. The core needs none of it, so it is kept beside the journal.

export const usesGitHub = (run: Run): boolean =>
  Boolean(run.record.taskPullRequests ?? run.record.epic) || hasPullRequest(run);

/** What the last look at GitHub found, for the views. */
export interface Sighting {
  /** Why the run and GitHub may disagree. */
  problem?: string;
  /** The address of the epic's status comment. */
  comment?: string;
  stalled?: number[];
  /** By branch. */
  pulls?: Record<string, TaskPullRequest>;
}

const sightingFile = ({ layout }: Run) => join(layout.folder, 'github.json');

export const sightingOf = (run: Run): Sighting => readJson(sightingFile(run)) ?? {};

export function noteSighting(run: Run, news: Sighting): void {
  const before = sightingOf(run);
  const after = { ...before, ...news, pulls: { ...before.pulls, ...news.pulls } };
  if (JSON.stringify(after) !== JSON.stringify(before)) writeJson(sightingFile(run), after);
}

/** The run's own pull request, as GitHub last took it. */
interface Noted extends Omit<PullRequestStatus, 'upToDate'> {
  shows?: Standing;
}
type Standing = Pick<RunStatus, 'status' | 'tip'>;

const pullRequestFile = (run: Run) => join(run.layout.folder, 'pull-request.json');
const notedOf = (run: Run): Noted => readJson(pullRequestFile(run)) ?? { number: null, url: null };

/** Whether one was asked for, at the start or since. */
export const hasPullRequest = (run: Run): boolean =>
  Boolean(run.record.pullRequest) || existsSync(pullRequestFile(run));

export const noteWanted = (run: Run): void => writeJson(pullRequestFile(run), notedOf(run));

export function pullRequestOf(run: Run, now: Standing): PullRequestStatus | undefined {
  if (!hasPullRequest(run)) return undefined;
  const { shows, ...noted } = notedOf(run);
  return { ...noted, upToDate: shows?.status === now.status && shows.tip === now.tip };
}

export const notePublished = (run: Run, pull: Omit<Noted, 'shows'>, { status, tip }: Standing): void =>
  writeJson(pullRequestFile(run), { ...pull, shows: { status, tip } } satisfies Noted);

export function noteUnpublished(run: Run, problem: string): void {
  const { number, url } = notedOf(run);
  writeJson(pullRequestFile(run), { number, url, problem } satisfies Noted);
}
