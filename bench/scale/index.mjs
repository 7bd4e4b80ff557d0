// The engine's own cost, beside LangGraph, make, git and bare commits. Usage: npm run bench [-- PART…]
import { execFile, execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { startMachines, TEMPORAL } from '../../test/support/machines.mjs';
import { linkTools } from '../../test/support/tools.mjs';
import { CLI } from '../schedules.mjs';

const TRIAL = fileURLToPath(new URL('trial.mjs', import.meta.url));
const FLOOR = fileURLToPath(new URL('floor.mjs', import.meta.url));
const LARGE = Number(process.env.LARGE ?? 100_000);
/** How long an agent on a worker takes, in seconds. */
const SLEEP = 15;

const root = mkdtempSync(join(tmpdir(), 'slipway-bench-'));
const bin = join(root, 'bin');
mkdirSync(bin);
linkTools(bin, ['git', 'sh', 'make', 'true', 'sleep', 'sync']);

/** A new folder with these files, and a home of its own. */
function newPlace(files = {}) {
  const home = mkdtempSync(join(root, 'home-'));
  const cwd = join(home, 'project');
  mkdirSync(cwd);
  writeFileSync(join(home, '.gitconfig'), '[user]\nname = Bench\nemail = bench@example.com\n');
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), text);
  }
  const run = (program, ...args) =>
    execFileSync(program, args, { cwd, env: { PATH: bin, HOME: home }, stdio: 'pipe', maxBuffer: Infinity });
  return {
    run,
    /** Leaves this process free to pass on what workers and their server say. */
    async timeAside(program, ...args) {
      const began = performance.now();
      await promisify(execFile)(program, args, { cwd, env: { PATH: bin, HOME: home } });
      return performance.now() - began;
    },
    trial: (...args) => JSON.parse(run('node', TRIAL, JSON.stringify(args))),
    time(...command) {
      const began = performance.now();
      run(...command);
      return performance.now() - began;
    },
    committed() {
      run('sh', '-c', 'git init -qb main && git add . && git commit -qm Start --allow-empty');
      return this;
    },
  };
}

const median = (times, measure) => Array.from({ length: times }, measure).sort((a, b) => a - b)[times >> 1];
const timeOf = (...trial) => median(3, () => newPlace().trial(...trial).time);
const bareNode = () => median(9, () => newPlace().time('node', '-e', ''));
const numbered = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const figure = (value) => Number(value.toPrecision(3)).toLocaleString('en');

function report(what, value, most, unit = '') {
  console.log(`${value <= most ? 'met   ' : 'missed'}  ${what}: ${figure(value)}${unit} (at most ${most})`);
}
const compare = (what, ours, other, theirs, most) =>
  report(`${what}, ${figure(ours)} ms, over ${other}, ${figure(theirs)} ms`, ours / theirs, most);

