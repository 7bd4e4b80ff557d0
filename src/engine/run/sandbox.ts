import { homedir } from 'node:os';
import { join, resolve, sep } from 'node:path';
import type { Settings } from '../../plan/plan.ts';
import { sandboxObstacle } from '../../system/sandbox.ts';
import type { Agent, Sandbox } from '../../workers/job.ts';
import { RefusalError } from '../errors.ts';
import type { Project } from '../project/home.ts';
import { fullPath } from '../project/settings.ts';
import type { Run } from './index.ts';
import type { RunRecord } from './record.ts';

/** The variables that move the usual caches, with their places in the home folder. */
const CACHES = { XDG_CACHE_HOME: '.cache', npm_config_cache: '.npm' };

/** What a new run's record keeps of its sandbox. */
export async function sandboxFor(
  project: Project,
  { sandbox, writable = [] }: Settings,
  standIn?: Agent,
): Promise<RunRecord['sandbox']> {
  if (!sandbox) return undefined;
  if (standIn?.type === 'function')
    throw new RefusalError(
      'A function runs in your own process, so `sandbox` cannot confine it. Leave that out, or use an agent program.',
    );
  await requireSandbox();
  return { writable: writable.map((path) => fullPath(project, path)) };
}

export async function requireSandbox(): Promise<void> {
  const obstacle = await sandboxObstacle();
  if (obstacle)
    throw new RefusalError(
      `The run asks for a sandbox, and cannot have one. ${obstacle}\nMend that, or start a run without \`sandbox\`.`,
    );
}

export function sandboxOf({ record, layout }: Run): Sandbox | undefined {
  if (!record.sandbox) return undefined;
  const { writable } = record.sandbox;
  const isWritable = (path: string) => writable.some((folder) => (path + sep).startsWith(folder + sep));
  const moved = Object.entries(CACHES).filter(
    ([name, usual]) => !isWritable(resolve(homedir(), process.env[name] || usual)),
  );
  return {
    folders: [layout.shared, layout.data, layout.notes, layout.caches],
    writable,
    env: Object.fromEntries(moved.map(([name, usual]) => [name, join(layout.caches, usual)])),
  };
}
