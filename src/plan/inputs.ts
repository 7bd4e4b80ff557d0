import { isDeepStrictEqual } from 'node:util';
import { inTime } from './expressions/cost.ts';
import { OPEN } from './expressions/template.ts';
import { INPUT_NAME, INPUT_TYPES } from './input-types.ts';
import type { InputDeclaration, InputValue, Plan } from './plan.ts';
import { type Fault, PlanError } from './problem.ts';
import { nearestAmong, patternFault, remedy, shown } from './wording.ts';

type Values = Record<string, InputValue>;

/** Where values come from. */
interface Giver {
  convert(value: InputValue, type: InputDeclaration['type']): InputValue;
  howToGive(name: string): string;
}

const COMMAND_LINE: Giver = {
  convert: (value, type) => (type === 'any' && typeof value === 'string' ? spelledJson(value) : fromText(value, type)),
  howToGive: (name) => `pass --input ${name}=VALUE`,
};

const OUTER_PLAN: Giver = {
  convert: (value, type) => (type === 'string' && typeof value !== 'object' ? String(value) : fromText(value, type)),
  howToGive: () => 'give it under `with`',
};

const DECIMAL = /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i;

/** The value of every input: the one given, in the declared type, or else the default. Throws a PlanError. */
export const resolveInputs = (plan: Plan, given: Values): Values => valuesOrThrow(plan, given, COMMAND_LINE);

/** Those that have a value so far. */
export const inputsSoFar = (plan: Plan, given: Values): Values =>
  Object.fromEntries(resolve(plan, given, COMMAND_LINE).values);

/** Every value for a sub-plan, from its evaluated `with`. Text that is given to an input of any type stays text. */
export const resolveWith = (plan: Plan, given: Values): Values => valuesOrThrow(plan, given, OUTER_PLAN);

/** What can be told of a `with` before its templates have values, by the name of the input. */
export function withFaults(plan: Plan, written: Values): [name: string, message: string][] {
  const isOpen = (name: string) => Object.hasOwn(plan.inputs, name) && String(written[name]).includes(OPEN);
  return [...resolve(plan, written, OUTER_PLAN).faults].filter(([name]) => !isOpen(name));
}

function valuesOrThrow(plan: Plan, given: Values, giver: Giver): Values {
  const { values, faults } = resolve(plan, given, giver);
  if (faults.size === 0) return Object.fromEntries(values);
  throw new PlanError(
    Array.from(faults, ([name, message]) => ({ message, line: plan.inputs[name]?.line ?? 1, file: plan.file })),
  );
}

function resolve(plan: Plan, given: Values, { convert, howToGive }: Giver) {
  const values = new Map<string, InputValue>();
  const faults = new Map<string, string>();
  for (const [name, input] of Object.entries(plan.inputs)) {
    const written = Object.hasOwn(given, name) ? given[name] : undefined;
    const value = written === undefined ? input.default : convert(written, input.type);
    if (value !== undefined) {
      const wanted = unmet(input, value);
      if (wanted) faults.set(name, `input ${shown(name)} must be ${wanted}, but it is ${shown(written ?? value)}`);
      values.set(name, value);
    } else if (input.required !== false) {
      const description = input.description ? `(${input.description.trim()}) ` : '';
      faults.set(name, `input ${shown(name)} ${description}is required; ${howToGive(name)}`);
    }
  }
  const names = Object.keys(plan.inputs);
  const nearest = nearestAmong(names);
  const declared = names.length > 0 ? `the plan's inputs are ${names.join(', ')}` : 'the plan declares no inputs';
  for (const [name, value] of Object.entries(given)) {
    if (Object.hasOwn(plan.inputs, name)) continue;
    if (plan.moreInputs) values.set(name, convert(value, 'any'));
    else faults.set(name, `unknown input ${shown(name)}; ${remedy(nearest(name), declared)}`);
  }
  return { values, faults };
}

export function* declarationFaults(inputs: Plan['inputs']): Generator<Fault> {
  for (const [name, input] of Object.entries(inputs)) {
    const fault = (message: string) => ({ message: `input ${shown(name)}: ${message}`, line: input.line ?? 1 });
    if (!INPUT_NAME.test(name)) yield fault('name it with letters, digits, _ and -, starting with a letter or _');
    const badPattern = input.pattern && patternFault(input.pattern);
    if (badPattern) yield fault(`\`pattern\` ${badPattern}`);
    if ((input.minimum ?? -Infinity) > (input.maximum ?? Infinity))
      yield fault('`minimum` is above `maximum`; swap them');
    const wanted = input.default !== undefined && unmet(input, input.default);
    if (wanted) yield fault(`\`default\` must be ${wanted}, but it is ${shown(input.default)}`);
  }
}

/** Text that does not spell a value of the type stays as it is, and fails the check. */
function fromText(value: InputValue, type: InputDeclaration['type']): InputValue {
  if (typeof value !== 'string' || type === 'string' || type === 'any') return value;
  const word = value.trim().toLowerCase();
  if (type === 'boolean') return word === 'true' || word === 'false' ? word === 'true' : value;
  return DECIMAL.test(word) ? Number(word) : value;
}

/** Text is taken as JSON only when that loses nothing: `1.10` and a 20-digit id stay text. */
function spelledJson(text: string): InputValue {
  const packed = (json: string) => json.replace(/\s/g, '');
  try {
    const value = JSON.parse(text);
    return packed(JSON.stringify(value)) === packed(text) ? value : text;
  } catch {
    return text;
  }
}

/** What the value would have to be, if it is not. */
function unmet(input: InputDeclaration, value: InputValue): string | undefined {
  const { type, enum: allowed, minimum = -Infinity, maximum = Infinity, pattern = '' } = input;
  if (allowed?.every((one) => !isDeepStrictEqual(one, value))) return `one of ${allowed.map(shown).join(', ')}`;
  if (typeof value === 'number' && value < minimum) return `${minimum} or more`;
  if (typeof value === 'number' && value > maximum) return `${maximum} or less`;
  const wanted = typeof value === 'string' && pattern && !patternFault(pattern) && unmatched(pattern, value);
  return wanted || (INPUT_TYPES[type].fits(value) ? undefined : INPUT_TYPES[type].wanted);
}

function unmatched(pattern: string, text: string): string | undefined {
  const wanted = `text that matches ${shown(pattern)}`;
  try {
    return inTime(() => new RegExp(pattern).test(text)) ? undefined : wanted;
  } catch (error) {
    return `${wanted} (${(error as Error).message})`;
  }
}
