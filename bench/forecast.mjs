// A real run with sleeping agents against its own forecast. Usage: node bench/forecast.mjs PLAN [SPEED-UP]
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { CLI, JOBS, STARTUP } from './schedules.mjs';

const [file, speedUp = 20] = process.argv.slice(2);
if (!file) throw new Error('Name an interlock task list with `seconds`.');
const plan = resolve(file);
const { seconds } = JSON.parse(readFileSync(plan, 'utf8'));

const root = mkdtempSync(join(tmpdir(), 'slipway-bench-'));
const [repo, lanes, times] = ['repo', 'lanes', 'times'].map((name) => join(root, name));
for (const folder of [repo, lanes, times]) mkdirSync(folder);
const durations = Object.entries(seconds).map(([id, time]) => [id, time / speedUp]);
for (const [id, time] of durations) writeFileSync(join(times, id), String(time));
writeFileSync(join(root, 'durations.json'), JSON.stringify(Object.fromEntries(durations)));
writeFileSync(join(root, '.gitconfig'), '[user]\nname = Bench\nemail = bench@example.com\n');

const env = { PATH: process.env.PATH, HOME: root };
const run = (program, ...args) => execFileSync(program, args, { cwd: repo, env, encoding: 'utf8', stdio: 'pipe' });
const slipway = (...args) => JSON.parse(run(process.execPath, CLI, ...args, plan, '--json', '--jobs', String(JOBS)));

// The first task of a lane pays for the start-up.
const agent = `mkdir "$HOME/lanes/$SLIPWAY_LANE" 2>/dev/null && sleep ${STARTUP / speedUp}
sleep "$(cat "$HOME/times/$SLIPWAY_TASK")" && echo done > "$SLIPWAY_TASK.txt"`;

try {
  run('git', 'init', '-qb', 'main');
  run('git', 'commit', '--allow-empty', '-qm', 'Start');
  const forecast = slipway('simulate', '--startup', String(STARTUP / speedUp), '--durations', '../durations.json');
  const began = performance.now();
  const { status } = slipway('run', '--agent-command', agent);
  const took = (performance.now() - began) / 1000;
  console.log(
    `forecast ${forecast.makespan.toFixed(1)} s and ${forecast.agents} agents; ` +
      `${status} in ${took.toFixed(1)} s with ${readdirSync(lanes).length}: ` +
      `${(100 * (took / forecast.makespan - 1)).toFixed(1)}% off`,
  );
} finally {
  rmSync(root, { recursive: true, force: true });
}
