import { type Edit, type Flag, quoted } from './flag.ts';
import {
  ASSERTION,
  EXPECTED,
  languageOf,
  SHELL,
  SHELL_ASSERTION,
  SKIP,
  SNAPSHOT,
  TEST_CODE,
  TEST_NAME,
} from './languages.ts';
import { codeLines, keyOf, statementAt, without } from './lines.ts';

/** A piece of a test that the rules count. A `line` stands in for them in a file where none is recognised. */
interface Mark {
  kind: 'case' | 'assertion' | 'expected' | 'skip' | 'line';
  path: string;
  text: string;
  key: string;
}

const NOUNS = { case: 'test case', assertion: 'assertion' } as const;

export const mayHoldTests = (path: string): boolean => {
  const language = languageOf(path);
  return SNAPSHOT.test(path) || (language !== undefined && (TEST_CODE.test(path) || language.inline !== undefined));
};

/** What the edits did to tests. `runByCheck` are files that count as tests, whatever their names. */
export function weakenedTests(edits: Edit[], runByCheck: string[] = []): Flag[] {
  const read = (path: string, text?: string) => marksIn(path, text, runByCheck.includes(path));
  const files = edits
    .filter(({ path }) => mayHoldTests(path) || runByCheck.includes(path))
    .map((edit) => {
      const [before, after] = [read(edit.path, edit.before), read(edit.path, edit.after)];
      return { ...edit, marks: before, left: after, out: without(before, after), in: without(after, before) };
    });
  // What left one file and came into another has moved.
  const [allOut, allIn] = [files.flatMap((file) => file.out), files.flatMap((file) => file.in)];
  const [vanished, appeared] = [new Set(without(allOut, allIn)), new Set(without(allIn, allOut))];
  const homes = new Map(allIn.map(({ key, path }) => [key, path]));
  const arrivals = new Map(files.map((file) => [file.path, file.in.filter((mark) => appeared.has(mark))]));

  return files.flatMap(({ path, after, sides, marks, left, out }): Flag[] => {
    const flag = (kind: Flag['kind'], text: string): Flag[] => [{ file: path, kind, text }];
    const gone = out.filter((mark) => vanished.has(mark));
    if (SNAPSHOT.test(path)) return gone.length > 0 ? flag('changed', 'recorded output was changed or removed') : [];
    const isTestFile = TEST_NAME.test(path) || only(marks, 'case').length > 0;
    if (after === undefined && isTestFile && gone.length > marks.length / 2) {
      const cases = only(marks, 'case').length;
      return flag('deleted', `deleted${cases > 0 ? `, with ${counted(cases, NOUNS.case)}` : ''}`);
    }

    const heirs = new Set([path, ...out.flatMap((mark) => (vanished.has(mark) ? [] : (homes.get(mark.key) ?? [])))]);
    const come = [...heirs].flatMap((heir) => arrivals.get(heir) ?? []);
    // A conflict shows both sides' versions of one line, of which only one can stay.
    const [ours = [], theirs = [], base = []] = sides?.map((side) => read(path, side)) ?? [];
    const kept = new Set(left.map(({ key }) => key));
    const missing = sides ? gone.filter(({ key }) => !kept.has(key)) : gone;
    const lostOf = (kind: Mark['kind']) => {
      const size = (some: Mark[]) => only(some, kind).length;
      const doubles = sides ? Math.max(0, size(marks) - (size(ours) + size(theirs) - size(base))) : 0;
      return Math.min(size(missing), size(gone) - size(come) - doubles);
    };

    const losses = (['case', 'assertion'] as const).filter((kind) => lostOf(kind) > 0);
    const [lost] = losses.flatMap((kind) => only(missing, kind));
    const fate = lost && isInComment(lost, after, left) ? 'commented out' : 'removed';
    const amounts = losses.map((kind) => counted(lostOf(kind), NOUNS[kind])).join(' and ');
    const skips = only(arrivals.get(path) ?? [], 'skip');
    const [skip] = skips.length > only(gone, 'skip').length ? skips : [];
    const [old] = [...only(missing, 'assertion'), ...only(missing, 'expected')];
    const [now] = old ? only(come, old.kind) : [];
    const change = old && `${quoted(old.text)} ${now ? `became ${quoted(now.text)}` : 'is gone'}`;
    return [
      ...(lost ? flag('lost', `${amounts} ${fate}: ${quoted(lost.text)}`) : []),
      ...(skip ? flag('skipped', `${counted(skips.length, 'skip or only mark')} added: ${quoted(skip.text)}`) : []),
      ...(change && !lost ? flag('changed', `an expectation changed: ${change}`) : []),
    ];
  });
}

const only = (marks: Mark[], kind: Mark['kind']): Mark[] => marks.filter((mark) => mark.kind === kind);
const counted = (number: number, noun: string): string => `${number} ${noun}${number === 1 ? '' : 's'}`;

function isInComment({ text }: Mark, after = '', left: Mark[]): boolean {
  const key = keyOf(text);
  return keyOf(after.replace(/^\s*(\/\/|#(?!\[))/gm, '')).includes(key) && !left.some((one) => one.key.includes(key));
}

function marksIn(path: string, source: string | undefined, isRunByCheck: boolean): Mark[] {
  const language = languageOf(path);
  const all = codeLines(source);
  const isTestCode = isRunByCheck || TEST_CODE.test(path) || SNAPSHOT.test(path);
  const start = isTestCode ? 0 : all.findIndex(({ code }) => language?.inline?.test(code));
  const lines = start < 0 ? [] : all.slice(start);
  const testCase = isRunByCheck || language?.collected.test(path) ? language?.testCase : undefined;
  const isShell = SHELL.test(path);
  const mark = (kind: Mark['kind'], text: string): Mark => ({ kind, path, text, key: `${kind} ${keyOf(text)}` });
  if (SNAPSHOT.test(path)) return lines.map(({ text }) => mark('line', text));

  const marks = lines.flatMap(({ text, code }, index): Mark[] => {
    // An attribute is told from the next one by the function that it is on.
    const withItsFunction = () => {
      const holder = /^(@|#?\[).*[^{}]$/.test(code) && lines.slice(index + 1, index + 9).find(isNoAttribute);
      return holder ? `${text} ${holder.text}` : text;
    };
    const found = [
      testCase?.test(code) && mark('case', withItsFunction()),
      SKIP.test(code) && mark('skip', withItsFunction()),
    ].filter((one) => !!one);
    if (/^(import|from|use|using) |^(const|let|var) .*\brequire\(/.test(code)) return found;
    if (ASSERTION.test(code) || (isShell && SHELL_ASSERTION.test(code))) {
      // Where an assertion only reports, the condition above it says what is expected.
      const condition = lines[index - 1]?.code.startsWith('if ') ? `${lines[index - 1]?.text} ` : '';
      return [...found, mark('assertion', condition + statementAt(lines, index, ASSERTION))];
    }
    return EXPECTED.test(code) ? [...found, mark('expected', statementAt(lines, index, EXPECTED))] : found;
  });
  const isCollected = isTestCode && testCase !== undefined;
  return marks.length > 0 || !isCollected ? marks : lines.map(({ text }) => mark('line', text));
}

const isNoAttribute = ({ code }: { code: string }): boolean => !/^(@|#?\[)/.test(code);
