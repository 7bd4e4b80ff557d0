import { setFlagsFromString } from 'node:v8';

const MANY_TASKS = 20_000;

let isChosen = process.execArgv.some((flag) => /^--heap.growing.percent/.test(flag));

/**
 * Where there is room, V8 lets its heap grow to four times what is alive before it collects again. For a plan of this many
 * tasks that would be a gigabyte, so from then on the process collects sooner, unless its user has chosen otherwise.
 */
export function expectTasks(tasks: number): void {
  if (isChosen || tasks < MANY_TASKS) return;
  isChosen = true;
  setFlagsFromString('--heap-growing-percent=30');
}
