import * as z from 'zod';
import { plain, type Source } from '../../plan/source.ts';
import { shown } from '../../plan/wording.ts';
import type { Findings, Report } from '../syntax/findings.ts';
import { absentFrom, likelyField, reportIssues } from '../syntax/issues.ts';

export type Shape = Record<string, z.ZodType>;
export type Fields<Of extends Shape> = { [Field in keyof Of]: z.output<Of[Field]> };

// Unlike a native plan, another tool's file does not take a number for text.
export const text = z.string({ error: 'text' });
export const filled = z.string({ error: 'text that is not blank' }).regex(/\S/);

/** Each field is parsed on its own, so that a fault in one leaves the others to be checked. Unknown ones are dropped. */
export function readFields<Of extends Shape>(source: Source, shape: Of, report: Report): Partial<Fields<Of>> {
  const written = plain(source) as Record<string, unknown>;
  const fields = Object.entries(shape).flatMap(([name, schema]) => {
    const { data, error } = schema.safeParse(written[name]);
    if (error) reportIssues(error.issues, { root: source, base: [name] }, report);
    return error ? [] : [[name, data]];
  });
  return Object.fromEntries(fields);
}

/** For a format that allows unknown fields, where a misspelt list of needs would order nothing, in silence. */
export function noteMisspelt(source: Source, known: string[], findings: Findings): void {
  const absent = absentFrom(source, known);
  for (const [field, { line }] of source.kind === 'mapping' ? source.entries : []) {
    const likely = !known.includes(field) && likelyField(field, absent);
    if (likely) findings.note(line, `The field ${shown(field)} is ignored. Did you mean ${shown(likely)}?`);
  }
}
