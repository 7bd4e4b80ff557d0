import { requireSize } from './cost.ts';
import { evaluate, quoted, type Scope } from './expression.ts';

export const OPEN = '${{';

/** One `${{ }}` of a template, from its first character to just past its last. */
interface Placeholder {
  expression: string;
  start: number;
  end: number;
}

/** Replaces each `${{ }}` with its value: text as it is, anything else as JSON. */
export function render(template: string, scope: Scope): string {
  let text = '';
  let position = 0;
  for (const { expression, start, end } of placeholders(template)) {
    const value = evaluate(expression, scope);
    text += template.slice(position, start) + (typeof value === 'object' ? JSON.stringify(value) : String(value));
    requireSize(text.length);
    position = end;
  }
  return text + template.slice(position);
}

/** Like `render`, but a template that is one `${{ }}` and nothing else keeps its value's type. */
export function valueOfTemplate(template: string, scope: Scope): unknown {
  const [first] = placeholders(template);
  return first?.start === 0 && first.end === template.length
    ? evaluate(first.expression, scope)
    : render(template, scope);
}

/** A template that renders to exactly `text`. */
export function literal(text: string): string {
  return text.replaceAll(OPEN, () => `${OPEN} "${OPEN}" }}`);
}

/** Throws on reaching one that is never closed. */
export function* placeholders(template: string): Generator<Placeholder> {
  for (let start = template.indexOf(OPEN); start >= 0; ) {
    const close = closingBraces(template, start + OPEN.length);
    if (close === undefined) {
      throw new Error(
        `${quoted(template.slice(start))} is never closed; end it with }}, or write ${literal(OPEN)} for the text itself`,
      );
    }
    yield { expression: template.slice(start + OPEN.length, close).trim(), start, end: close + 2 };
    start = template.indexOf(OPEN, close + 2);
  }
}

/** The first `}}` that belongs to neither a CEL string nor a map. */
function closingBraces(template: string, from: number): number | undefined {
  let depth = 0;
  let quote = '';
  for (let at = from; at < template.length; at++) {
    const character = template[at];
    if (quote) {
      if (character === '\\') at++;
      else if (template.startsWith(quote, at)) {
        at += quote.length - 1;
        quote = '';
      }
    } else if (character === '"' || character === "'") {
      quote = template.startsWith(character.repeat(3), at) ? character.repeat(3) : character;
      at += quote.length - 1;
    } else if (character === '{') depth++;
    else if (character === '}' && depth > 0) depth--;
    else if (template.startsWith('}}', at)) return at;
  }
  return undefined;
}
