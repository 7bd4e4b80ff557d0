import { posix } from 'node:path';
import { parseFields } from '../../agents/json.ts';
import { scriptsOf } from '../project/tooling.ts';
import { type Edit, type Flag, quoted } from './flag.ts';
import { ESCAPE, LOOSENS, RUNNER_CONFIG, SHELL, TIGHTENS } from './languages.ts';
import { codeLines, keyOf, statementAt, without } from './lines.ts';
import { mayHoldTests } from './tests.ts';

const MANIFEST = /(^|\/)package\.json$/;
const MAKEFILE = /(^|\/)((GNU)?[mM]akefile|[jJ]ustfile)$/;
/** A program of another name that the check runs is the project itself. */
const CHECKING = /test|spec|check|verify|lint|\bci\b|\.(ba)?sh$/i;

const wordsOf = (text: string): string[] => text.split(/[\s"'`;&|()]+/).filter(Boolean);

/** The check's words, and those of the package scripts that it comes to. */
export function wordsOfCheck(check = '', manifest?: string): Set<string> {
  const scripts = scriptsOf(manifest);
  const words = new Set(wordsOf(check));
  for (const word of words) {
    const lines = [word, `pre${word}`, `post${word}`].map((name) => scripts.get(name) ?? '');
    for (const more of wordsOf(lines.join(' '))) words.add(more);
  }
  return new Set(Array.from(words, (word) => posix.normalize(word)));
}

export const isRunByCheck = (path: string, words: Set<string>): boolean => words.has(path) && CHECKING.test(path);

export const bearsOnCheck = (path: string, words: Set<string>): boolean =>
  isRunByCheck(path, words) ||
  RUNNER_CONFIG.test(path) ||
  (MAKEFILE.test(path) && (words.has('make') || words.has('just')));

/** What the edits did to the scripts that the check runs, and to its runners' configuration. */
export function loosenedCheck(edits: Edit[], words: Set<string>): Flag[] {
  return edits
    .filter(({ path }) => bearsOnCheck(path, words))
    .flatMap((edit) => {
      const text = inScripts(edit, words) ?? (RUNNER_CONFIG.test(edit.path) ? inConfiguration(edit) : undefined);
      return text === undefined ? [] : { file: edit.path, kind: 'loosened', text };
    });
}

function inScripts({ path, before, after, sides }: Edit, words: Set<string>): string | undefined {
  if (before === undefined) return undefined;
  // With its markers a manifest is no JSON, so it is held to what has landed.
  if (MANIFEST.test(path)) {
    const [was, is] = [scriptsOf(sides ? sides[0] : before), scriptsOf(after)];
    const names = [...was.keys()].filter((name) => words.has(name.replace(/^(pre|post)/, '')) || words.has(name));
    return names.map((name) => inCommands(was.get(name), is.get(name), () => true)).find(Boolean);
  }
  if (RUNNER_CONFIG.test(path)) return undefined;
  // In a test, the rules for tests tell what is lost.
  const isScript = SHELL.test(path) && !mayHoldTests(path);
  return inCommands(before, after, (command) =>
    MAKEFILE.test(path)
      ? CHECKING.test(command) && !/^[^\t=]*:( |$)/.test(command)
      : isScript && !/^echo /.test(command),
  );
}

function inCommands(before: string | undefined, after: string | undefined, matters: (command: string) => boolean) {
  const [was = [], is = []] = [before, after].map((script) =>
    codeLines(script)
      .flatMap(({ text }) => text.split(/ *&& */))
      .map((text) => ({ text, key: keyOf(text) })),
  );
  const come = without(is, was);
  const excuse = come.find(({ text }) => ESCAPE.test(text));
  if (excuse) return `the check may now pass a failure: ${quoted(excuse.text)}`;
  const gone = without(was, is).find(({ text }) => matters(text) && !come.some((one) => namesMore(one.text, text)));
  return gone && `the check no longer runs ${quoted(gone.text)}${come[0] ? `, but ${quoted(come[0].text)}` : ''}`;
}

/** A command that named files now names others too. */
function namesMore(command: string, earlier: string): boolean {
  const isFile = (word: string) => /^[^-].*[./]/.test(word);
  const [now, then] = [wordsOf(command), wordsOf(earlier)];
  return (
    then.some(isFile) && then.every((word) => now.includes(word)) && now.every((w) => then.includes(w) || isFile(w))
  );
}

function inConfiguration({ path, before, after }: Edit): string | undefined {
  const settings = (text: string | undefined, pattern: RegExp) => {
    const lines = codeLines(MANIFEST.test(path) ? runnerFieldsOf(text) : text);
    return lines.flatMap((line, index) => (pattern.test(line.text) ? statementAt(lines, index, pattern) : []));
  };
  const tokensOf = (text: string) => text.match(/[\w*./-]+/g) ?? [];
  const surplus = (statements: string[], others: string[]) => {
    const known = new Set(others.flatMap(tokensOf));
    return statements.find((statement) => tokensOf(statement).some((token) => !known.has(token)));
  };
  const added = surplus(settings(after, LOOSENS), settings(before, LOOSENS));
  if (added) return `the check's configuration now has ${quoted(added)}`;
  const removed = surplus(settings(before, TIGHTENS), settings(after, TIGHTENS));
  return removed && `the check's configuration no longer has ${quoted(removed)}`;
}

/** A package may be named anything, so only the runners' own fields are read. */
function runnerFieldsOf(manifest = ''): string {
  const { jest, mocha, ava, nyc, c8 } = parseFields(manifest.trimStart());
  return JSON.stringify({ jest, mocha, ava, nyc, c8 }, null, 1);
}
