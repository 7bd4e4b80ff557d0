import { spawn } from 'node:child_process';
import { statSync } from 'node:fs';
import type { Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Activity, Exit } from '../agents/agent.ts';
import type { Ending } from '../agents/protocol.ts';
import { inheritedEnvironment } from '../git/git.ts';
import { countdown } from '../system/countdown.ts';
import { endProcesses, hasLeftNothing } from '../system/processes.ts';
import { confined } from '../system/sandbox.ts';
import type { Mask } from '../system/secrets.ts';
import type { Berth } from './berth.ts';
import type { JobFiles } from './folder.ts';

/** What all steps of one job share. */
export interface Shift {
  files: JobFiles;
  marker: string;
  /** Aborted when the job is asked to stop. */
  stop: AbortSignal;
  /** Looks now whether it has to stop. */
  heed(): void;
  isDiskFull(): boolean;
  /** Absent from a recovery, which starts nothing. */
  berth?: Berth;
  mask: Mask;
  log(activity: Activity): void;
}

interface Launch {
  argv: string[];
  cwd: string;
  env?: Record<string, string | undefined>;
  /** Writes its input, and ends it. */
  stdin?: (input: Writable) => void;
  signal: AbortSignal;
  ending?: Ending;
  /** What it may write in a sandbox, besides the job's own. */
  writable?: string[];
  onStdout(line: string): void;
  onStderr(line: string): void;
}

/** How long a program has to wind up after SIGTERM. */
const GRACE = 5000;
/** How long a last file has to stay as it is. */
const SETTLING = 1000;
const LONGEST_LINE = 32 << 20;
const STDERR_KEPT = 4000;
const CUT_SHORT = { code: null, signal: 'SIGTERM' };

export const shellLine = (line: string): string[] => ['/bin/sh', '-c', line];

/** Runs a program to its end. When it returns, no process that the program started is left. */
export async function runProcess({ marker, berth, mask, heed }: Shift, launch: Launch): Promise<Exit> {
  const { argv, cwd, signal, ending, writable = [] } = launch;
  if (signal.aborted) return { ...CUT_SHORT, stderr: '' };
  const [program = '', ...args] = berth?.writable ? confined(argv, [...berth.writable, ...writable]) : argv;
  const env = { ...inheritedEnvironment(), PWD: cwd, ...berth?.env, ...launch.env, [marker]: '1' };
  const startedAt = performance.now();
  const child = spawn(program, args, { cwd, env, detached: true });
  let stderr = '';
  const drained = Promise.all([
    eachLine(child.stdout, (line) => launch.onStdout(mask(line))),
    eachLine(child.stderr, (printed) => {
      const line = mask(printed);
      stderr = `${stderr}${line.slice(-STDERR_KEPT)}\n`.slice(-STDERR_KEPT);
      launch.onStderr(line);
    }),
  ]);
  // A program need not read its input.
  child.stdin.on('error', () => {});
  if (launch.stdin) launch.stdin(child.stdin);
  else child.stdin.end();

  let force: NodeJS.Timeout | undefined;
  let sweep: Promise<void> | undefined;
  const terminate = () => {
    if (ending) {
      sweep ??= endProcesses(marker, child.pid, { signal: ending.signal, grace: GRACE });
      return;
    }
    // To the process alone: an agent then ends its own commands, and saves its conversation.
    child.kill('SIGTERM');
    force = setTimeout(() => child.kill('SIGKILL'), GRACE);
  };
  signal.addEventListener('abort', terminate);
  let hasFinished = false;
  const watch =
    ending &&
    watchUntilSettled(ending.lastFile, () => {
      hasFinished ||= !signal.aborted;
      terminate();
    });
  const exit = await new Promise<Omit<Exit, 'stderr'>>((resolve) => {
    // One that exits 0 when told to end has still not finished its work.
    child.once('exit', (code, name) => resolve(code === 0 && signal.aborted ? CUT_SHORT : { code, signal: name }));
    child.once('error', (error: NodeJS.ErrnoException) => {
      stderr = error.code === 'ENOENT' ? `${program}: not found` : error.message;
      resolve({ code: 127, signal: null });
    });
  });
  signal.removeEventListener('abort', terminate);
  clearTimeout(force);
  clearInterval(watch);
  // What has failed on a full disk is not to blame.
  heed();

  await sweep;
  if (child.pid && !hasLeftNothing(marker, child.pid, startedAt)) await endProcesses(marker, child.pid);
  // A process that hid from the sweep may still hold the pipes.
  await Promise.race([drained, sleep(GRACE, undefined, { ref: false })]);
  for (const pipe of [child.stdout, child.stderr]) pipe.destroy();
  return hasFinished ? { code: 0, signal: null, stderr } : { ...exit, stderr };
}

function watchUntilSettled(file: string, settled: () => void): NodeJS.Timeout {
  let before: string | undefined;
  return setInterval(() => {
    const stats = statSync(file, { throwIfNoEntry: false });
    const now = stats && `${stats.size} ${stats.mtimeMs}`;
    if (now !== undefined && now === before) settled();
    before = now;
  }, SETTLING);
}

/** Unlike `readline`, it bounds a line, so that output without line ends cannot fill the memory. */
function eachLine(stream: Readable, take: (line: string) => void): Promise<void> {
  let unfinished = '';
  stream.setEncoding('utf8').on('data', (chunk: string) => {
    const [first, ...rest] = chunk.split('\n');
    const lines = [unfinished + first, ...rest];
    unfinished = (lines.at(-1)?.length ?? 0) < LONGEST_LINE ? (lines.pop() ?? '') : '';
    for (const line of lines) take(line);
  });
  return new Promise((resolve) => {
    stream.once('close', () => {
      if (unfinished) take(unfinished);
      resolve();
    });
  });
}

/** Aborts when the job is stopped, or when `limit` has passed; `expired` tells which. */
export async function withDeadline<T>(
  { stop }: Pick<Shift, 'stop'>,
  limit: number,
  action: (halt: AbortController) => Promise<T>,
) {
  const halt = new AbortController();
  const abort = () => halt.abort();
  let expired = false;
  const timer = countdown(limit, () => {
    expired = !halt.signal.aborted;
    abort();
  });
  stop.addEventListener('abort', abort);
  if (stop.aborted) abort();
  try {
    const result = await action(halt);
    return { result, expired };
  } finally {
    timer.cancel();
    stop.removeEventListener('abort', abort);
  }
}
