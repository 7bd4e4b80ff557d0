import { plain, type Source, sourceAt } from '../../plan/source.ts';
import { shown } from '../../plan/wording.ts';
import { type Fields, noteMisspelt, readFields } from '../foreign/fields.ts';
import type { Findings, Report } from '../syntax/findings.ts';
import { ANY_NODE, BODY_GOAL, GOAL, LOOP } from './schema.ts';

/** A node as far as it could be read: a field that is at fault is absent, and has been reported. */
export type Sketch = Partial<Fields<typeof GOAL> & Pick<Fields<typeof LOOP>, 'exit' | 'feedback' | 'output'>> & {
  source: Source;
  /** A loop's body. */
  nodes?: Sketch[];
  report: Report;
};

/** Reads the nodes of the file, or of the loop that `within` names. */
export function readNodes(list: Source, findings: Findings, within?: string): Sketch[] {
  return (list.kind === 'list' ? list.items : []).map((source, index) => {
    const { id, type } = (source.kind === 'mapping' ? plain(source) : {}) as Record<string, unknown>;
    const name = typeof id === 'string' ? shown(id) : String(index + 1);
    const subject = within ? `node ${name} of ${within}` : `node ${name}`;
    const report = findings.about(subject, source);
    if (source.kind !== 'mapping') {
      report([], 'it must be an object with an `id` and a `type`');
      return { source, report };
    }
    const shape = within ? BODY_GOAL : type === 'goal' ? GOAL : type === 'loop' ? LOOP : ANY_NODE;
    const fields = readFields(source, shape, report);
    noteMisspelt(source, Object.keys(shape), findings);
    if (!('body' in fields)) return { ...fields, source, report };
    const nodes = readNodes(sourceAt(source, ['body', 'nodes']), findings, `loop ${name}`);
    return { ...fields, nodes, source, report };
  });
}
