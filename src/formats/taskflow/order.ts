import { unlessEmpty } from '../../plan/lists.ts';
import { allOf, anyOf, listOf } from '../foreign/cel.ts';
import type { Written } from '../native/document.ts';
import { canBlock, type Frame } from './frame.ts';
import type { Phase } from './schema.ts';
import type { Scope } from './scope.ts';

const MOST_SPELLED_OUT = 3;

/**
 * When a phase runs. A native failure leaves its dependants pending where taskflow skips them, so most phases wait
 * for their needs to settle and then look at how they ended. `after` is a phase that it merely has to wait for.
 */
export function orderOf(scope: Scope, after?: Phase): Written {
  const { frame, phase } = scope;
  const needs = frame.graph.needs(phase);
  const isAny = phase.join === 'any' && needs.length > 1;
  if (isAny) scope.note('"join": "any" waits until all its dependencies have ended, as it does in taskflow');
  const when = scope.condition('when', phase.when ?? '', true);

  // A dependency that ran has shown that the gates before it let it, unless a rework can ask them again.
  const hasRework = frame.targets.size > 0;
  const ranks = needs.map((need) => frame.rank(need)).sort((a, b) => a - b);
  const shown = hasRework ? 0 : (ranks.at(isAny ? 0 : -1) ?? 0);
  frame.shared.effort.spend('steps', frame.gates.length);
  const gates = frame.gates.filter((gate) => frame.rank(gate) >= shown && frame.rank(gate) < frame.rank(phase));
  const all = [
    ...new Set([...needs, ...gates, ...scope.awaited, ...aroundRework(frame, phase), ...(after ? [after] : [])]),
  ];
  frame.shared.effort.spend('waits', all.length);
  const isPlain = !isAny && all.length === needs.length && needs.every((need) => need.optional);
  const condition = allOf([isPlain ? 'true' : met(frame, needs, isAny), passed(frame, gates), when]);
  const read = new Set(hasEffects(phase) ? [] : [...needs, ...scope.awaited]);
  const written = (need: Phase) =>
    hasRework && !read.has(need) ? { task: frame.id(need), redo: false } : frame.id(need);
  return {
    needs: unlessEmpty(all.map(written)),
    join: isPlain ? undefined : 'settled',
    if: condition === 'true' ? undefined : condition,
    optional: phase.optional || undefined,
  };
}

/** It runs again only as a gate's own target. A child flow may hold such a phase. */
const hasEffects = ({ type, idempotent }: Phase) => idempotent === false || ['script', 'flow', 'expand'].includes(type);

/**
 * What a phase waits for because a rework passes over some. Targets keep their order, and a gate sends nothing back while
 * a phase that would not start over may still be reading it.
 */
function aroundRework(frame: Frame, phase: Phase): Phase[] {
  const { graph, targets, flow } = frame;
  const own = frame.targetsOf(phase);
  if (own.length === 0 && !targets.has(phase)) return [];
  frame.shared.effort.spend('steps', flow.phases.length);
  const earlierTargets = targets.has(phase) ? [...targets].filter((target) => graph.isBefore(target, phase)) : [];
  const isUnderWay = (other: Phase) => frame.rank(other) <= frame.rank(phase) && !canBlock(other);
  const readers = flow.phases.filter(
    (other) => hasEffects(other) && isUnderWay(other) && own.some((target) => graph.isBefore(target, other)),
  );
  return [...earlierTargets, ...readers];
}

function met(frame: Frame, needs: Phase[], isAny: boolean): string {
  const conditions = [false, true].flatMap((isOptional) => {
    const tasks = needs.filter(({ optional = false }) => optional === isOptional).map((need) => frame.task(need));
    const test = (task: string) => `${task}.status ${isOptional ? 'in ["done", "failed"]' : '== "done"'}`;
    if (tasks.length <= MOST_SPELLED_OUT) return tasks.map(test);
    return `(${listOf(tasks.map((task) => `${task}.status`))}).${isAny ? 'exists' : 'all'}(status, ${test('').slice(1)})`;
  });
  return (isAny ? anyOf : allOf)(conditions);
}

export function passed(frame: Frame, gates: Phase[]): string {
  return gates.length > 0 ? `taskflowPassed(${listOf(gates.map((gate) => frame.step(gate)))})` : 'true';
}
