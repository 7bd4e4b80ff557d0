import { isTrue } from '../../plan/expressions/taskflow/conditions.ts';
import { allOf, anyOf, constant, not } from '../foreign/cel.ts';

const TOKEN =
  /\s*(?:(?<sign>&&|\|\||[=!<>]=|[<>!()])|\{(?<path>[^}]*)\}|(?<quoted>'(?:\\.|[^\\'])*'|"(?:\\.|[^\\"])*")|(?<number>-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)|(?<word>[^\s&|!=<>()"'{}]+))/gsy;
const COMPARISONS = ['==', '!=', '<', '<=', '>', '>='];
const KEYWORDS = new Map([
  ['true', true],
  ['false', false],
  ['null', null],
]);

/** An expression for a value, and one for whether it counts as true. */
interface Term {
  value: string;
  truth: string;
}

const fixed = (value: unknown): Term => ({ value: constant(value), truth: String(isTrue(value)) });
const logical = (expression: string): Term => ({ value: expression, truth: expression });

/** A taskflow condition in CEL, or nothing if it is malformed. `lookUp` writes the value of a `{path}`. */
export function translateCondition(condition: string, lookUp: (path: string) => string): string | undefined {
  const text = condition.trim();
  if (text === '') return 'true';
  const matches = [...text.matchAll(TOKEN)];
  if (matches.reduce((length, [token]) => length + token.length, 0) < text.length) return undefined;
  const tokens = matches.map(({ groups }) => groups ?? {}).reverse();
  const take = (...signs: string[]) => (signs.includes(tokens.at(-1)?.sign ?? '') ? tokens.pop()?.sign : undefined);

  function series(sign: string, operand: () => Term, combine: (truths: string[]) => string): Term {
    const first = operand();
    const truths = [first.truth];
    while (take(sign)) truths.push(operand().truth);
    return truths.length > 1 ? logical(combine(truths)) : first;
  }
  const or = (): Term => series('||', () => series('&&', negation, allOf), anyOf);

  function negation(): Term {
    if (take('!')) return logical(not(negation().truth));
    const left = atom();
    const sign = take(...COMPARISONS);
    return sign ? logical(`taskflowCompare(${left.value}, "${sign}", ${atom().value})`) : left;
  }

  function atom(): Term {
    if (take('(')) {
      const inner = or();
      if (take(')')) return inner;
      throw new SyntaxError();
    }
    const { path, quoted, number, word } = tokens.pop() ?? {};
    if (path !== undefined) {
      const value = lookUp(path.trim());
      return value === 'null' ? fixed(null) : { value, truth: `taskflowTrue(${value})` };
    }
    if (quoted) return fixed(quoted.slice(1, -1).replace(/\\(.)/gs, '$1'));
    if (number) return fixed(Number.isFinite(Number(number)) ? Number(number) : String(Number(number)));
    if (word) return fixed(KEYWORDS.has(word) ? KEYWORDS.get(word) : word);
    throw new SyntaxError();
  }

  try {
    const { truth } = or();
    return tokens.length === 0 ? truth : undefined;
  } catch {
    return undefined;
  }
}
