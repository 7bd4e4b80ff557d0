import type * as z from 'zod';
import type { AgentChoice, Cache, Limits } from '../../plan/plan.ts';
import type { conclusionSchema } from '../../plan/schema/conclusion.ts';
import { type settingsSchema, TOOLS } from '../../plan/schema/settings.ts';
import type { Conclusion, Question, Take, Test } from '../../plan/task.ts';
import { asLists, present } from './mapping.ts';

// A field may be written in several forms, and the Plan holds the longest.

type Texts = string | string[];
type Inherited = Pick<z.output<typeof settingsSchema>, 'allow' | 'tools' | 'cache' | 'labels'>;

/** The fields of this kind that a task and the settings share. */
export function inheritedOf({ allow, tools, cache, labels }: Inherited): Pick<AgentChoice & Limits, keyof Inherited> {
  return present({
    ...asLists({ allow, labels }),
    tools: tools === undefined ? undefined : tools === true ? [...TOOLS] : [tools || []].flat(),
    cache: cache && cacheOf(cache === true ? {} : cache),
  });
}

function cacheOf({ fingerprint, ...rest }: { ttl?: number; fingerprint?: Texts }): Cache {
  return { ...rest, ...asLists({ fingerprint }) };
}

export function conclusionOf({ expect, output, result, gate }: z.output<typeof conclusionSchema>): Conclusion {
  const testOf = <Other>(test: string | Other): Test | Other => (typeof test === 'string' ? { pass: test } : test);
  return present<Conclusion>({ expect: testOf(expect), output, result, gate: gate === 'agent' ? gate : testOf(gate) });
}

export function questionOf(
  written: string | { ask: string; options?: Texts; approving?: Texts; approvers?: Texts },
): Question {
  if (typeof written === 'string') return { ask: written };
  const { ask, options, approving, approvers } = written;
  return { ask, ...asLists({ options, approving, approvers }) };
}

export function takesOf(written: string | Take | (string | Take)[] | undefined): Take[] | undefined {
  return written === undefined
    ? undefined
    : [written].flat().map((take) => (typeof take === 'string' ? { from: take } : take));
}

export function listOrAll(written: boolean | Texts | undefined): true | string[] | undefined {
  if (!written) return undefined;
  return written === true || [written].flat();
}