const parts = {
  agents() {
    const chain = timeOf('agents', 'chain', 1000);
    compare('A chain of 1,000', chain, 'bare commits', timeOf('commits', 1000), 2.5);
    compare('A chain of 1,000', chain, 'LangGraph', timeOf('langgraph', 'chain', 1000), 1);
    compare('1,000 in layers', timeOf('agents', 'layers', 1000), 'LangGraph', timeOf('langgraph', 'layers', 1000), 0.1);
    for (const shape of ['chain', 'layers']) {
      const time = median(3, () => newPlace().trial('agents', shape, 1000).starting);
      console.log(`floor   Only reading, checking and storing the plan of ${shape}, ${figure(time)} ms`);
    }
  },

  large() {
    for (const shape of ['chain', 'layers', 'for-each']) {
      const place = newPlace();
      const [large, tenth, small] = [
        place.trial('agents', shape, LARGE),
        ...[LARGE / 10, 1000].map((size) => newPlace().trial('agents', shape, size)),
      ];
      const name = `${figure(LARGE)} as ${shape}`;
      compare(`${name}: a task`, large.time / LARGE, 'one of a tenth as many', tenth.time / (LARGE / 10), 1.3);
      const replays = numbered(3, () => place.trial('replay'));
      const replay = replays.sort((a, b) => a.time - b.time)[1];
      report(`${name}: memory`, large.memory, 600, ' MB');
      report(`${name}: memory to replay it`, replay.memory, 600, ' MB');
      compare(`${name}: status`, place.time('node', CLI, 'status', '--summary'), 'bare Node', bareNode(), 10);
      compare(`${name}: replay`, replay.time, 'the run', large.time, 0.1);
      for (const [op, time] of Object.entries(large.edits))
        compare(`${name}: ${op}`, time, 'one among 1,000', small.edits[op], 3);
      console.log(`        ${name}: the first edit, which loads the plan, ${figure(large.first)} ms`);
    }
  },

  commands() {
    const ids = numbered(2000, (index) => `t${index}`);
    const tasks = Object.fromEntries(ids.map((id) => [id, { run: 'true' }]));
    const place = newPlace({
      'plan.json': JSON.stringify({ workspace: 'here', jobs: 2, tasks }),
      Makefile: `all: ${ids.join(' ')}\n${ids.join(' ')}:\n\t@true\n`,
    });
    const make = median(3, () => place.time('make', '-j2'));
    compare('2,000 commands', place.time('node', CLI, 'run', 'plan.json'), 'make', make, 6);
    const reading = median(3, () => place.time('node', CLI, 'validate', 'plan.json'));
    console.log(
      `floor   Only starting and reading the plan, ${figure(reading)} ms, over make: ${figure(reading / make)}`,
    );
    const floors = {
      shell: 'Only their shells',
      contained: 'Contained and committed',
      outliving: 'With a report each',
    };
    for (const [level, what] of Object.entries(floors)) {
      const half = `node "$0" ${ids.length / 2} ${level}`;
      const time = median(3, () => place.time('sh', '-c', `${half} & ${half} && wait $!`, FLOOR));
      console.log(`floor   ${what}, ${figure(time)} ms, over make: ${figure(time / make)}`);
    }
  },

  worktrees() {
    const sources = numbered(5000, (index) => [`src/${index % 100}/${index}.js`, `// ${index}\n`.repeat(100)]);
    const tasks = Object.fromEntries(numbered(40, (index) => [`t${index}`, { prompt: 'Edit' }]));
    const place = newPlace({ ...Object.fromEntries(sources), 'plan.json': JSON.stringify({ tasks }) }).committed();
    // Or each would pay for writing out the files of the one before.
    const settled = (...command) => {
      place.run('sync');
      return place.time(...command);
    };
    const plain = median(5, (_, index) => settled('git', 'worktree', 'add', '--detach', `../plain-${index}`));
    const flags = ['--check', 'true', '--agent-command', 'echo > $SLIPWAY_TASK'];
    const run = median(5, (_, index) => settled('node', CLI, 'run', 'plan.json', '--id', `run-${index}`, ...flags));
    compare('One of 40 editing tasks', run / 40, 'git worktree add', plain, 1);
    report('Checks for 8 that finish together', newPlace().committed().trial('together', 8).checks, 2);
  },

  async workers() {
    if (!TEMPORAL) return console.log('skipped Workers, as `temporal` is not on the PATH');
    const machines = await startMachines();
    const tasks = Object.fromEntries(numbered(16, (index) => [`t${index}`, { prompt: 'Edit' }]));
    const flags = ['--temporal', machines.address, '--jobs', '16', '--check', 'true'];
    const agent = ['--agent-command', `sleep ${SLEEP}; echo > $SLIPWAY_TASK`];
    const withMore = async (count) => {
      await Promise.all(numbered(count, () => machines.startWorker({ flags: ['--slots', '1'] })));
      const place = newPlace({ 'plan.json': JSON.stringify({ tasks }) }).committed();
      place.run('git', 'remote', 'add', 'origin', machines.newRemote());
      return place.timeAside('node', CLI, 'run', 'plan.json', ...flags, ...agent);
    };
    try {
      const one = await withMore(1);
      compare('16 sleeping agents on four workers', await withMore(3), 'one worker', one, 0.294);
    } finally {
      await machines.close();
    }
  },

  help: () =>
    compare(
      '--help',
      median(9, () => newPlace().time('node', CLI, '--help')),
      'bare Node',
      bareNode(),
      2.5,
    ),
};

try {
  for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(parts)) {
    if (!Object.hasOwn(parts, name)) throw new Error(`The parts are ${Object.keys(parts).join(', ')}.`);
    await parts[name]();
  }
} finally {
  rmSync(root, { recursive: true, force: true });
}
