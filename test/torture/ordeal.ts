import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';
import { makeWorld } from '../support/world.ts';

/** `npm run torture` sets it. Otherwise the tests take a seeded slice. */
export const IS_FULL = process.env.TORTURE === 'all';
export const SEED = Number(process.env.TORTURE_SEED ?? 1);
export const TIME_LIMIT = (IS_FULL ? 180 : 10) * 60_000;

const beside = (name) => fileURLToPath(new URL(name, import.meta.url));

/** Who has to repair a conflict, and how far the loser of a race gets, is a matter of timing. */
const BY_CHANCE = /both|quickest/;

/** A world with the plan, its second repository, and the run that it waits for. */
export async function stage() {
  const world = makeWorld({
    'plan.yaml': readFileSync(beside('plan.yaml'), 'utf8'),
    'earlier.yaml': 'tasks: { first: { value: done } }',
  });
  world.sh('git init -qb main ../other && git -C ../other commit -qm Start --allow-empty; mkdir ../tmp');
  Object.assign(world.env, {
    ACTOR: beside('actor.sh'),
    STARTS: join(world.root, 'starts'),
    TMPDIR: join(world.root, 'tmp'),
  });
  await world.slipway('run', 'earlier.yaml');
  return world;
}

/** The processes that this world has started, by the variable that they all inherit. */
export function processesOf({ env }) {
  return readdirSync('/proc').flatMap((pid) => {
    try {
      const isOurs =
        /^\d+$/.test(pid) && readFileSync(`/proc/${pid}/environ`, 'latin1').includes(`STARTS=${env.STARTS}\0`);
      return isOurs ? { pid: Number(pid), command: readFileSync(`/proc/${pid}/cmdline`, 'latin1') } : [];
    } catch {
      return [];
    }
  });
}

/** Takes the run to its end as a user would, however often it is killed. `meddle` gets each coordinator as it starts. */
export async function drive(world, meddle = () => {}) {
  for (let verb = ['run', 'plan.yaml', '--id', 'plan']; ; ) {
    const coordinator = world.start(...verb);
    const [{ code, stdout, stderr }] = await Promise.all([coordinator.ended, meddle(coordinator)]);
    if (code === 0) return outcomeOf(world);
    verb = stderr.includes('There is no run plan') ? ['run', 'plan.yaml', '--id', 'plan'] : ['resume', 'plan'];
    if (code === 3)
      for (const { task } of (await world.slipway('inbox', '--json')).json) await world.slipway('approve', task);
    else if (verb[0] === 'resume') expect(code, stderr + stdout).toBeNull();
  }
}

/** What has to be the same after every run. */
async function outcomeOf(world) {
  const home = world.env.SLIPWAY_HOME;
  const finished = {};
  const files = readdirSync(home, { recursive: true });
  // An attempt with no work to save has only its report.
  const isEnd = (path) =>
    basename(path) === 'acted.json' ||
    (basename(path) === 'report.json' && !files.includes(join(dirname(path), 'acted.json')));
  for (const file of files.filter(isEnd)) {
    const { verdict = {} } = JSON.parse(readFileSync(join(home, file), 'utf8'));
    const { task } = JSON.parse(readFileSync(join(home, dirname(file), 'job.json'), 'utf8'));
    if (['answered', 'failed'].includes(verdict.type) && !BY_CHANCE.test(task))
      finished[task] = (finished[task] ?? 0) + 1;
  }
  const starts = world.read('../starts').trim().split('\n');
  return {
    status: (await world.slipway('status', 'plan', '--json')).json.status,
    trees: [world.git('ls-tree', '-r', 'slipway/plan'), world.git('-C', '../other', 'ls-tree', '-r', 'work')],
    finished,
    startedTwice: starts.filter((start, index) => starts.indexOf(start) !== index),
    processes: processesOf(world),
    worktrees: ['.', '../other'].map((path) => world.git('-C', path, 'worktree', 'list').split('\n').length),
    fsck: world.sh('git fsck --strict --no-dangling 2>&1; git -C ../other fsck --strict --no-dangling 2>&1'),
    checkout: world.git('status', '--porcelain'),
  };
}

export async function unbroken() {
  const outcome = await drive(await stage());
  expect(outcome).toMatchObject({
    status: 'done',
    startedTwice: [],
    processes: [],
    worktrees: [1, 1],
    fsck: '',
    checkout: '',
  });
  expect(outcome.finished).toMatchObject({ broken: 2, draft: 2, boss: 2, 'rounds/2/step': 1 });
  return outcome;
}

/** Has the world's processes die at their boundaries. `graves` gets a file for each, and can serve many worlds. */
export function arm(world, victims, share, graves) {
  const losses = join(world.root, 'losses');
  for (const folder of [graves, losses]) if (!existsSync(folder)) mkdirSync(folder);
  world.env.KILLER = JSON.stringify({ victims, share, seed: SEED, graves, losses });
  world.env.NODE_OPTIONS = `--import=${new URL('killer.mjs', import.meta.url)}`;
}
