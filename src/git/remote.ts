import { git, type Place } from './git.ts';

const TO_LIST = { timeout: 60_000 };
const TO_CARRY = { timeout: 30 * 60_000 };
const QUIET_PUSH = ['--quiet', '--no-follow-tags', '--recurse-submodules=no'];
const QUIET_FETCH = ['--quiet', '--no-tags', '--no-write-fetch-head', '--recurse-submodules=no'];
const MOST_AT_ONCE = 500;

export interface Remote {
  name: string;
  /** As it is written, before any `insteadOf`. */
  url: string;
  /** What the checkout's branch is called there, if it is there at all. */
  branch?: string;
}

/** The remote that the current branch follows, or else `origin`. */
export async function remoteOf(place: Place): Promise<Remote | undefined> {
  const setting = (key: string) => git(place, ['config', '--get', key], { allow: [1] });
  const own = await git(place, ['branch', '--show-current']);
  const [followed, merged] = own
    ? await Promise.all(['remote', 'merge'].map((key) => setting(`branch.${own}.${key}`)))
    : [];
  const follows = followed && followed !== '.';
  const name = follows ? followed : 'origin';
  const url = await urlOf(place, name);
  if (!url) return undefined;
  return { name, url, branch: (follows && merged?.replace(/^refs\/heads\//, '')) || own || undefined };
}

export const urlOf = (place: Place, remote: string): Promise<string> =>
  git(place, ['config', '--get', `remote.${remote}.url`], { allow: [1] });

/** Asks the remote itself, as what was last fetched may be old. */
export async function branchesOf(place: Place, remote: string): Promise<Set<string>> {
  const listed = await git(place, ['ls-remote', '--heads', '--', remote], TO_LIST);
  return new Set(listed.split('\n').flatMap((line) => line.split('\trefs/heads/')[1] ?? []));
}

/** How many commits of HEAD the remote did not have when it was last fetched from. */
export const unpushed = async (place: Place, remote: string): Promise<number> =>
  Number(await git(place, ['rev-list', '--count', '--ignore-missing', 'HEAD', '--not', `--remotes=${remote}`, '--']));

/** Never by force. The user's pre-push hook runs, as it may guard what leaves the machine. */
export async function push(place: Place, remote: string, commit: string, branch: string): Promise<void> {
  await git(place, ['push', ...QUIET_PUSH, '--', remote, `${commit}:refs/heads/${branch}`], {
    ...TO_CARRY,
    asUser: true,
  });
}

export const trackingRef = (remote: string, branch: string): string => `refs/remotes/${remote}/${branch}`;

/** Brings one remote-tracking branch up to date, and gives its commit. */
export async function fetchBranch(place: Place, remote: string, branch: string): Promise<string> {
  const ref = trackingRef(remote, branch);
  await git(place, ['fetch', ...QUIET_FETCH, '--', remote, `+refs/heads/${branch}:${ref}`], TO_CARRY);
  return git(place, ['rev-parse', '--verify', `${ref}^{commit}`]);
}

/** The branch that the remote's HEAD names. */
export async function defaultBranchOf(place: Place, remote: string): Promise<string | undefined> {
  const listed = await git(place, ['ls-remote', '--symref', '--', remote, 'HEAD'], TO_LIST);
  return /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(listed)?.[1];
}

/** For Slipway's own refs, which are no branches: by force, and past the user's hooks. */
export async function pushRef(
  place: Place,
  remote: string,
  commit: string,
  ref: string,
  ...flags: string[]
): Promise<void> {
  await git(place, ['push', ...QUIET_PUSH, ...flags, '--no-signed', '--', remote, `+${commit}:${ref}`], TO_CARRY);
}

/** Brings its objects, and makes no ref. */
export async function fetchRef(place: Place, remote: string, ref: string): Promise<void> {
  await git(place, ['fetch', ...QUIET_FETCH, '--', remote, ref], TO_CARRY);
}

/** Gives a clone with no checkout the remote's branches and tags, under the names that a user's own would have. */
export async function fetchAll(place: Place, remote: string): Promise<void> {
  const refs = [`+refs/heads/*:${trackingRef(remote, '*')}`, '+refs/heads/*:refs/heads/*', '+refs/tags/*:refs/tags/*'];
  await git(place, ['fetch', ...QUIET_FETCH, '--prune', '--update-head-ok', '--', remote, ...refs], TO_CARRY);
}

/** The remote's refs that match the glob, with their commits. */
export async function refsAt(place: Place, remote: string, pattern: string): Promise<Map<string, string>> {
  const listed = await git(place, ['ls-remote', '--', remote, pattern], TO_LIST);
  return new Map(Array.from(listed.matchAll(/^(\w+)\t(.+)$/gm), ([, commit = '', ref = '']) => [ref, commit]));
}

/** Deletes all that is below `prefix` there. */
export async function sweepRefs(place: Place, remote: string, prefix: string): Promise<void> {
  const refs = [...(await refsAt(place, remote, `${prefix}/*`)).keys()];
  for (let at = 0; at < refs.length; at += MOST_AT_ONCE) {
    const some = refs.slice(at, at + MOST_AT_ONCE).map((ref) => `:${ref}`);
    await git(place, ['push', ...QUIET_PUSH, '--no-signed', '--', remote, ...some], TO_CARRY);
  }
}
