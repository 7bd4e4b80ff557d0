import { inspect, quoted, type Reference, VARIABLES } from '../expressions/expression.ts';
import { literal, OPEN, placeholders } from '../expressions/template.ts';
import { nearestAmong, shown } from '../wording.ts';
import type { Formula } from './formulas.ts';

/** One expression of a formula, at `offset` in its text. */
interface Reading {
  offset?: number;
  references: Reference[];
  calls: string[];
  nesting?: number;
  fault?: string;
}

const DASHED_NAME = /\b(tasks|inputs|previous)\.(\w+(?:-\w+)+|\d\w*(?:\.\d\w*)*)/;

/** Where each variable of a construct exists. */
const HOMES = new Map([
  ['item', 'the `do` of a `forEach` that has no `as`'],
  ['index', 'the `do` of a `forEach` or a `reduce`'],
  ['items', 'the `do` of a `reduce`'],
  ['level', 'the `do` of a `reduce`'],
  ['round', 'a `loop`'],
  ['previous', 'a `loop`'],
  ['entries', 'the `judge` of a `tournament`'],
]);

/** What each expression in a formula reads and calls, and whether it is well formed. */
export function readingsOf({ text, form }: Formula, variables: string[]): Reading[] {
  if (form !== 'template') return [readingOf(text, form, variables)];
  const readings: Reading[] = [];
  let read = 0;
  try {
    for (const { expression, start, end } of placeholders(text)) {
      readings.push({ ...readingOf(expression, form, variables), offset: start });
      read = end;
    }
  } catch (unclosed) {
    readings.push({ offset: text.indexOf(OPEN, read), references: [], calls: [], fault: (unclosed as Error).message });
  }
  return readings;
}

function readingOf(expression: string, form: Formula['form'], variables: string[]): Reading {
  const { references, calls, nesting, type = 'dyn', fault } = inspect(expression, variables);
  if (fault) {
    const message = `${quoted(expression)} is not valid: ${fault}; ${syntaxRemedy(expression, form, fault, variables)}`;
    // `tasks.a-b` reads as a subtraction, so its references are not the author's.
    return { references: DASHED_NAME.test(expression) ? [] : references, calls, fault: message };
  }
  const rule =
    (form === 'condition' && type !== 'bool' && 'a condition must be true or false') ||
    (form === 'list' && !type.startsWith('list') && 'it must give a list, as lines(tasks.ID.output) does');
  return {
    references,
    calls,
    nesting,
    fault: rule && type !== 'dyn' ? `${quoted(expression)} is of type ${type}; ${rule}` : undefined,
  };
}

function syntaxRemedy(expression: string, form: Formula['form'], fault: string, variables: string[]): string {
  if (form !== 'template' && expression.includes(OPEN)) {
    return `write the ${form === 'condition' ? form : 'expression'} bare, without \${{ }}`;
  }
  const [, variable, name] = DASHED_NAME.exec(expression) ?? [];
  if (name) return `write ${variable}["${name}"]`;
  const [, unknown] = /^Unknown variable: (\w+)/.exec(fault) ?? [];
  if (!unknown) return 'write it in CEL, as in tasks.test.output == "ok" && !inputs.dry';
  const readable = ['inputs.NAME', 'tasks.ID', ...new Set(variables)].join(', ');
  if (HOMES.has(unknown)) return `it exists only in ${HOMES.get(unknown)}, and here an expression can read ${readable}`;
  const nearest = nearestAmong([...VARIABLES, ...variables])(unknown);
  if (nearest) return `did you mean ${shown(nearest)}?`;
  const asText = form === 'template' ? `${literal(OPEN)} gives the text ${OPEN}` : 'text goes in quotes';
  return `an expression here can read ${readable}, and ${asText}`;
}
