// Preloaded into coordinators and supervisors. It kills its process at the first boundary where none has died yet.
import childProcess from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { basename, join } from 'node:path';

/** A task is started again three times, and no more. */
const MOST_FOR_A_TASK = 3;

const { victims, share, seed, graves, losses } = JSON.parse(process.env.KILLER);
const [, script, verb] = process.argv;
const role = { 'main.js': ['run', 'resume'].includes(verb) && 'coordinator', 'supervisor.js': 'supervisor' }[
  basename(script)
];
const { writeFileSync, renameSync } = fs;
const digest = (text) => createHash('sha256').update(text).digest('hex');

function claim(file, text = '') {
  try {
    return !writeFileSync(file, text, { flag: 'wx' });
  } catch {
    return false;
  }
}

if (victims.includes(role)) {
  const passed = new Map();
  let [folder, job, tasks, isRecovery, owner] = [undefined, undefined, [], false, role];
  // A supervisor enters the folder of each job that it takes.
  const { chdir } = process;
  process.chdir = (path) => {
    folder = path;
    job = JSON.parse(fs.readFileSync(join(folder, 'job.json'), 'utf8'));
    tasks = job.offers?.map(({ id }) => id) ?? [job.task];
    // One that finishes up for another is killed at no further cost to the task.
    isRecovery = fs.existsSync(join(folder, 'begun'));
    owner = isRecovery ? `recovery of ${job.type}` : `${job.type} of ${tasks[0]}`;
    passed.clear();
    chdir(path);
  };
  const canLose = (name, most) =>
    Array.from({ length: most }).some((_, count) => claim(join(losses, `${digest(name)}.${count}`)));

  function boundary(what) {
    passed.set(what, (passed.get(what) ?? 0) + 1);
    const name = `${owner}: ${what}${job ? ` ${passed.get(what)}` : ''}`;
    const grave = join(graves, digest(name));
    const isChosen = Number.parseInt(digest(seed + name).slice(0, 4), 16) < share * 0x10000;
    if (!isChosen || fs.existsSync(grave)) return;
    const isAffordable = isRecovery ? canLose(folder, 2) : tasks.every((task) => canLose(task, MOST_FOR_A_TASK));
    if (isAffordable && claim(grave, name)) process.kill(process.pid, 'SIGKILL');
  }

  /** A supervisor's boundaries are told apart by their count, and a coordinator's by what they concern. */
  const placeOf = (path) => (job ? basename(path).replace(/^[\da-f]{40}/, 'tree') : path.replace(/.*\/runs\//, ''));
  const commandOf = (program, args) =>
    program === 'git'
      ? `git ${args
          .filter((word, index) => word !== '-c' && args[index - 1] !== '-c' && !word.startsWith('-'))
          .slice(0, job ? 1 : 3)
          .join(' ')}`
      : basename(job ? program : args.at(-1));
  const around = (name, act) => {
    boundary(`before ${name}`);
    const result = act();
    boundary(`after ${name}`);
    return result;
  };

  fs.renameSync = (from, to) => around(`writing ${placeOf(to)}`, () => renameSync(from, to));
  for (const name of ['spawn', 'execFile']) {
    const start = childProcess[name];
    childProcess[name] = (program, args, ...more) =>
      around(`starting ${commandOf(program, args)}`, () => start(program, args, ...more));
  }
  syncBuiltinESMExports();

  if (role === 'coordinator') {
    const { Crew } = await import('../../dist/workers/crew.js');
    const { supervise } = Crew.prototype;
    Crew.prototype.supervise = function (...args) {
      return around(`handing over ${placeOf(args[0])}`, () => supervise.apply(this, args));
    };

    const { Journal } = await import('../../dist/store/journal.js');
    for (const name of ['create', 'append']) {
      const commit = Journal.prototype[name];
      Journal.prototype[name] = function (...args) {
        const events = args.find(Array.isArray).map(({ type, id, tip, batch }) => [type, id ?? tip, batch].join(' '));
        return around(`committing ${events}`, () => commit.apply(this, args));
      };
    }
  }
}
