import { existsSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Rule } from '../agent.ts';
import { textOf } from '../json.ts';

export const codexHome = (): string => process.env.CODEX_HOME ?? join(homedir(), '.codex');

const STRING = /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'/.source;
const COMMENT = new RegExp(`(${STRING})|#.*`, 'g');
const CALL = new RegExp(String.raw`\bprefix_rule\s*\(((?:${STRING}|[^()"'])*)\)`, 'g');
const ELEMENT = new RegExp(String.raw`${STRING}|\[(?:${STRING}|[\s,])*\]`, 'g');
const PATTERN = new RegExp(String.raw`(?:^|\bpattern\s*=)\s*\[((?:${ELEMENT.source}|[\s,])+)\]`);

/** The files are Starlark. Only calls with literal arguments are read, such as Codex writes itself. */
export function codexRules(root: string): Rule[] {
  const files = [codexHome(), join(root, '.codex')]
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
