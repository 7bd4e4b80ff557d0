import { join } from 'node:path';
import { readJson, writeJson } from '../../system/files.ts';
import { isCredential } from '../../workers/temporal/wire.ts';
import type { Run } from '../run/index.ts';
import type { RunRecord } from '../run/record.ts';
import type { PullRequestStatus, RunStatus } from '../views/types.ts';

/** All that Slipway or `gh` takes a token from. */
const TOKEN_VARIABLES = ['GITHUB_TOKEN', 'GH_TOKEN', 'GITHUB_ENTERPRISE_TOKEN', 'GH_ENTERPRISE_TOKEN'];

export const usesGitHub = ({ pullRequest, taskPullRequests, epic }: RunRecord): boolean =>
  Boolean(pullRequest ?? taskPullRequests ?? epic);

/** The variables that no task inherits, on any machine. */
export const withheldBy = ({ record }: Run): string[] => (usesGitHub(record) ? TOKEN_VARIABLES : []);

/** What the programs that a run starts inherit. */
export function environmentOf(run: Run): NodeJS.ProcessEnv {
  const isWithheld = (name: string) => withheldBy(run).includes(name) || (run.record.temporal && isCredential(name));
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !isWithheld(name)));
}

/** GitHub reads commit messages too: a mention there notifies, and "fixes #12" closes that issue. */
export const defused = (text: string): string =>
  text.replace(/(?<![a-z\d])@(?=\w)|(?:#|\bGH-|\/(?:issues|pull)\/)(?=\d)/gi, '$& ');

/** What GitHub last took. It can be found out again, so it is kept beside the journal. */
interface Noted extends Omit<PullRequestStatus, 'upToDate'> {
  shows?: Standing;
}
type Standing = Pick<RunStatus, 'status' | 'tip'>;

const fileOf = (run: Run) => join(run.layout.folder, 'pull-request.json');
const notedOf = (run: Run): Noted => readJson(fileOf(run)) ?? { number: null, url: null };

export function pullRequestOf(run: Run, now: Standing): PullRequestStatus | undefined {
  if (!run.record.pullRequest) return undefined;
  const { shows, ...noted } = notedOf(run);
  return { ...noted, upToDate: shows?.status === now.status && shows.tip === now.tip };
}

export const notePublished = (run: Run, pull: Omit<Noted, 'shows'>, { status, tip }: Standing): void =>
  writeJson(fileOf(run), { ...pull, shows: { status, tip } } satisfies Noted);

export function noteUnpublished(run: Run, problem: string): void {
  const { number, url } = notedOf(run);
  writeJson(fileOf(run), { number, url, problem } satisfies Noted);
}
