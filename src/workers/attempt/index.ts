import { mkdirSync, statSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { UNKNOWN_COST } from '../../agents/agent.ts';
import type { AgentFunction } from '../../agents/function.ts';
import { adapters } from '../../agents/index.ts';
import { formatDuration } from '../../system/duration.ts';
import { readJson, writeJson, writeWhole } from '../../system/files.ts';
import { masked } from '../../system/secrets.ts';
import { activityReader } from '../activity.ts';
import { type AttemptJob, type AttemptReport, workspaceOf } from '../job.ts';
import { Ear } from '../notes.ts';
import { type Shift, withDeadline } from '../process.ts';
import { takeHandoff } from './handoff.ts';
import { listProducts, prepareProducts } from './products.ts';
import { openContract, readReport, runWorker } from './protocol.ts';
import { runAgent, runCommand, type Stage } from './turn.ts';
import { watchOver } from './watchdog.ts';
import { type Prepared, prepareWorktree, saveWork } from './workspace.ts';

const MOST_DENIALS = 10;
/** A plain folder has no work to save either, so its attempt is one step. */
const NOTHING_TO_PREPARE: Prepared = { conflicts: [], notes: [] };

type Means = Pick<Stage, 'agentFunction' | 'ear'>;

export function runAttempt(shift: Shift, job: AttemptJob, agentFunction?: AgentFunction): Promise<AttemptReport> {
  if ('argv' in job.action) return takeSteps(shift, job, {});
  const ear = new Ear(shift);
  const { agent } = job.action;
  if (agent.type !== 'adapter' || !adapters[agent.use].hearsNotes) ear.close();
  return takeSteps(shift, job, { agentFunction, ear }).finally(() => ear.close());
}

/** Prepare, act, save. Each step leaves a file, from which `recoverAttempt` can go on. */
async function takeSteps(shift: Shift, job: AttemptJob, means: Means): Promise<AttemptReport> {
  const { action, workspace, production, handoff } = job;
  const hasWorktree = !('folder' in workspace);
  if (!hasWorktree) mkdirSync(workspace.folder, { recursive: true });
  const prepared = hasWorktree ? await prepareWorktree(shift, workspace) : NOTHING_TO_PREPARE;
  shift.stop.throwIfAborted();
  if (hasWorktree) writeJson(shift.files.prepared, prepared);
  if (production) prepareProducts(shift.files, production);
  let acted = await act(shift, job, prepared, means);
  if (production && ['answered', 'failed'].includes(acted.verdict.type)) {
    acted.products = await listProducts(shift.files, job.task, production);
  }
  if (handoff && 'agent' in action && acted.verdict.type === 'answered') {
    acted = await takeHandoff({ shift, job, cwd: cwdOf(job), ...means }, action, handoff, acted);
  }
  if (hasWorktree) writeJson(shift.files.acted, acted);
  return save(shift, job, prepared, acted);
}

/** Ends an attempt whose supervisor died, keeping all that it had done. */
export async function recoverAttempt(shift: Shift, job: AttemptJob): Promise<AttemptReport> {
  const prepared = 'folder' in job.workspace ? NOTHING_TO_PREPARE : readJson<Prepared>(shift.files.prepared);
  if (!prepared) return { verdict: KILLED };
  return save(
    shift,
    job,
    prepared,
    readJson<AttemptReport>(shift.files.acted) ?? { verdict: KILLED, ...salvage(shift, job) },
  );
}

export const KILLED = { type: 'died', reason: 'its processes were killed' } as const;

export const timedOut = (timeout: number): AttemptReport['verdict'] => ({
  type: 'failed',
  reason: `it timed out after ${formatDuration(timeout)}`,
  timedOut: true,
});

const cwdOf = (job: AttemptJob): string => resolve(workspaceOf(job), job.subfolder ?? '.');

async function act(shift: Shift, job: AttemptJob, { notes }: Prepared, means: Means): Promise<AttemptReport> {
  const { action, timeout, subfolder = '.' } = job;
  const cwd = cwdOf(job);
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) {
    return {
      verdict: {
        type: 'failed',
        reason: `its folder ${subfolder} does not exist; correct that, or have an earlier task make it`,
      },
    };
  }
  const prompt = 'argv' in action ? '' : [action.prompt, ...notes].join('\n\n');
  const contract = await openContract(job, prompt);
  const denied = new Set<string>();
  let silence: AttemptReport['verdict'] | undefined;
  const { result, expired } = await withDeadline(shift, timeout, async (halt) => {
    const log: Shift['log'] = (activity) => {
      if (activity.type === 'denied') {
        // A sandbox that is killed complains just as one that refuses.
        if (halt.signal.aborted) return;
        denied.add(activity.text.slice(0, 300));
      }
      shift.log(activity);
    };
    const watchdog = watchOver(job, shift.marker, halt);
    const stage = { shift: { ...shift, log }, job, cwd, halt, watchdog, ...means };
    try {
      if ('argv' in action) return await runCommand(stage, action.argv, action.stdin);
      writeFileSync(shift.files.prompt, shift.mask(contract?.brief ?? prompt));
      return await (contract ? runWorker(stage, action, contract) : runAgent(stage, { ...action, prompt }));
    } finally {
      silence = watchdog.end();
    }
  });

  // An answer that came in pieces, or from a function, has not been masked yet.
  const { verdict, ...rest } = { ...result, verdict: masked(result.verdict, shift.mask) };
  const spent = { ...rest, denied: [...denied].slice(0, MOST_DENIALS) };
  if (verdict.type === 'answered') {
    if (contract) return { ...spent, ...(await readReport(shift, job, contract)) };
    if (verdict.answer) writeWhole(shift.files.answer, verdict.answer);
    return { ...spent, verdict: { type: 'answered' } };
  }
  if (expired) return { ...spent, verdict: timedOut(timeout) };
  if (silence) return { ...spent, verdict: silence };
  if (verdict.type === 'failed' && verdict.printed !== undefined && !shift.stop.aborted) {
    writeWhole(shift.files.answer, verdict.printed);
    return { ...spent, verdict: { type: 'failed', reason: verdict.reason, log: verdict.log } };
  }
  if (shift.stop.aborted || verdict.type === 'spent') return { ...spent, verdict: { type: 'interrupted' } };
  return {
    ...spent,
    verdict: verdict.type === 'forgotten' ? { type: 'died', reason: 'the agent lost its conversation' } : verdict,
  };
}

