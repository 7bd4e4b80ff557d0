import { INPUT_NAME } from '../../plan/input-types.ts';
import { shown } from '../../plan/wording.ts';
import type { Written } from '../native/document.ts';
import { CONTEXT_INPUT, type Frame, ROOT_INPUT } from './frame.ts';
import { placeholdersOf } from './placeholders.ts';
import { type Argument, RELATIVE_PATH } from './schema.ts';

/** A flow's arguments as the inputs of a plan. */
export function inputsOf(frame: Frame): Written {
  const { args = {}, phases, strictInterpolation: isStrict = false } = frame.flow;
  const { hasRoot, hasContext, trail, isLate } = frame.heritage;
  const read = new Set(
    phases.flatMap(placeholdersOf).flatMap(({ segments: [head, name] }) => (head === 'args' && name ? name : [])),
  );
  const inputs = new Map<string, Written>();
  let takesMore = !isStrict;
  for (const name of new Set([...Object.keys(args), ...read])) {
    const argument = Object.hasOwn(args, name) ? args[name] : undefined;
    const isWanted = read.has(name) || argument?.required === true;
    const isRequired = isStrict ? isWanted : Boolean(argument?.type && argument.required);
    const hasDefault = argument?.default !== undefined;
    if (isWanted && !isRequired && !hasDefault && trail.length === 0) {
      frame.note(
        undefined,
        `argument ${shown(name)} has no default; without --input ${name}=VALUE its placeholders stay as written`,
      );
    }
    if (!INPUT_NAME.test(name)) {
      takesMore = true;
      if (argument?.type) frame.note(undefined, `argument ${shown(name)} is not checked; start its name with a letter`);
    } else if (argument || isStrict) {
      const { description, default: value } = argument ?? {};
      const required = isRequired || hasDefault ? undefined : false;
      inputs.set(name, {
        ...typeOf(argument, isLate),
        description: description?.trim() || undefined,
        default: value,
        required,
      });
    }
  }
  if (hasRoot) inputs.set(ROOT_INPUT, { type: 'string' });
  if (hasContext) inputs.set(CONTEXT_INPUT, { type: 'string' });
  return { inputs: inputs.size > 0 ? Object.fromEntries(inputs) : undefined, moreInputs: takesMore || undefined };
}

function typeOf(argument?: Argument, isLate = false): Written {
  switch (argument?.type) {
    case undefined:
      return { type: 'any' };
    case 'relative-path':
      return { type: 'string', pattern: isLate ? undefined : RELATIVE_PATH };
    case 'number':
      return { type: 'number', minimum: argument.minimum, maximum: argument.maximum };
    case 'enum': {
      const [type, other] = new Set(argument.values.map((value) => typeof value));
      return { type: other ? 'any' : type, enum: argument.values };
    }
    default:
      return { type: argument?.type };
  }
}
