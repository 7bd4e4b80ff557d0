import { ROOT } from '../../core/graph.ts';
import type { Node } from '../../core/state.ts';
import { masked } from '../../system/secrets.ts';
import { maskIn } from '../../workers/mask.ts';
import type { Run } from '../run/index.ts';
import { statusOf } from '../views/status.ts';
import { Chronicle } from './chronicle.ts';
import { changesOf, dossierOf, linesReader } from './dossier.ts';
import { boardOf } from './index.ts';
import type { Report } from './types.ts';

const MOST_TASKS = 300;
const MOST_CHARACTERS = 30_000_000;

/** A run with the details of as many tasks as fit, those that are not done first. Unlike logs, diffs are not masked yet. */
export async function reportOf(live: Run): Promise<Report> {
  const status = statusOf(live);
  const run = status.status === 'running' ? live.asOf(live.version) : live;
  const chronicle = new Chronicle(run);
  const report: Report = { board: boardOf(chronicle), diff: await changesOf(run, []), tasks: [] };
  const rank = (node: Node) => (node.startedAt === undefined ? 2 : Number(node.status === 'done'));
  const nodes = [...run.state.nodes.values()].filter(({ spec }) => spec.id !== ROOT).sort((a, b) => rank(a) - rank(b));
  let room = MOST_CHARACTERS;
  for (const node of nodes.slice(0, MOST_TASKS)) {
    const task = {
      dossier: await dossierOf(chronicle, node, status),
      log: linesReader(run, node)(),
      diff: await changesOf(run, [node]),
    };
    room -= JSON.stringify(task).length;
    if (room < 0) break;
    report.tasks.push(task);
  }
  return masked(report, maskIn(run.record.landing));
}
