import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Rule } from '../agent.ts';
import { asFields, parseFields, textOf } from '../json.ts';

export const claudeHome = (): string => process.env.CLAUDE_CONFIG_DIR ?? join(homedir(), '.claude');

const settingsIn = (root: string) =>
  ['settings.json', 'settings.local.json'].map((name) => join(root, '.claude', name));

const listed = (file: string, list: string): string[] =>
  [asFields(parseFields(textOf(file)).permissions)[list]].flat().filter((rule) => typeof rule === 'string');

export function claudeRules(root: string): Rule[] {
  const inFile = (file: string, ...lists: string[]) =>
    lists.flatMap((list) =>
      listed(file, list).flatMap((rule): Rule | [] => {
        const [isBash, pattern = '*'] = /^Bash(?:\((.*)\))?$/s.exec(rule) ?? [];
        const command = pattern.replace(/[ :]\*$/, '').replace(/\\([\\()])/g, '$1');
        return isBash ? { command, isExact: !pattern.endsWith('*'), allows: list === 'allow' } : [];
      }),
    );
  return [
    // Claude Code loads what this one allows by itself.
    ...inFile(join(claudeHome(), 'settings.json'), 'deny', 'ask'),
    ...settingsIn(root).flatMap((file) => inFile(file, 'allow', 'deny', 'ask')),
  ];
}

/** What the repository's settings forbid stays forbidden. Only in those files does a leading `/` mean its root. */
export const repositoryRestrictions = (cwd: string): string[] =>
  settingsIn(cwd)
    .flatMap((file) => listed(file, 'deny'))
    .map((rule) => rule.replace(/^(Read|Edit|Write)\(\/(?!\/)/, '$1(./'));
