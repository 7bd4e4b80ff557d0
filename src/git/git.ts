import { type ExecFileException, execFile } from 'node:child_process';
import { existsSync } from 'node:fs';

/** Where, and as whom, git commands run. Plain data, so that it can travel in a job. */
export interface Place {
  root: string;
  /** Set for Slipway's own worktrees, so that nothing left in one can point git elsewhere. */
  gitDir?: string;
  /** Stands in for the worktree's own, which an agent may be using. */
  index?: string;
  /** The user has no git identity, so commits carry Slipway's name. */
  anonymous?: boolean;
  /** The commits that reach a branch get the user's signature. */
  signs?: boolean;
}

interface Options {
  input?: string | Buffer;
  env?: Record<string, string>;
  /** Exit statuses, besides 0, that are an answer and not a fault. */
  allow?: number[];
  /** The command is the user's own, in their checkout, so their hooks and settings apply. */
  asUser?: boolean;
  /** In milliseconds, for a command that talks to another machine. */
  timeout?: number;
}

const QUIET = [
  'core.hooksPath=/dev/null',
  'core.fsmonitor=false',
  'gc.auto=0',
  'maintenance.auto=false',
  'rerere.enabled=false',
  'submodule.recurse=false',
];
// The journal names commits, so they have to be on disk before it does.
const DURABLE = ['core.fsync=committed,reference', 'core.fsyncMethod=batch', 'core.filesRefLockTimeout=1000'];
const ANONYMOUS = ['user.name=Slipway', 'user.email=slipway@localhost'];

/** A git hook sets these. Left in place, they would point every worktree at the checkout that ran the hook. */
const LOCATING = ['GIT_DIR', 'GIT_WORK_TREE', 'GIT_INDEX_FILE', 'GIT_COMMON_DIR', 'GIT_PREFIX'];

export function inheritedEnvironment(): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !LOCATING.includes(name)));
}

export function runGit(place: Place, args: string[], options: Options = {}): Promise<{ code: number; stdout: Buffer }> {
  const config = [...(options.asUser ? [] : [...QUIET, ...DURABLE]), ...(place.anonymous ? ANONYMOUS : [])];
  const location = place.gitDir
    ? ['-c', 'core.sparseCheckout=false', `--git-dir=${place.gitDir}`, `--work-tree=${place.root}`]
    : [];
  const argv = [...config.flatMap((setting) => ['-c', setting]), ...location, ...args];
  const env = {
    ...inheritedEnvironment(),
    GIT_OPTIONAL_LOCKS: '0',
    GIT_TERMINAL_PROMPT: '0',
    GIT_INDEX_FILE: place.index,
    ...options.env,
  };
  return new Promise((resolve, reject) => {
    const child = execFile(
      'git',
      argv,
      { cwd: place.root, env, encoding: 'buffer', maxBuffer: 1 << 29, timeout: options.timeout },
      (error, stdout, stderr) => {
        const code = error ? error.code : 0;
        if (typeof code === 'number' && (code === 0 || options.allow?.includes(code))) resolve({ code, stdout });
        else reject(new Error(faultOf(`git ${args[0]}`, place.root, error as ExecFileException, stderr)));
      },
    );
    // A command that exits without reading has its say through the exit status.
    child.stdin?.on('error', () => {}).end(options.input);
  });
}

function faultOf(command: string, root: string, { code, killed, message }: ExecFileException, stderr: Buffer): string {
  if (killed) return `${command} did not end in time, in ${root}. Try it there: it may be asking for a passphrase.`;
  if (code !== 'ENOENT') return `${command} failed in ${root}: ${stderr.toString().trim() || message}`;
  // Node says the same of a missing program and of a missing folder.
  return existsSync(root) ? 'git was not found. Install git 2.38 or later.' : `${root} is gone. Put it back.`;
}

export async function git(place: Place, args: string[], options?: Options): Promise<string> {
  return (await runGit(place, args, options)).stdout.toString().replace(/\n$/, '');
}

/** For commands that were given `-z`. */
export async function gitList(place: Place, args: string[], options?: Options): Promise<string[]> {
  return (await git(place, args, options)).split('\0').filter(Boolean);
}

/** Where git keeps this file of its own. */
export const gitPath = (place: Place, name: string): Promise<string> =>
  git(place, ['rev-parse', '--path-format=absolute', '--git-path', name]);

/** A path as a pathspec in which no character is special. */
export const literally = (path: string): string => `:(top,literal)${path}`;
