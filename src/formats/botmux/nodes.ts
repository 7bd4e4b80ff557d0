import type * as z from 'zod';
import { shown } from '../../plan/fault.ts';
import { type Path, plain, type Source, sourceAt } from '../../plan/source.ts';
import type { Findings } from '../native/findings.ts';
import { ANY_NODE, BODY_GOAL, type Fields, GOAL, LOOP } from './schema.ts';

/** A node as far as it could be read: a field that is at fault is absent, and has been reported. */
export type Draft = Partial<Fields<typeof GOAL> & Pick<Fields<typeof LOOP>, 'exit' | 'feedback' | 'output'>> & {
  source: Source;
  /** A loop's body. */
  nodes?: Draft[];
  report(path: Path, message: string): void;
};

/** Reads the nodes of the file, or of the loop that `within` names. */
export function readNodes(list: Source, findings: Findings, within?: string): Draft[] {
  return (list.kind === 'list' ? list.items : []).map((source, index) => {
    const { id, type } = (source.kind === 'mapping' ? plain(source) : {}) as Record<string, unknown>;
    const name = typeof id === 'string' ? shown(id) : String(index + 1);
    const subject = within ? `node ${name} of ${within}` : `node ${name}`;
    const report: Draft['report'] = (path, message) => findings.report(subject, sourceAt(source, path), message);
    if (source.kind !== 'mapping') {
      report([], 'it must be an object with an `id` and a `type`');
      return { source, report };
    }
    const shape = within ? BODY_GOAL : type === 'goal' ? GOAL : type === 'loop' ? LOOP : ANY_NODE;
    const fields = readFields(source, shape, report);
    if (!('body' in fields)) return { ...fields, source, report };
    const nodes = readNodes(sourceAt(source, ['body', 'nodes']), findings, `loop ${name}`);
    return { ...fields, nodes, source, report };
  });
}

/** Each field is parsed on its own, so that a fault in one leaves the others to be checked. Unknown ones are dropped. */
export function readFields<Shape extends Record<string, z.ZodType>>(
  source: Source,
  shape: Shape,
  report: Draft['report'],
): Partial<Fields<Shape>> {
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
