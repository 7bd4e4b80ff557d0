import { type Fault, nearestAmong, remedy, shown } from './fault.ts';
import type { InputDeclaration, InputValue, Plan } from './plan.ts';
import { PlanError } from './problem.ts';
import { INPUT_NAME, inputValues } from './values.ts';

const DECIMAL = /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i;

/** The value of every input: the one given, in the declared type, or else the default. */
export function resolveInputs(plan: Plan, given: Record<string, InputValue>): Record<string, InputValue> {
  const values = new Map<string, InputValue>();
  const faults: Fault[] = [];
  for (const [name, input] of Object.entries(plan.inputs)) {
    const written = Object.hasOwn(given, name) ? given[name] : undefined;
    const value = written === undefined ? input.default : converted(written, input.type);
    const report = (message: string) =>
      faults.push({ message: `input ${shown(name)} ${message}`, line: input.line ?? 1 });
    if (value === undefined) {
      report(`${input.description ? `(${input.description.trim()}) ` : ''}is required; pass --input ${name}=VALUE`);
      continue;
    }
    const wanted = unmet(input, value);
    if (wanted) report(`must be ${wanted}, but it is ${shown(written ?? value)}`);
    values.set(name, value);
  }
  const names = Object.keys(plan.inputs);
  const nearest = nearestAmong(names);
  for (const name of Object.keys(given)) {
    if (Object.hasOwn(plan.inputs, name)) continue;
    const declared = names.length > 0 ? `the plan's inputs are ${names.join(', ')}` : 'the plan declares no inputs';
    faults.push({ message: `unknown input ${shown(name)}; ${remedy(nearest(name), declared)}`, line: 1 });
  }
  if (faults.length > 0) throw new PlanError(faults.map((fault) => ({ ...fault, file: plan.file })));
  return Object.fromEntries(values);
}

export function* declarationFaults(inputs: Plan['inputs']): Generator<Fault> {
  for (const [name, input] of Object.entries(inputs)) {
    const fault = (message: string) => ({ message: `input ${shown(name)}: ${message}`, line: input.line ?? 1 });
    if (!INPUT_NAME.test(name)) yield fault('name it with letters, digits, _ and -, starting with a letter or _');
    const wanted = input.default !== undefined && unmet(input, input.default);
    if (wanted) yield fault(`\`default\` must be ${wanted}, but it is ${shown(input.default)}`);
  }
}

/** Text that does not spell a value of the type stays as it is, and fails the check. */
function converted(value: InputValue, type: InputDeclaration['type']): InputValue {
  if (typeof value !== 'string' || type === 'string') return value;
  const word = value.trim().toLowerCase();
  if (type === 'boolean') return word === 'true' || word === 'false' ? word === 'true' : value;
  return DECIMAL.test(word) ? Number(word) : value;
}

/** What the value would have to be, if it is not. */
function unmet(input: InputDeclaration, value: InputValue): string | undefined {
  if (input.enum && !input.enum.includes(value)) return `one of ${input.enum.map(shown).join(', ')}`;
  return inputValues[input.type].safeParse(value).error?.issues[0]?.message;
}
