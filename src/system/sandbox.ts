import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findProgram } from './programs.ts';

const PATIENCE = 20_000;
const IS_MAC = process.platform === 'darwin';
const TOOL = IS_MAC ? '/usr/bin/sandbox-exec' : 'bwrap';
const MISSING = `${TOOL} was not found.${IS_MAC ? '' : ' Install the package bubblewrap.'}`;

/** The command that runs `argv` with nothing writable but these files and folders, as far as they exist. */
export function confined(argv: string[], writable: string[]): string[] {
  const paths = [...new Set(writable.filter((path) => existsSync(path)).map((path) => realpathSync(path)))];
  // Found here, so that a task's own PATH cannot put another program in its place.
  const tool = findProgram(TOOL);
  if (!tool) throw new Error(`it asks for a sandbox. ${MISSING}`);
  return [tool, ...(IS_MAC ? seatbelt(paths) : bubblewrap(paths)), ...argv];
}

/** Root could mount things anew with its capabilities, and anyone could write through another process's /proc/ID/root. */
const bubblewrap = (paths: string[]): string[] => [
  ...['--ro-bind', '/', '/', '--dev', '/dev', '--unshare-pid', '--proc', '/proc', '--cap-drop', 'ALL'],
  ...paths.flatMap((path) => ['--bind', path, path]),
  '--',
];

/** The paths are parameters, so that none is read as part of the profile. */
function seatbelt(paths: string[]): string[] {
  const allowed = paths.map((_, index) => `(subpath (param "P${index}"))`).join(' ');
  const profile = `(version 1) (allow default) (deny file-write*) (allow file-write* (subpath "/dev") ${allowed})`;
  return [...paths.flatMap((path, index) => ['-D', `P${index}=${path}`]), '-p', profile];
}

/** Why writes cannot be confined on this machine, found by trying. */
export async function sandboxObstacle(): Promise<string | undefined> {
  if (!findProgram(TOOL)) return MISSING;
  const outside = mkdtempSync(join(tmpdir(), 'slipway-sandbox-'));
  const inside = join(outside, 'inside');
  mkdirSync(inside);
  const [tool = '', ...args] = confined(['/bin/sh', '-c', 'echo > trial; echo > ../trial'], [inside]);
  const said = await new Promise<string>((resolve) => {
    execFile(tool, args, { cwd: inside, timeout: PATIENCE }, (_, __, stderr) => resolve(stderr.trim()));
  });
  const [canWork, canEscape] = [inside, outside].map((folder) => existsSync(join(folder, 'trial')));
  rmSync(outside, { recursive: true });
  if (canEscape) return `${TOOL} let a write outside the workspace through.`;
  return canWork ? undefined : `${TOOL} does not work here, as in many containers: ${said}`;
}
