import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { AgentFunction } from './agents/function.ts';
import { answer, approve, grant, reject, retry } from './engine/actions/people.ts';
import { resume, stop, takeCharge } from './engine/drive/coordinator.ts';
import type { Envelope } from './engine/edits/envelope.ts';
import type { Edited } from './engine/edits/index.ts';
import { findProject } from './engine/project/home.ts';
import { settingsFor } from './engine/project/settings.ts';
import { POLL, Run } from './engine/run/index.ts';
import { createRun } from './engine/start/create.ts';
import { briefStatusOf, statusOf } from './engine/views/status.ts';
import type { RunStatus } from './engine/views/types.ts';
import { planFromObject, readPlan } from './formats/read.ts';
import type { PlanDocument } from './plan/schema.ts';
import type { Lock } from './system/lock.ts';

export { RefusalError } from './engine/errors.ts';
export type { RunStatus, TaskStatus } from './engine/views/types.ts';
export { PlanError } from './plan/problem.ts';
export type { AgentFunction, PlanDocument };

export interface StartOptions {
  /** The repository or folder to work in, and what a plan's path is relative to. By default the current one. */
  cwd?: string;
  id?: string;
  /** An agent's name, or a function that does every prompt of the run. */
  agent?: string | AgentFunction;
  setup?: string | false;
  check?: string | false;
  jobs?: number;
  inputs?: Record<string, unknown>;
}

interface AnswerOptions {
  /** Who answers. By default the system's user name. */
  by?: string;
  /** The answer is refused unless the task is still in this generation. */
  generation?: number;
}

export interface RunHandle {
  readonly id: string;
  status(): RunStatus;
  /** The status now, and after each change, until the run is no longer `running`. Quick changes may come as one. */
  watch(): AsyncIterable<RunStatus>;
  /** The status once the run is no longer `running`, whichever process drives it. */
  wait(): Promise<RunStatus>;
  /** Drives the run in this process until nothing more can move. A function agent has to be given again. */
  resume(options?: { agent?: AgentFunction }): Promise<RunStatus>;
  /** Resolves once the agents have ended and their work is saved. */
  stop(): Promise<RunStatus>;
  answer(task: string, text: string, options?: AnswerOptions): Promise<void>;
  approve(task: string, options?: AnswerOptions & { note?: string }): Promise<void>;
  reject(task: string, reason?: string, options?: AnswerOptions): Promise<void>;
  retry(task: string): Promise<void>;
  /** Applies an envelope of edit commands, whole or not at all. */
  edit(envelope: Envelope, options?: { dryRun?: boolean }): Promise<Edited>;
  /** Lets the run use this much more. With no amount, each task that waits for a round or a send-back gets one. */
  grant(amounts?: {
    usd?: number;
    tokens?: number;
    calls?: number;
    rounds?: number;
    sendBacks?: number;
    task?: string;
  }): Promise<void>;
}

/** Stores a new run, and drives it in this process. `plan` is the path of a plan file of any format, or a native plan. */
export async function start(plan: string | PlanDocument, options: StartOptions = {}): Promise<RunHandle> {
  const { cwd = process.cwd(), id, agent, setup, check, jobs, inputs } = options;
  const project = await findProject(cwd);
  const isFile = typeof plan === 'string';
  const read = isFile ? await readPlan(resolve(cwd, plan), cwd, undefined, inputs) : await planFromObject(plan, cwd);
  const [agentName, agentFunction] = typeof agent === 'function' ? [undefined, agent] : [agent, undefined];
  const settings = await settingsFor(project, read, { agent: agentName, setup, check, jobs });
  const standIn = agentFunction && ({ type: 'function' } as const);
  const { run, charge } = await createRun(project, { plan: read, isFile, settings, inputs, id, standIn });
  return handleOf(run, agentFunction, charge);
}

/** A stored run: by default the latest of the repository or folder. Opening it starts nothing. */
export async function open(id?: string, options: { cwd?: string } = {}): Promise<RunHandle> {
  return handleOf(Run.open(await findProject(options.cwd ?? process.cwd()), id));
}

function handleOf(run: Run, firstAgent?: AgentFunction, charge?: Lock): RunHandle {
  let agent = firstAgent;
  let driving = charge && resume(run, charge, { agent });
  // A fault of the coordinator is thrown to whoever waits.
  driving?.catch(() => {});

  const changed = async (version: number) => {
    for (run.refresh(); run.version === version && run.isDriven; run.refresh()) await sleep(POLL);
  };
  async function* watch(): AsyncGenerator<RunStatus> {
    for (let status = statusOf(run); status.status === 'running'; status = statusOf(run)) {
      const { version } = run;
      yield status;
      await changed(version);
    }
    await driving;
    yield statusOf(run);
  }
  return {
    id: run.record.id,
    status: () => statusOf(run),
    watch,
    async wait() {
      await driving;
      while (briefStatusOf(run).status === 'running') await changed(run.version);
      return statusOf(run);
    },
    async resume(options) {
      await driving?.catch(() => {});
      agent = options?.agent ?? agent;
      driving = resume(run, await takeCharge(run), { agent });
      await driving;
      return statusOf(run);
    },
    async stop() {
      await stop(run);
      return statusOf(run);
    },
    answer: (task, text, options) => answer(run, task, text, options),
    approve: (task, options) => approve(run, task, options?.note, options),
    reject: (task, reason, options) => reject(run, task, reason, options),
    edit: async (envelope, options) =>
      (await import('./engine/edits/index.ts')).editRun(run, envelope, { dryRun: options?.dryRun }),
    retry: (task) => retry(run, task),
    grant: (amounts = {}) => grant(run, amounts),
  };
}
