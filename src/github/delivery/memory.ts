import { join } from 'node:path';
import type { Run } from '../../engine/run/index.ts';
import { readJson, writeJson } from '../../system/files.ts';

/** What a run has to remember of its dealings with an epic. It is kept beside the journal, by issue number. */
export interface Memory {
  /** `lost`: it never came to hold the epic. */
  claim?: 'held' | 'lost';
  /** The labels that the run has set, or was about to. `seen` is the one that GitHub last showed by itself. */
  labels: Record<number, { own: string[]; seen?: string }>;
  /** The text that was approved, of the issues whose authors have no write access. */
  approved: Record<number, { title: string; body: string; isByLabel: boolean }>;
  /** The question that stands on the issue, with how many answers its task had when it asked. */
  asked: Record<number, { key: string; task: string; answers: number }>;
}

export const blankMemory = (): Memory => ({ labels: {}, approved: {}, asked: {} });

const fileOf = ({ layout }: Run) => join(layout.folder, 'epic.json');

export const memoryOf = (run: Run): Memory => readJson(fileOf(run)) ?? blankMemory();

export function remember(run: Run, memory: Memory): void {
  if (JSON.stringify(memory) !== JSON.stringify(memoryOf(run))) writeJson(fileOf(run), memory);
}