async function save(
  shift: Shift,
  { task, workspace }: AttemptJob,
  prepared: Prepared,
  acted: AttemptReport,
): Promise<AttemptReport> {
  if ('folder' in workspace) return acted;
  try {
    return { ...acted, saved: await saveWork(shift, task, workspace, prepared) };
  } catch (error) {
    if (shift.isDiskFull()) throw error;
    return { ...acted, verdict: { type: 'blocked', reason: (error as Error).message } };
  }
}

/** The conversation and the tokens, as far as the log got. The rest of the cost is not known. */
export function salvage(
  { files }: Pick<Shift, 'files'>,
  { action }: AttemptJob,
): Pick<AttemptReport, 'usage' | 'conversation'> {
  if ('argv' in action) return {};
  const log = activityReader(files.activity)();
  const { id, cwd } = log.findLast((entry) => entry.type === 'conversation') ?? {};
  const { inputTokens = 0, outputTokens = 0 } = log.findLast((entry) => entry.type === 'usage')?.usage ?? {};
  const usage = { inputTokens, outputTokens, usd: null };
  if (id === undefined) return { usage, conversation: action.conversation };
  const earlier = action.conversation?.id === id ? action.conversation : undefined;
  const before = earlier?.counted ?? UNKNOWN_COST;
  const counted = {
    inputTokens: before.inputTokens + inputTokens,
    outputTokens: before.outputTokens + outputTokens,
    usd: before.usd,
  };
  return { usage, conversation: { ...earlier, id, cwd, counted } };
}
