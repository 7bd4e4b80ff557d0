import { existsSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import type { TaskTools } from '../../agents/function.ts';
import type { Work } from '../../core/state.ts';
import type { Tool } from '../../plan/plan.ts';
import { type Action, actionOf, type Prompt } from '../../plan/subject.ts';
import { readJson } from '../../system/files.ts';
import { jobFiles } from '../../workers/folder.ts';
import type { AttemptJob } from '../../workers/job.ts';
import { RefusalError } from '../errors.ts';
import { Run } from '../run/index.ts';

export type ToolName = keyof TaskTools;

/** The one attempt that a call acts for. */
export interface Caller {
  run: Run;
  node: Work;
  folder: string;
}

const ENABLES: Record<Tool, ToolName[]> = {
  ask: ['ask'],
  notes: ['note_write', 'note_read'],
  report: ['report'],
  spawn: ['spawn'],
};

/** For agents that are told nothing of them, so they cost nothing until their author reaches for one. */
const USUAL: Tool[] = ['ask', 'notes', 'report'];

export const promptOf = (node: Work) => actionOf(node) as Action & Prompt;

export function toolsOf(run: Run, node: Work): ToolName[] {
  const { agent, protocol, tools } = promptOf(node);
  // A protocol has its own ways to say these things.
  if (protocol !== undefined) return [];
  const enabled = tools ?? (run.agent(agent).agent.type === 'adapter' ? [] : USUAL);
  const names = [...new Set(enabled)].flatMap((tool) => ENABLES[tool]);
  return node.spec.sendBack ? [...names, 'send_back'] : names;
}

export const callerOf = (run: Run, node: Work): Caller => ({
  run,
  node,
  folder: run.layout.attempt(node, node.attempts),
});

/** An attempt's folder says where its run is. */
export function callerIn(folder: string): Caller {
  const job = readJson<AttemptJob>(jobFiles(folder).job);
  const ofRun = resolve(folder, '../../..');
  const run = job && Run.find({ cwd: process.cwd(), folder: dirname(dirname(ofRun)) }, basename(ofRun));
  if (!job || !run)
    throw new RefusalError(
      `SLIPWAY_CALLER names ${folder}, which is no attempt of a run. Pass the variable on as the agent got it.`,
    );
  return { run, node: run.task(job.task) as Work, folder };
}

export function requireLive({ run, node, folder }: Caller): void {
  run.refresh();
  const { acted, report } = jobFiles(folder);
  // With no coordinator alive, only the folder knows that the attempt has ended.
  const isCurrent = run.state.attempting.has(node) && !node.isRecalled && callerOf(run, node).folder === folder;
  const isOver = !isCurrent || existsSync(acted) || existsSync(report);
  if (isOver)
    throw new RefusalError(`This attempt at ${node.spec.id} is over, so its tools no longer work. Stop here.`);
}
