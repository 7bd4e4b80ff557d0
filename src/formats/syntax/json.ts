import { printParseErrorCode, visit } from 'jsonc-parser';
import { fileError } from '../../plan/problem.ts';
import type { Source } from '../../plan/source.ts';
import { shown } from '../../plan/wording.ts';
import { type Findings, MOST_DEPTH, TOO_DEEP, tooMany } from './findings.ts';

const MOST_VALUES = 2_000_000;

/** Parsed once, for all the readers that look at it. */
export interface Json {
  root?: Source;
  findings: Findings;
  /** YAML would make the same of it, in ten times as long. */
  isAlsoYaml: boolean;
}

export const sourceOfJson = (text: string, findings: Findings, firstLine?: number): Source | undefined =>
  parseJson(text, findings, firstLine).root;

/**
 * It may have comments and trailing commas, and starts at `firstLine` of its file.
 * This reports the first syntax error, and gives what it could make of the text all the same.
 */
export function parseJson(text: string, findings: Findings, firstLine = 1): Json {
  const roots: Source[] = [];
  const open: Source[] = [{ kind: 'list', items: roots }];
  let key = { name: '', line: firstLine };
  let isBroken = false;
  let isOdd = false;
  let values = 0;

  const add = (source: Source, line: number): Source => {
    if (++values > MOST_VALUES) throw fileError(findings.file, tooMany(MOST_VALUES, 'values'), firstLine + line);
    isOdd ||= source.kind === 'scalar' && typeof source.value === 'number' && !Number.isFinite(source.value);
    const parent = open.at(-1);
    source.line = parent?.kind === 'mapping' ? key.line : firstLine + line;
    if (parent?.kind === 'list') parent.items.push(source);
    if (parent?.kind !== 'mapping') return source;
    if (parent.entries.has(key.name))
      findings.note(key.line, `${shown(key.name)} is given twice, and this one counts.`);
    parent.entries.set(key.name, source);
    return source;
  };
  const enter = (source: Source, line: number) => {
    if (open.push(add(source, line)) > MOST_DEPTH) throw fileError(findings.file, TOO_DEEP, firstLine + line);
  };
  visit(
    text,
    {
      onObjectBegin: (_offset, _length, line) => enter({ kind: 'mapping', entries: new Map() }, line),
      onArrayBegin: (_offset, _length, line) => enter({ kind: 'list', items: [] }, line),
      onObjectEnd: () => open.pop(),
      onArrayEnd: () => open.pop(),
      onObjectProperty: (name, _offset, _length, line) => {
        key = { name, line: firstLine + line };
      },
      onLiteralValue: (value, offset, length, line) =>
        add(
          { kind: 'scalar', value, text: typeof value === 'string' ? value : text.slice(offset, offset + length) },
          line,
        ),
      onComment: () => {
        isOdd = true;
      },
      onError: (code, _offset, _length, line) => {
        if (isBroken) return;
        const reason = printParseErrorCode(code)
          .replace(/\B[A-Z]/g, ' $&')
          .toLowerCase();
        const message = `invalid JSON: ${reason}; check the brackets, commas and quotes here and just above`;
        findings.report('', { line: firstLine + line }, message);
        isBroken = true;
      },
    },
    { allowTrailingComma: true },
  );
  return { root: roots[0], findings, isAlsoYaml: !isOdd && findings.problems.length + findings.notes.length === 0 };
}
