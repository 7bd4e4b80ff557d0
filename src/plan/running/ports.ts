import type { Ports } from '../../core/ports.ts';
import { nextIn } from '../constructs/index.ts';
import { holds } from '../expressions/expression.ts';
import { render } from '../expressions/template.ts';
import { overlap } from '../overlap.ts';
import type { Surroundings } from './delivery.ts';
import { scopeOf } from './scope.ts';

/** What the core needs to know of the plan's language. */
export function portsOf(run: Omit<Surroundings, 'state'>): Ports {
  return {
    holds: (expression, state, node) => holds(expression, scopeOf({ state, ...run }, node)),
    render: (template, state, node) => render(template, scopeOf({ state, ...run }, node)),
    next: (group, state) => nextIn({ state, ...run }, group),
    overlap,
  };
}
