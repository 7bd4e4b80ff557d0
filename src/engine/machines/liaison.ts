import type { Work } from '../../core/state.ts';
import { subjectOf } from '../../plan/subject.ts';
import { readFrom } from '../../system/files.ts';
import { jobFiles } from '../../workers/folder.ts';
import { benchIn, type Job } from '../../workers/job.ts';
import type { Liaison } from '../../workers/temporal/coordinator/exchange.ts';
import { withheldBy } from '../outside/precautions.ts';
import type { Run } from '../run/index.ts';
import { callerOf, toolsOf } from '../toolbox/caller.ts';

/** Below a project's folder: the products of an attempt of any run, their list, and the same under a protocol. */
const PRODUCTS = /^\/runs\/[\w.-]+\/tasks\/[\w.-]+\/(\d+\/products(\.json)?|[\w.#-]+\/attempts\/\d+)/;

export function liaisonFor(run: Run, root: string, folder: string, job: Job): Liaison {
  const mentions = (JSON.stringify(job) + readFrom(jobFiles(folder).taken, 0))
    .split(JSON.stringify(root).slice(1, -1))
    .slice(1);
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
