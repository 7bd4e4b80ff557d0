import type * as z from 'zod';
import { type Path, plain, type Source } from '../../plan/source.ts';
import { shown } from '../../plan/wording.ts';

/** Each field is parsed on its own, so that a fault in one leaves the others to be checked. Unknown ones are dropped. */
export function readFields<Shape extends Record<string, z.ZodType>>(
  source: Source,
  shape: Shape,
  report: (path: Path, message: string) => void,
): { [Field in keyof Shape]?: z.output<Shape[Field]> } {
  const written = plain(source) as Record<string, unknown>;
  const fields = Object.entries(shape).flatMap(([name, schema]) => {
    const { data, error } = schema.safeParse(written[name], { reportInput: true });
    for (const issue of error?.issues ?? []) {
      const path = [name, ...issue.path];
      if (issue.code !== 'unrecognized_keys') report(path, `${spelled(path)} must be ${issue.message}${actual(issue)}`);
      else for (const key of issue.keys) report([...path, key], `${spelled(path)} takes no ${shown(key)}; remove it`);
    }
    return error ? [] : [[name, data]];
  });
  return Object.fromEntries(fields);
}

function actual({ input }: z.core.$ZodIssue): string {
  if (input === undefined) return ', but it is missing';
  return typeof input === 'object' && input !== null ? '' : `, but it is ${shown(input)}`;
}

function spelled(path: Path): string {
  const step = (key: PropertyKey) => (typeof key === 'string' && /^\w+$/.test(key) ? `.${key}` : `[${shown(key)}]`);
  return `\`${path.map(step).join('').slice(1)}\``;
}
