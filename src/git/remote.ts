import { git, type Place } from './git.ts';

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
  const url = await setting(`remote.${name}.url`);
  if (!url) return undefined;
  return { name, url, branch: (follows && merged?.replace(/^refs\/heads\//, '')) || own || undefined };
}

/** Asks the remote itself, as what was last fetched may be old. */
export async function branchesOf(place: Place, remote: string): Promise<Set<string>> {
  const listed = await git(place, ['ls-remote', '--heads', '--', remote]);
  return new Set(listed.split('\n').flatMap((line) => line.split('\trefs/heads/')[1] ?? []));
}

/** How many commits of HEAD the remote did not have when it was last fetched from. */
export const unpushed = async (place: Place, remote: string): Promise<number> =>
  Number(await git(place, ['rev-list', '--count', '--ignore-missing', 'HEAD', '--not', `--remotes=${remote}`, '--']));

/** Never by force. The user's pre-push hook runs, as it may guard what leaves the machine. */
export async function push(place: Place, remote: string, commit: string, branch: string): Promise<void> {
  const quiet = ['--quiet', '--no-follow-tags', '--recurse-submodules=no'];
  await git(place, ['push', ...quiet, '--', remote, `${commit}:refs/heads/${branch}`], { asUser: true });
}
