import { RefusalError } from '../engine/errors.ts';
import type { Settings } from '../plan/plan.ts';

type Measure = 'usd' | 'tokens' | 'calls';

const AMOUNT = /^(\$)?(\d+(?:\.\d+)?|\.\d+) ?([km])? ?(usd|dollars?|tokens?|calls?)?$/i;
const FACTORS: Record<string, number> = { k: 1e3, m: 1e6 };
const UNITS: Record<string, Measure> = { u: 'usd', d: 'usd', t: 'tokens', c: 'calls' };
/** From here on, a bare number may as well be meant as tokens. */
const MOST_BARE_DOLLARS = 1000;

/** Reads amounts such as `20`, `$20` and `500k tokens`, at most one of each measure. */
export function parseBudget(texts: string[]): Settings['budget'] {
  const caps = texts.map((text) => capOf(text.trim()));
  if (new Set(caps.map(([measure]) => measure)).size < caps.length)
    throw new RefusalError('A budget takes one amount of each kind: money, tokens and calls. Leave one out.');
  return Object.fromEntries(caps);
}

function capOf(text: string): [Measure, number] {
  const refuse = (why: string) =>
    new RefusalError(`The budget "${text}" ${why}. Write it as 20usd, 500k tokens or 100 calls.`);
  const [, sign, digits, scale = '', unit = ''] = AMOUNT.exec(text) ?? [];
  const amount = Number((Number(digits) * (FACTORS[scale.toLowerCase()] ?? 1)).toFixed(6));
  if (amount === 0 || text === '') throw refuse('is nothing (a shell swallows an unquoted $)');
  const named = UNITS[unit.charAt(0).toLowerCase()];
  if (!(amount <= Number.MAX_SAFE_INTEGER) || (sign && named && named !== 'usd')) throw refuse('cannot be read');
  if (!sign && !named && scale === 'm') throw refuse('could be minutes or millions');
  if (!sign && !named && !scale && amount >= MOST_BARE_DOLLARS) throw refuse('could be dollars or tokens');
  const measure = named ?? (sign || !scale ? 'usd' : 'tokens');
  if (measure !== 'usd' && !Number.isInteger(amount)) throw refuse('is no whole number');
  return [measure, amount];
}
