import { join } from 'node:path';
import { readJson, writeJson } from '../../system/files.ts';
import type { Run } from '../run/index.ts';
import type { TaskPullRequest } from '../views/types.ts';

/** What the last look at GitHub found, for the views. It can be found out again, so it is kept beside the journal. */
export interface Sighting {
  /** Why the run and GitHub may disagree. */
  problem?: string;
  /** The address of the epic's status comment. */
  comment?: string;
  stalled?: number[];
  /** By branch. */
  pulls?: Record<string, TaskPullRequest>;
}

const fileOf = ({ layout }: Run) => join(layout.folder, 'github.json');

export const sightingOf = (run: Run): Sighting => readJson(fileOf(run)) ?? {};

export function noteSighting(run: Run, news: Sighting): void {
  const before = sightingOf(run);
  const after = { ...before, ...news, pulls: { ...before.pulls, ...news.pulls } };
  if (JSON.stringify(after) !== JSON.stringify(before)) writeJson(fileOf(run), after);
}
