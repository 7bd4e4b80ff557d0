import { appendFileSync, closeSync, openSync } from 'node:fs';
import type { Activity, TurnResult } from '../../agents/agent.ts';
import { type Contract, protocols } from '../../agents/protocol.ts';
import { writeWhole } from '../../system/files.ts';
import type { AgentAction, AttemptJob, AttemptReport } from '../job.ts';
import type { Shift } from '../process.ts';
import { runAgent, type Stage } from './turn.ts';

const MOST_LOGGED = 16 << 20;

/** Puts the files of the job's protocol in place, if it has one. */
export async function openContract({ protocol, action }: AttemptJob, prompt: string): Promise<Contract | undefined> {
  if (!protocol || 'argv' in action) return undefined;
  const open = await protocols[protocol.name]?.();
  if (!open) throw new Error(`this version of Slipway has no protocol named ${protocol.name}; upgrade it`);
  return open({ ...protocol.assignment, prompt, instructions: action.instructions });
}

/** Runs an agent as another tool would run its worker. An answer only means that it ended well. */
export async function runWorker(stage: Stage, action: AgentAction, contract: Contract): Promise<TurnResult> {
  const { shift, job } = stage;
  const isCommand = action.agent.type === 'command';
  const prompt = isCommand ? contract.prompt.command : contract.prompt.plain;

  const copy = openSync(contract.log, 'a');
  let logged = 0;
  const log = (activity: Activity) => {
    shift.log(activity);
    if (!('text' in activity) || logged > MOST_LOGGED) return;
    logged += activity.text.length + 1;
    appendFileSync(copy, `${activity.text}\n`);
  };

  const result = await runAgent(
    {
      ...stage,
      shift: { ...shift, log },
      job: { ...job, env: { ...job.env, ...contract.env } },
      // Claude Code and Codex exit by themselves, and report their cost last.
      ending: isCommand ? contract.ending : undefined,
    },
    { ...action, prompt, folders: [...(action.folders ?? []), contract.folder] },
  ).finally(() => closeSync(copy));
  const { verdict } = result;
  const endedBadly = verdict.type === 'died' || (isCommand && verdict.type === 'unusable');
  return endedBadly ? { ...result, verdict: { type: 'failed', reason: verdict.reason } } : result;
}

/** What a worker that ended well has reported. */
export async function readReport(
  shift: Shift,
  { task, protocol }: AttemptJob,
  contract: Contract,
): Promise<AttemptReport> {
  const delivery = await contract.read();
  if (!('products' in delivery)) return { verdict: delivery };
  const { answer, products, ...verdict } = delivery;
  writeWhole(shift.files.answer, shift.mask(answer));
  const files = products.files?.map((file) => ({ ...file, task }));
  const missing = protocol?.required.filter((name) => !files?.some((file) => file.name === name)) ?? [];
  const fault = missing.map((name) => `its manifest lists no product named ${JSON.stringify(name)}`).join('; ');
  return { verdict, products: { ...products, files, fault: fault || undefined } };
}
