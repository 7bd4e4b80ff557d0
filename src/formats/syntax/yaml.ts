import { Composer, CST, type ErrorCode, Lexer, LineCounter, Parser, type YAMLError } from 'yaml';
import { fileError, PlanError } from '../../plan/problem.ts';
import type { Source } from '../../plan/source.ts';
import { type Findings, MOST_DEPTH, TOO_DEEP, tooMany } from './findings.ts';
import { Converter } from './yaml-nodes.ts';

const MOST_TOKENS = 5_000_000;
const MOST_SYNTAX_ERRORS = 20;
/** Enough to find the faulty lines that are shown. */
const MOST_ERRORS_KEPT = 1000;
const CHECK_SYNTAX = 'check the indentation, brackets, commas and quotes here and just above';

/** In place of the parser's own words. */
const REASONS: Partial<Record<ErrorCode, string>> = {
  BLOCK_AS_IMPLICIT_KEY:
    'a key cannot stand here or on the next line; quote text that holds ": ", and indent sibling keys alike',
  MULTILINE_IMPLICIT_KEY:
    'this is no `key: value`; add the colon, or indent the line further if it is part of the text above',
  UNEXPECTED_TOKEN: `something is missing or stray; ${CHECK_SYNTAX}`,
};

/** Common slips, known by the look of the faulty line, for which the parser's own words do not name the cause. */
const SLIPS: [RegExp, string][] = [
  [/^\s*```/, 'this is a Markdown code fence; remove it'],
  [/(^|[,{[])\s*\/[/*]/, 'a comment starts with #, not with // or /*'],
  [/(^ *|:)\u00a0/, 'this line has a no-break space; type a plain space in its place'],
  [/^ *\t[\w-]/, 'a tab indents this line; use spaces'],
  [/[[{]([^[\]{}]*[,:])?[^[\]{},:"']*\$\{\{/, 'inside [ ] or { }, text that holds ${{ }} needs quotes'],
];

/** Parses YAML, and so JSON. Syntax errors are thrown, since what follows one cannot be trusted. */
export function sourceOfYaml(content: string, findings: Findings): Source {
  // A lone CR ends a line in YAML, but not in the library.
  const text = content.replace(/\r\n?/g, '\n');
  if (text.length > MOST_TOKENS) requireFewTokens(text, findings.file);
  const lines = new LineCounter();
  const end = text.trimEnd().length;
  const lineAt = (offset: number) => lines.linePos(Math.min(offset, end)).line;
  const [document, second] = newComposer().compose(shallowTokens(text, lines, findings.file), true, text.length);
  if (document?.errors.length) throw syntaxError(document.errors, text, lineAt, findings.file);
  if (second) findings.report('', { line: lineAt(second.range[0]) }, 'a second document starts here; remove the `---`');
  return new Converter(findings, lineAt).convert(document?.contents, 1, 0);
}

/** Counting takes a fraction of the time of parsing, and no memory. */
function requireFewTokens(text: string, file: string): void {
  let [tokens, line] = [0, 1];
  for (const lexeme of new Lexer().lex(text)) {
    if (lexeme === CST.SCALAR || lexeme.startsWith(' ')) continue;
    if (++tokens > MOST_TOKENS) throw fileError(file, tooMany(MOST_TOKENS, 'values, signs and line ends'), line);
    for (let at = lexeme.indexOf('\n'); at >= 0; at = lexeme.indexOf('\n', at + 1)) line++;
  }
}

function newComposer(): Composer {
  // The library's check for duplicate keys is quadratic, so `Converter` makes its own.
  const composer = new Composer({ uniqueKeys: false });
  // It has no option against keeping an Error, with its stack, for each of a million stray commas.
  const hook = composer as unknown as { onError(...fault: unknown[]): void };
  const { onError } = hook;
  let errors = 0;
  hook.onError = (source, code, message, isWarning) => {
    if (!isWarning && ++errors <= MOST_ERRORS_KEPT) onError(source, code, message);
  };
  return composer;
}

/** The parser is driven a lexeme at a time, so that absurd nesting is refused before it costs time or stack. */
function* shallowTokens(text: string, lines: LineCounter, file: string): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  let errors = 0;
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) {
      yield token;
      if (token.type === 'error' && ++errors === MOST_ERRORS_KEPT) return;
    }
    if (parser.stack.length > MOST_DEPTH) throw fileError(file, TOO_DEEP, lines.linePos(parser.offset).line);
  }
  yield* parser.end();
}

const UNCLOSED = 'a quote is never closed; close it, or write the text as a | block';

/** One slip sets off many errors, so each line reports its first only, and a known slip silences its echoes. */
function syntaxError(errors: YAMLError[], text: string, lineAt: (offset: number) => number, file: string): PlanError {
  const language = /^\s*[{[]/.test(text) ? 'JSON' : 'YAML';
  const lines = text.split('\n');
  const messages = new Map<number, string>();
  let slipped = false;
  for (const { code, message, pos } of errors) {
    // The library finds a quote missing where the text ends, which may be far below.
    const quote = /^Missing closing (["'])/.exec(message)?.[1];
    const line = lineAt(quote ? text.lastIndexOf(quote, pos[0]) : pos[0]);
    if (messages.has(line) || messages.size === MOST_SYNTAX_ERRORS) continue;
    const slip = quote ? UNCLOSED : SLIPS.find(([pattern]) => pattern.test(lines[line - 1]?.slice(0, 500) ?? ''))?.[1];
    if (slipped && !slip) continue;
    slipped = slip !== undefined;
    const reason = REASONS[code] ?? `${message.slice(0, 200)}; ${CHECK_SYNTAX}`;
    messages.set(line, `invalid ${language}: ${slip ?? reason}`);
  }
  return new PlanError([...messages].map(([line, message]) => ({ file, line, message })));
}
