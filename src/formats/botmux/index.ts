import { sourceAt } from '../../plan/source.ts';
import { readFields } from '../foreign/fields.ts';
import type { ForeignFormat } from '../foreign/format.ts';
import { readNodes } from './nodes.ts';
import { checkNodes } from './rules.ts';
import { type DagNode, ROOT } from './schema.ts';
import { translateDag } from './translate.ts';

/** The dag.json of a botmux v3 workflow. */
export const botmux: ForeignFormat = {
  name: 'botmux',

  recognises: (root) =>
    root.kind === 'mapping' && (root.entries.has('runId') || (root.entries.has('nodes') && !root.entries.has('tasks'))),

  async translate(root, findings) {
    const { runId, nodes } = readFields(root, ROOT, findings.about('', root));
    const sketches = nodes ? readNodes(sourceAt(root, ['nodes']), findings) : [];
    checkNodes(sketches);
    if (runId === undefined || findings.problems.length > 0) return undefined;
    // With no fault, every sketch has all its fields.
    const whole = sketches as (DagNode & (typeof sketches)[number])[];
    return {
      document: translateDag(runId, whole),
      lines: new Map(whole.map(({ id, source }) => [id, source.line ?? 1])),
    };
  },
};
