import { git, type Place } from './git.ts';

export async function refsBelow(place: Place, prefix: string): Promise<string[]> {
  return (await git(place, ['for-each-ref', '--format=%(refname)', `${prefix}/`])).split('\n').filter(Boolean);
}

/** All of them or none. */
export async function deleteRefs(place: Place, refs: string[]): Promise<void> {
  if (refs.length === 0) return;
  await git(place, ['update-ref', '--stdin'], { input: refs.map((ref) => `delete ${ref}\n`).join('') });
}
