import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { asFields, parseFields } from './json.ts';

/** What a user has told their agent programs about commands. */
export interface Rule {
  /** The start of a command, or with `isExact` all of it. In a Claude Code rule it may hold a `*`. */
  command: string;
  isExact: boolean;
  /** False also for one that wants a person to be asked, as nobody is there. */
  allows: boolean;
}

export const userRules = (root: string): Rule[] => [...claudeRules(root), ...codexRules(root)];

function claudeRules(root: string): Rule[] {
  const own = join(process.env.CLAUDE_CONFIG_DIR ?? join(homedir(), '.claude'), 'settings.json');
  const inFile = (file: string, ...lists: string[]) => {
    const permissions = asFields(parseFields(textOf(file)).permissions);
    return lists.flatMap((list) =>
      [permissions[list]].flat().flatMap((rule): Rule | [] => {
        const [isBash, pattern = '*'] = /^Bash(?:\((.*)\))?$/s.exec(String(rule)) ?? [];
        const command = pattern.replace(/[ :]\*$/, '').replace(/\\([\\()])/g, '$1');
        return isBash ? { command, isExact: !pattern.endsWith('*'), allows: list === 'allow' } : [];
      }),
    );
  };
  return [
    // Claude Code loads what this one allows by itself.
    ...inFile(own, 'deny', 'ask'),
    ...['settings.json', 'settings.local.json'].flatMap((name) =>
      inFile(join(root, '.claude', name), 'allow', 'deny', 'ask'),
    ),
  ];
}

const STRING = /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'/.source;
const COMMENT = new RegExp(`(${STRING})|#.*`, 'g');
const CALL = new RegExp(String.raw`\bprefix_rule\s*\(((?:${STRING}|[^()"'])*)\)`, 'g');
const ELEMENT = new RegExp(String.raw`${STRING}|\[(?:${STRING}|[\s,])*\]`, 'g');
const PATTERN = new RegExp(String.raw`(?:^|\bpattern\s*=)\s*\[((?:${ELEMENT.source}|[\s,])+)\]`);

/** The files are Starlark. Only calls with literal arguments are read, such as Codex writes itself. */
function codexRules(root: string): Rule[] {
  const files = [process.env.CODEX_HOME ?? join(homedir(), '.codex'), join(root, '.codex')]
    .map((layer) => join(layer, 'rules'))
    .filter((folder) => existsSync(folder))
    .flatMap((folder) => readdirSync(folder).flatMap((name) => (name.endsWith('.rules') ? join(folder, name) : [])));
  const calls = files.flatMap((file) => [...textOf(file).replace(COMMENT, '$1').matchAll(CALL)]);
  return calls.flatMap(([, call = '']) => {
    const allows = !/\bdecision\s*=(?!\s*["']allow["'])/.test(call);
    // An element is a word, or a list of words that may stand in that place.
    const places = (PATTERN.exec(call)?.[1]?.match(ELEMENT) ?? []).map((element) =>
      (element.match(new RegExp(STRING, 'g')) ?? []).map((word) => word.slice(1, -1)),
    );
    const commands = places.reduce(
      (starts, words) => starts.flatMap((start) => words.map((word) => `${start} ${word}`)),
      [''],
    );
    return commands.flatMap((command) => (command ? { command: command.trim(), isExact: false, allows } : []));
  });
}

/** What cannot be read proposes nothing. */
function textOf(file: string): string {
  try {
    return readFileSync(file, 'utf8');
  } catch {
    return '';
  }
}
