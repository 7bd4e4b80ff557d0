import { mkdirSync } from 'node:fs';
import type { Writable } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { type Transcript, type TurnResult, UNKNOWN_COST, type Usage, type Verdict } from '../../agents/agent.ts';
import { commandTranscript } from '../../agents/command.ts';
import type { AgentFunction } from '../../agents/function.ts';
import { adapters } from '../../agents/index.ts';
import type { Ending } from '../../agents/protocol.ts';
import { notFound } from '../../agents/verdicts.ts';
import { findProgram } from '../../system/programs.ts';
import { type AgentAction, type AttemptJob, workspaceOf } from '../job.ts';
import type { Ear } from '../notes.ts';
import { runProcess, type Shift, shellLine } from '../process.ts';
import type { Watchdog } from './watchdog.ts';

export interface Stage {
  shift: Shift;
  job: AttemptJob;
  cwd: string;
  halt: AbortController;
  agentFunction?: AgentFunction;
  ending?: Ending;
  ear?: Ear;
  watchdog?: Watchdog;
}

interface FunctionResult extends TurnResult {
  verdict: Extract<Verdict, { type: 'answered' | 'failed' | 'unusable' }>;
}

const unusable = (reason: string): FunctionResult => ({
  verdict: { type: 'unusable', reason },
  usage: { ...UNKNOWN_COST, usd: 0 },
});

export const runCommand = (stage: Stage, argv: string[], stdin?: string): Promise<TurnResult> =>
  drive(stage, commandTranscript('command'), { argv, stdin });

export async function runAgent(stage: Stage, { agent, ...request }: AgentAction): Promise<TurnResult> {
  if (agent.type === 'function') {
    const { job, cwd, halt, shift, agentFunction } = stage;
    const result = await callFunction(agentFunction, {
      task: job.task,
      prompt: request.prompt,
      cwd,
      signal: halt.signal,
    });
    if (result.verdict.type === 'answered' && result.verdict.answer)
      shift.log({ type: 'say', text: result.verdict.answer });
    return result;
  }
  const { folders = [] } = request;
  if (agent.type === 'command') {
    const start = { argv: shellLine(agent.command), stdin: request.prompt, writable: folders };
    return drive(stage, commandTranscript('agent'), start);
  }

  const adapter = adapters[agent.use];
  if (!findProgram(agent.program)) return unusable(notFound(adapter, agent.program));
  // Claude Code would run a prompt that starts with a slash as one of its own commands.
  const prompt = request.prompt.replace(/^\s*\//, 'Task: /');
  const isConfined = stage.job.sandbox !== undefined;
  const turn = { ...request, prompt, cwd: stage.cwd, scratch: stage.shift.files.scratch, isConfined };
  mkdirSync(turn.scratch, { recursive: true });
  const { args, env } = adapter.launch(turn);
  const state = isConfined ? adapter.state() : [];
  for (const path of state) if (path.endsWith('/')) mkdirSync(path, { recursive: true });
  const argv = [agent.program, ...(agent.args ?? []), ...args];
  const start = { argv, stdin: prompt, env, writable: [...folders, ...state] };
  // What the agent asks to run is masked by the time that it is compared with these.
  const result = await drive(stage, adapter.transcript({ ...turn, allow: turn.allow.map(stage.shift.mask) }), start);
  if (result.verdict.type !== 'forgotten' || !turn.conversation) return result;
  stage.shift.log({ type: 'notice', text: `${adapter.title} no longer has the conversation, so a new one starts.` });
  return runAgent(stage, { agent, ...request, conversation: undefined });
}

interface Start {
  argv: string[];
  stdin?: string;
  env?: Record<string, string | undefined>;
  writable?: string[];
}

async function drive(
  { shift, job, cwd, halt, ending, ear, watchdog }: Stage,
  transcript: Transcript,
  { argv, stdin = '', env, writable = [] }: Start,
): Promise<TurnResult> {
  const { dialogue, session } = transcript;
  // A session is asked to halt by its protocol, and its program is ended once it is over.
  const over = session ? new AbortController() : halt;
  const speak = (input: Writable) => {
    if (session) session(input, shift.log, halt.signal).finally(() => over.abort());
    else if (ear && dialogue) ear.begin(dialogue, input, stdin);
    else input.end(stdin);
  };
  const exit = await runProcess(shift, {
    ...{ argv, cwd, ending },
    writable: 'access' in job.action && job.action.access === 'read' ? writable : [workspaceOf(job), ...writable],
    stdin: speak,
    env: { ...env, ...job.env },
    signal: over.signal,
    onStdout(line) {
      watchdog?.feed();
      for (const activity of transcript.read(line)) shift.log(activity);
      ear?.heed();
      if (transcript.hopeless()) halt.abort();
    },
    onStderr(text) {
      watchdog?.feed();
      for (const activity of transcript.readStderr?.(text) ?? [{ type: 'output', text } as const]) shift.log(activity);
    },
  });
  ear?.close();
  // A session reads through streams, and has yet to see what its program printed last.
  if (session) await setImmediate();
  return transcript.end(exit);
}

export async function callFunction(
  agentFunction: AgentFunction | undefined,
  request: Parameters<AgentFunction>[0],
): Promise<FunctionResult> {
  const { signal } = request;
  if (!agentFunction) {
    return unusable(
      'its agent is a function. Go on from the program that started the run: open(), then resume({ agent }).',
    );
  }
  let usage: Usage = UNKNOWN_COST;
  try {
    signal.throwIfAborted();
    // It cannot be killed, so it is waited for: until it returns, it may still write to its worktree.
    const reply = await agentFunction(request);
    const { answer: given, usage: reported } = typeof reply === 'string' ? { answer: reply } : { ...reply };
    const answer = given ?? '';
    usage = reported ?? usage;
    signal.throwIfAborted();
    if (typeof answer !== 'string')
      throw new Error(`the function's answer is of type ${typeof answer}, and has to be a string`);
    return { verdict: { type: 'answered', answer }, usage };
  } catch (error) {
    return { verdict: { type: 'failed', reason: error instanceof Error ? error.message : String(error) }, usage };
  }
}
