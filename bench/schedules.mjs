import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

// What the planner's benchmarks and the corpus tests share: the plans, and the rules that a schedule has to keep.

export const CLI = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
export const JOBS = 8;
export const STARTUP = 45;

const CAPS = { 1: 8, 2: 8, 3: 6, 4: 4, 5: 8 };

/** Interlock task lists, each with the true `seconds` of its tasks and the `reference` schedule of interlock's planner. */
export const plansIn = (folder) =>
  readdirSync(folder)
    .filter((name) => name.endsWith('.json'))
    .map((name) => ({ name, file: join(folder, name), ...JSON.parse(readFileSync(join(folder, name), 'utf8')) }));

/** The forecast of `slipway simulate`, in a repository that has no earlier run. */
export function simulated({ file, seconds }, order) {
  const folder = mkdtempSync(join(tmpdir(), 'slipway-bench-'));
  try {
    const run = (program, ...args) =>
      execFileSync(program, args, { cwd: folder, env: { PATH: process.env.PATH, HOME: folder }, encoding: 'utf8' });
    run('git', 'init', '-qb', 'main');
    writeFileSync(join(folder, 'seconds.json'), JSON.stringify(seconds));
    const flags = `--json --jobs ${JOBS} --startup ${STARTUP} --order ${order} --durations seconds.json`;
    return JSON.parse(run(process.execPath, CLI, 'simulate', file, ...flags.split(' ')));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Every rule that the schedule breaks. It reads only the list and the rows, and none of Slipway's code. */
export function violations({ tasks, seconds }, { schedule, makespan, agents }, order) {
  const found = [];
  const must = (holds, rule) => holds || found.push(rule);
  const rows = new Map(schedule.map((row) => [row.id, row]));
  if (schedule.length !== tasks.length || !tasks.every(({ id }) => rows.has(id))) return ['each task runs once'];
  const isAfter = (later, earlier) => rows.get(later.id).start >= rows.get(earlier.id).end;
  const pathsOf = ({ paths = [] }) => paths.map((path) => path.replace(/^\.\//, ''));
  const placeOf = ({ group, isTestTask }) => (isTestTask ? Infinity : group);

  for (const [index, task] of tasks.entries()) {
    const { id, dependsOn = [] } = task;
    must(rows.get(id).end - rows.get(id).start === seconds[id], `${id} takes its true time`);
    for (const [at, other] of tasks.entries()) {
      if (dependsOn.includes(other.id)) must(isAfter(task, other), `${id} follows ${other.id}, which it needs`);
      if (order === 'sections' && placeOf(other) < placeOf(task))
        must(isAfter(task, other), `${id} follows ${other.id}, of an earlier section`);
      if (at >= index || !pathsOf(task).some((path) => pathsOf(other).includes(path))) continue;
      const mayOvertake = order === 'sections' && placeOf(task) < placeOf(other);
      must(isAfter(task, other) || (mayOvertake && isAfter(other, task)), `${id} follows ${other.id} on their path`);
    }
  }

  const strengthOf = ({ model, tier }) => ({ haiku: 1, sonnet: 2, opus: tier < 5 ? 2 : 3 })[model];
  const lanes = [...new Set(schedule.map(({ agent }) => agent))].map((agent) =>
    tasks.filter(({ id }) => rows.get(id).agent === agent).sort((a, b) => rows.get(a.id).start - rows.get(b.id).start),
  );
  const lives = lanes.map((lane) => [rows.get(lane[0].id).start - STARTUP, rows.get(lane.at(-1).id).end]);
  for (const [index, lane] of lanes.entries()) {
    const [first] = lane;
    const [born] = lives[index];
    const name = `the agent of ${first.id}`;
    must(born >= 0, `${name} starts up`);
    must(lives.filter(([from, to]) => from <= born && born < to).length <= JOBS, `${name} has room`);
    must(lane.length <= CAPS[Math.max(...lane.map(({ tier }) => tier))], `${name} keeps to its cap`);
    for (const [at, task] of lane.entries()) {
      must(at === 0 || isAfter(task, lane[at - 1]), `${name} does one task at a time`);
      must(strengthOf(task) <= strengthOf(first), `${name} is strong enough for ${task.id}`);
    }
  }
  must(agents === lanes.length, 'every agent is counted');
  must(makespan === Math.max(...schedule.map(({ end }) => end)), 'the run ends with its last task');
  return found;
}

export const geometricMean = (ratios) => Math.exp(ratios.reduce((sum, one) => sum + Math.log(one), 0) / ratios.length);
