import { join } from 'node:path';
import type { Node, Work } from '../../core/state.ts';
import type { Task } from '../../plan/task.ts';
import { readJson, writeJson } from '../../system/files.ts';
import { masked } from '../../system/secrets.ts';
import { jobFiles } from '../../workers/folder.ts';
import type { AttemptJob, AttemptReport } from '../../workers/job.ts';
import { maskIn, maskOf } from '../../workers/mask.ts';
import { RefusalError } from '../errors.ts';
import type { Run } from '../run/index.ts';
import { type Caller, promptOf } from './caller.ts';

/** What an agent's calls ask of Slipway once its turn has ended. Beside a report, there is at most one of the others. */
export interface Request {
  question?: { ask: string; options?: string[] };
  sendBack?: { to: string; reason: string };
  spawn?: Task[];
  report?: { text: string; result?: unknown };
}

const PENDING = {
  question: 'You have asked a question',
  sendBack: 'You have sent work back',
  spawn: 'You have spawned sub-tasks',
};

const NAME = 'request.json';
/** It is written where a sandbox allows that. Up to format 4, it was in the attempt's folder itself. */
const requestIn = (folder: string) =>
  readJson<Request>(`${jobFiles(folder).scratch}/${NAME}`) ?? readJson<Request>(`${folder}/${NAME}`);

/**
 * What the node's latest attempt has asked for. An agent that was cut short, and goes on with its conversation,
 * remembers its calls and will not repeat them, so they still hold.
 */
export function requestOf({ layout }: Run, node: Node): Request {
  const first = (node.earlier?.attempts ?? 0) + 1;
  for (let attempt = node.attempts; ; attempt--) {
    const folder = layout.attempt(node, attempt);
    const request = requestIn(folder);
    if (!request && attempt <= first) return {};
    const job = readJson<AttemptJob>(jobFiles(folder).job);
    if (request) return masked(request, job ? maskOf(job) : maskIn(undefined, promptOf(node as Work).env));
    const action = job?.action;
    const before = readJson<AttemptReport>(jobFiles(layout.attempt(node, attempt - 1)).report);
    if (!action || !('agent' in action && action.conversation) || before?.verdict.type === 'answered') return {};
  }
}

export function addRequest<Kind extends keyof Request>(caller: Caller, kind: Kind, value: Request[Kind]): void {
  const request = requestOf(caller.run, caller.node);
  for (const [other, what] of Object.entries(PENDING)) {
    const isCompatible = kind === 'report' || (kind === 'spawn' && other === 'spawn');
    if (other in request && !isCompatible) throw new RefusalError(`${what} in this turn. End your turn first.`);
  }
  writeJson(join(jobFiles(caller.folder).scratch, NAME), { ...request, [kind]: value });
}
