import type { Ports } from '../../core/ports.ts';
import type { State } from '../../core/state.ts';
import { nextIn } from '../constructs/index.ts';
import { holds } from '../expressions/expression.ts';
import { render } from '../expressions/template.ts';
import { overlap } from '../overlap.ts';
import type { Surroundings } from './delivery.ts';
import { scopeOf } from './scope.ts';

/** What the core needs to know of the plan's language. */
export function portsOf({ inputs, run, load, keep }: Omit<Surroundings, 'state'>): Ports {
  const worldIn = (state: State): Surroundings => ({ state, inputs, run, load, keep });
  return {
    holds: (expression, state, node) => holds(expression, scopeOf(worldIn(state), node)),
    render: (template, state, node) => render(template, scopeOf(worldIn(state), node)),
    next: (group, state) => nextIn(worldIn(state), group),
    overlap,
  };
}
