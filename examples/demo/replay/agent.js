// A command agent that calls no model: it replays a task's prepared edits. Usage: node agent.js [PAUSE_MS]
import { execSync, spawnSync } from 'node:child_process';
import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { recordings } from './recordings.js';

// With merge.conflictStyle set to diff3, git also puts the common ancestor's lines before the middle marker.
const MARKERS = /^(?:<{7} .*|>{7} .*|(?:\|{7} [\s\S]*?^)?={7})\n/gm;

const pause = Number(process.argv[2] ?? 0);
const conflicted = spawnSync('git', ['grep', '-lz', '^<<<<<<< '], { encoding: 'utf8' })
  .stdout.split('\0')
  .filter(Boolean);
const { steps, answer } = conflicted.length > 0 ? repairOf(conflicted) : recordings[process.env.SLIPWAY_TASK];

for (const { write, append, run } of steps) {
  if (write) {
    await announce(`Write ${write.path}`);
    mkdirSync(dirname(write.path), { recursive: true });
    writeFileSync(write.path, write.content);
  } else if (append) {
    await announce(`Edit ${append.path}`);
    // An attempt that was interrupted may have added it already.
    const isThere = existsSync(append.path) && readFileSync(append.path, 'utf8').includes(append.line);
    if (!isThere) appendFileSync(append.path, `${append.line}\n`);
  } else {
    await announce(`$ ${run}`);
    execSync(run);
  }
}
console.log(answer);

/** Only stdout is the answer. Slipway shows stderr as activity. */
function announce(text) {
  console.error(`(replayed) ${text}`);
  return sleep(pause);
}

/** Keeps both sides of each conflict, as the worktree has them. */
function repairOf(paths) {
  const edits = paths.map((path) => ({ write: { path, content: readFileSync(path, 'utf8').replace(MARKERS, '') } }));
  return {
    steps: [...edits, { run: 'node --test' }],
    answer: `OUTCOME: changed - kept both sides of the conflict in ${paths.join(', ')}`,
  };
}
