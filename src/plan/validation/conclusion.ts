import { schemaFault } from '../answers/returns.ts';
import type { Plan } from '../plan.ts';
import type { Fault } from '../problem.ts';
import { scorerTests } from '../schema/conclusion.ts';
import { lineOf } from '../source.ts';
import type { Scorer, Task } from '../task.ts';
import { patternFault } from '../wording.ts';

const TESTS = Object.keys(scorerTests) as (keyof Scorer)[];

/** Faults of a gate, apart from those of its expressions. */
export function* conclusionFaults(owner: Plan | Task): Generator<Fault> {
  const gate = 'gate' in owner ? owner.gate : undefined;
  if (gate === 'agent' && !('prompt' in owner)) {
    const message =
      '`gate: agent` goes with `prompt`, whose agent gives the verdict; write a condition or scorers here';
    yield { message, line: lineOf(owner, ['gate']) };
  }
  if (typeof gate !== 'object' || !('scorers' in gate)) return;
  for (const [index, scorer] of gate.scorers.entries()) {
    const fault = scorerFault(scorer);
    if (fault) yield { message: `scorer ${index + 1}: ${fault}`, line: lineOf(owner, ['gate', 'scorers', index]) };
  }
}

function scorerFault(scorer: Scorer): string | undefined {
  if (TESTS.filter((test) => scorer[test] !== undefined).length !== 1)
    return `give it exactly one of ${TESTS.join(', ')}`;
  const { matches, fits, length } = scorer;
  const badPattern = matches && patternFault(matches);
  if (badPattern) return `\`matches\` ${badPattern}`;
  const badSchema = fits && schemaFault(fits);
  if (badSchema) return `\`fits\` is not a JSON Schema (2020-12): ${badSchema}`;
  if (length && (length.min ?? length.max) === undefined) return 'give `length` a `min`, a `max` or both';
  return (length?.min ?? 0) > (length?.max ?? Infinity)
    ? '`min` is above `max`, so nothing passes; swap them'
    : undefined;
}
