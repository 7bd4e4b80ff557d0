import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

const GRACE = 2000;
const PATIENCE = 15_000;
/** Among a process's flags. */
const KERNEL_THREAD = 0x200000;
/** Too short for a machine to use up all of its process ids, in milliseconds. */
const INSTANT = 200;
const MOST_LOOKS = 8;

interface Process {
  pid: number;
  parent: number;
  group: number;
  marked: boolean;
  /** The processor time that it has used, in any form. */
  time: string;
}

/**
 * Ends every process that was started with `marker` in its environment or is in `group`, with their descendants, and
 * waits until they are gone. Agents' shells make process groups of their own, and an id alone is no identity.
 * With `notice`, only those that are there now are told, so that they can start others to tidy up.
 */
export async function endProcesses(
  marker: string,
  group?: number,
  notice?: { signal: NodeJS.Signals; grace: number },
): Promise<void> {
  const began = performance.now();
  let doomed = new Set<number>();
  while (performance.now() - began < PATIENCE) {
    const warned = doomed;
    doomed = family(list(marker), (one) => one.marked || one.group === group || warned.has(one.pid));
    if (doomed.size === 0) return;
    for (const pid of doomed) {
      if (performance.now() - began > (notice?.grace ?? GRACE)) signal(pid, 'SIGKILL');
      else if (notice ? warned.size === 0 : !warned.has(pid)) signal(pid, notice?.signal ?? 'SIGTERM');
    }
    await sleep(15);
  }
}

/**
 * Whether a program that was started an instant ago is known to have left nothing. That spares a short one the look at
 * every process, which takes longer than it did: Linux gives out ids in turn, so only those above its own can be its.
 */
export function hasLeftNothing(marker: string, leader: number, startedAt: number): boolean {
  if (process.platform !== 'linux') return false;
  const younger = listFromProc(marker, leader);
  const areInOrder = Number(readProc('sys/kernel/ns_last_pid')) >= leader && performance.now() - startedAt < INSTANT;
  return areInOrder && !younger.some(({ marked, group }) => marked || group === leader);
}

/** Changes whenever a process with this marker starts, ends or computes. */
export const pulseOf = (marker: string): string =>
  list(marker)
    .flatMap(({ pid, marked, time }) => (marked && pid !== process.pid ? `${pid} ${time}` : []))
    .join();

function family(processes: Process[], isFounder: (one: Process) => boolean): Set<number> {
  const others = processes.filter(({ pid }) => pid !== process.pid);
  const members = new Set(others.filter(isFounder).map(({ pid }) => pid));
  for (const member of members) for (const { pid, parent } of others) if (parent === member) members.add(pid);
  return members;
}

const list = (marker: string): Process[] => (process.platform === 'linux' ? listFromProc(marker) : listFromPs(marker));

function readProc(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, 'utf8');
  } catch {
    return ''; // The process has just ended, or it is another user's.
  }
}

/** One that ends during the look may just have started another, and one in mid-exec has no environment. So it looks again. */
function listFromProc(marker: string, above = 0): Process[] {
  const found = new Map<number, Process | undefined>();
  const unclear = new Set<number>();
  for (let look = 1, isSettled = false; !isSettled && look <= MOST_LOOKS; look++) {
    isSettled = true;
    for (const pid of readdirSync('/proc').map(Number)) {
      if (!(pid > above) || (found.has(pid) && !unclear.delete(pid))) continue;
      found.set(pid, undefined);
      const stat = readProc(`${pid}/stat`);
      const [state, parent, group, ...more] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
      if (!state || state === 'Z') isSettled = false;
      else if (!(Number(more[3]) & KERNEL_THREAD)) {
        const environment = readProc(`${pid}/environ`);
        const [marked, time] = [environment.includes(`${marker}=`), more.slice(8, 12).join()];
        found.set(pid, { pid, parent: Number(parent), group: Number(group), marked, time });
        if (environment === '' && 'RD'.includes(state)) unclear.add(pid);
      }
    }
    isSettled &&= unclear.size === 0;
  }
  return [...found.values()].filter((one) => one !== undefined);
}

function listFromPs(marker: string): Process[] {
  const table = execFileSync('/bin/ps', ['-AEww', '-o', 'pid=,ppid=,pgid=,state=,time=,command='], {
    encoding: 'latin1',
    maxBuffer: 256 << 20,
    env: {},
  });
  return table.split('\n').flatMap((row) => {
    const [, pid, parent, group, time = ''] = /^\s*(\d+)\s+(\d+)\s+(\d+)\s+[^Z\s]\S*\s+(\S+)/.exec(row) ?? [];
    return pid
      ? { pid: Number(pid), parent: Number(parent), group: Number(group), marked: row.includes(`${marker}=`), time }
      : [];
  });
}

function signal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch {
    // It ended by itself.
  }
}
