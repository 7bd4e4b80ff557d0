import { isAbsolute, sep } from 'node:path';
import type { Work } from '../../core/state.ts';
import { subjectOf } from '../../plan/subject.ts';
import { readFrom } from '../../system/files.ts';
import { jobFiles } from '../../workers/folder.ts';
import type { Job } from '../../workers/job.ts';
import { benchIn, isFunction } from '../../workers/job.ts';
import type { Liaison } from '../../workers/temporal/coordinator/exchange.ts';
import { withheldBy } from '../outside/precautions.ts';
import type { Run } from '../run/index.ts';
import { callerOf, toolsOf } from '../toolbox/caller.ts';

/** Below a project's folder: the products of an attempt of any run, their list, and the same under a protocol. */
const PRODUCTS = /^\/runs\/[\w.-]+\/tasks\/[\w.-]+\/(\d+\/products(\.json)?|[\w.#-]+\/attempts\/\d+)/;

/** Not if it needs what only this machine has: a function, the user's folder, another repository, or the run's own folders. */
export function canTravel({ layout, record }: Run, job: Job): boolean {
  const bench = benchIn(job);
  if (bench && !bench.path.startsWith(layout.worktrees + sep)) return false;
  if (job.type === 'batch') return record.temporal?.remote !== undefined;
  const { workspace, action, env, subfolder = '' } = job;
  if (isFunction(job) || isAbsolute(subfolder)) return false;
  if ('folder' in workspace && !workspace.folder.startsWith(layout.temp + sep)) return false;
  const text = JSON.stringify([action, env]);
  return ![layout.shared, layout.data].some((folder) => text.includes(inJson(folder)));
}

const inJson = (text: string) => JSON.stringify(text).slice(1, -1);

export function liaisonFor(run: Run, root: string, folder: string, job: Job): Liaison {
  const mentions = (JSON.stringify(job) + readFrom(jobFiles(folder).taken, 0)).split(inJson(root)).slice(1);
  const node = job.type === 'attempt' && 'agent' in job.action ? (run.task(job.task) as Work) : undefined;
  const entries = (node && benchIn(job) && subjectOf(node.spec).judges?.entries) || [];
  return {
    brings: mentions.flatMap((rest) => PRODUCTS.exec(rest)?.[0] ?? []).map((path) => root + path),
    commits: entries.flatMap((id) => run.state.tips.get(id)?.head ?? []),
    withheld: withheldBy(run),
    tools: node ? toolsOf(run, node) : [],
    async call(name, input) {
      const { callTool } = await import('../toolbox/definitions.ts');
      return callTool({ ...callerOf(run, node as Work), folder }, name, input).then(
        (value) => ({ value }),
        (error: Error) => ({ refused: error.message }),
      );
    },
  };
}
