import { readJson } from '../../system/files.ts';
import { masked } from '../../system/secrets.ts';
import { jobFiles } from '../../workers/folder.ts';
import type { Job } from '../../workers/job.ts';
import { maskOf } from '../../workers/mask.ts';
import { MOST_INLINE, type Sent } from '../../workers/temporal/wire.ts';
import { callFromAfar } from '../../workers/tools.ts';
import { RefusalError } from '../errors.ts';
import { callerIn, type ToolName, toolsOf } from './caller.ts';
import { callTool } from './definitions.ts';

/** The tools of one attempt. */
export interface Toolbox {
  names: ToolName[];
  call(name: string, input: unknown): Promise<unknown>;
}

/** That of the attempt which this process belongs to, if any. The variable holds its folder. */
export function findToolbox(): Toolbox | undefined {
  const folder = process.env.SLIPWAY_CALLER;
  if (!folder) return undefined;
  const sent = readJson<Sent>(jobFiles(folder).sent);
  if (sent) return { names: sent.tools as ToolName[], call: (name, input) => relayed(folder, name, input) };
  const caller = callerIn(folder);
  return { names: toolsOf(caller.run, caller.node), call: (name, input) => callTool(caller, name, input) };
}

/** On a worker, whose secrets the coordinator does not know. */
async function relayed(folder: string, name: string, given: unknown): Promise<unknown> {
  const input = masked(given ?? {}, maskOf(readJson(jobFiles(folder).job) as Job));
  if (Buffer.byteLength(JSON.stringify(input)) > MOST_INLINE)
    throw new RefusalError('The input is over 1 MB. Put it in a file, and name that.');
  const reply = await callFromAfar(folder, name, input);
  if ('refused' in reply) throw new RefusalError(reply.refused);
  return reply.value;
}
