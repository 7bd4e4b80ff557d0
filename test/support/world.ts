import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { linkTools } from './tools.mjs';

export const CLI = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

const TOOLS =
  'npm git git-lfs bwrap ssh-keygen sh env basename cat chmod cp cut dirname expr false grep head ls mkdir mkfifo mv printf ps pwd rm sed setsid sleep sort tail touch tr true uname wc'.split(
    ' ',
  );

export function writeFiles(folder, files) {
  for (const [file, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, file)), { recursive: true });
    if (content === null) rmSync(join(folder, file));
    else writeFileSync(join(folder, file), content);
  }
}

/** A PATH and a HOME of the test's own, so that nothing of the machine, an installed agent least of all, is within reach. */
function isolatedEnvironment(root) {
  const [bin, home] = ['bin', 'home'].map((name) => join(root, name));
  for (const folder of [bin, home]) mkdirSync(folder);
  linkTools(bin, TOOLS);
  writeFiles(home, { '.gitconfig': '[user]\nname = Tester\nemail = tester@example.com\n' });
  return { PATH: bin, HOME: home, GIT_CONFIG_NOSYSTEM: '1', npm_config_update_notifier: 'false' };
}

/** A scratch repository with `files` committed, and the built `slipway` to run in it. */
export function makeWorld(files = {}, { git: isRepository = true, env: base = undefined } = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'slipway-test-')));
  const repo = join(root, 'repo');
  const env = { ...(base ?? isolatedEnvironment(root)), SLIPWAY_HOME: join(root, 'state') };
  const children = new Set();
  onTestFinished(async () => {
    await Promise.all([...children].map((child) => child.kill('SIGTERM') && once(child, 'close')));
    rmSync(root, { recursive: true, force: true, maxRetries: 10 });
  });

  const git = (...args) =>
    execFileSync('git', args, { cwd: repo, env, encoding: 'utf8', stdio: 'pipe' }).replace(/\n$/, '');
  const commit = (more, message = 'Change') => {
    writeFiles(repo, more);
    git('add', '-A');
    git('-c', 'user.name=Tester', '-c', 'user.email=tester@example.com', 'commit', '--allow-empty', '-qm', message);
  };
  mkdirSync(repo);
  if (isRepository) git('init', '-qb', 'main');
  if (isRepository) commit(files, 'Start');
  else writeFiles(repo, files);

  /** Starts `slipway` in a process group of its own, as a shell would. */
  function start(...args) {
    const child = spawn(process.execPath, [CLI, ...args], {
      cwd: repo,
      env,
      detached: true,
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    children.add(child);
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr']) {
      child[name].setEncoding('utf8').on('data', (text) => {
        output[name] += text;
        child.emit('printed');
      });
    }
    const ended = once(child, 'close').then(([code]) => {
      children.delete(child);
      child.emit('printed');
      return {
        code,
        ...output,
        json: args.includes('--json') && output.stdout ? JSON.parse(output.stdout) : undefined,
      };
    });
    return {
      pid: child.pid,
      ended,
      async prints(pattern) {
        while (!(output.stderr + output.stdout).match(pattern)) {
          if (!children.has(child))
            throw new Error(`It ended without printing ${pattern}:\n${output.stderr}${output.stdout}`);
          await once(child, 'printed');
        }
        return (output.stderr + output.stdout).match(pattern)[0];
      },
      signal(name) {
        process.kill(-child.pid, name);
        return ended;
      },
    };
  }

  return {
    root,
    repo,
    env,
    git,
    commit,
    start,
    slipway: (...args) => start(...args).ended,
    sh: (line) => execFileSync('sh', ['-c', line], { cwd: repo, env, encoding: 'utf8', stdio: 'pipe' }),
    write: (more) => writeFiles(repo, more),
    read: (file) => readFileSync(join(repo, file), 'utf8'),
    /** A file's exact content on a branch or ref. */
    show: (ref, file) => execFileSync('git', ['show', `${ref}:${file}`], { cwd: repo, env, encoding: 'utf8' }),
    files: (ref) => git('ls-tree', '-r', '--name-only', ref).split('\n').filter(Boolean),
    subjects: (range) => git('log', '--reverse', '--format=%s', range).split('\n').filter(Boolean),
  };
}

/** `{ id: status }`, or another field, for the tasks of a run's JSON. */
export const byTask = (json, field = 'status') => Object.fromEntries(json.tasks.map((task) => [task.id, task[field]]));
