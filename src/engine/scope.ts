import { readFileSync } from 'node:fs';
import type { Ports } from '../core/ports.ts';
import type { Node, State } from '../core/state.ts';
import { holds, type Scope } from '../plan/expression.ts';
import { overlap } from '../plan/overlap.ts';
import type { InputValue } from '../plan/plan.ts';
import { nextInGroup } from '../plan/policies.ts';
import { parseJson, resultIn } from '../plan/returns.ts';
import { subjectOf } from '../plan/subject.ts';
import { render } from '../plan/template.ts';
import { jobFiles } from '../workers/folder.ts';
import type { Layout } from './home.ts';

/** A task's whole text. The journal holds only the start of a long one. */
export function outputOf(layout: Layout, node: Node): string {
  if (!node.output?.cut) return node.output?.text ?? '';
  return readFileSync(jobFiles(layout.attempt(node, node.attempts)).answer, 'utf8');
}

export function scopeOf(layout: Layout, inputs: Record<string, InputValue>, state: State): Scope {
  return {
    inputs,
    task(id) {
      const node = state.nodes.get(id);
      if (!node) return undefined;
      const output = outputOf(layout, node);
      const read = subjectOf(node.spec).action?.returns ? resultIn : parseJson;
      return { status: node.status, output, result: read(output) ?? null };
    },
  };
}

export function portsOf(layout: Layout, inputs: Record<string, InputValue>): Ports {
  return {
    holds: (expression, state) => holds(expression, scopeOf(layout, inputs, state)),
    render: (template, state) => render(template, scopeOf(layout, inputs, state)),
    next: nextInGroup,
    overlap,
  };
}
