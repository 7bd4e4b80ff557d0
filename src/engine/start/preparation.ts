import picomatch from 'picomatch';
import { gitList } from '../../git/git.ts';
import type { Checkout } from '../../git/repository.ts';
import type { FullSettings } from '../../plan/defaults.ts';
import { filesNamedIn, MANIFESTS } from '../project/tooling.ts';
import type { LandingRecord } from '../run/record.ts';

/** How a repository's worktrees are made ready. */
export async function preparationOf(
  repository: Checkout,
  settings: FullSettings,
  notes: string[],
): Promise<Pick<LandingRecord, 'setup' | 'copy' | 'timeout' | 'rechecks' | 'protect'>> {
  const command = settings.setup || undefined;
  const inputs = settings.setupInputs ?? [...MANIFESTS.map((name) => `**/${name}`), ...filesNamedIn(command ?? '')];
  const tracked = settings.protect ? await gitList(repository, ['ls-files', '-z', '--full-name', '--', ':/']) : [];
  for (const glob of settings.protect ?? [])
    if (!tracked.some(matcherOf([glob])))
      notes.push(`Warning: \`protect\` names ${glob}, but from the repository's root that matches no tracked file.`);
  return {
    setup: command === undefined ? undefined : { command, inputs, inputsAreGuessed: !settings.setupInputs },
    copy: await filesToCopy(repository, settings.copy ?? [], notes),
    timeout: settings.checkTimeout,
    rechecks: settings.rechecks ?? 1,
    protect: ['slipway.yaml', ...(settings.protect ?? [])],
  };
}

async function filesToCopy(repository: Checkout, patterns: string[], notes: string[]): Promise<string[]> {
  const found = new Set<string>();
  for (const pattern of patterns) {
    const files = await gitList(repository, ['ls-files', '-z', '--others', '--', `:(top,glob)${pattern}`]);
    if (files.length === 0)
      notes.push(`Warning: \`copy\` names ${pattern}, but the checkout has no such untracked file.`);
    for (const file of files) found.add(file);
  }
  return [...found];
}

/** For `protect`. A name covers all that is in a folder of that name. Some file systems ignore letter case. */
export function matcherOf(globs: string[]): (path: string) => boolean {
  const names = globs.map((glob) => glob.replace(/^\.(\/|$)|\/$/g, '') || '**');
  const matches = picomatch(
    names.flatMap((name) => [name, `${name}/**`]),
    { dot: true, nocase: true },
  );
  return (path) => matches(path);
}
