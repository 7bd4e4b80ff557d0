import { SEPARATOR } from '../../plan/expressions/taskflow/steps.ts';
import { anyOf, computed, constant, inserted, type Part } from '../foreign/cel.ts';
import type { Written } from '../native/document.ts';
import { callOf } from './calls.ts';
import type { Reading, Scope } from './scope.ts';

const CALL = 'tasks.loop_call';
const IS_DONE = `${CALL}.status == "done"`;

export function loop(scope: Scope): Written {
  const { phase } = scope;
  const { task = '', until = '', convergence = true, reflexion = false } = phase;
  const rounds = Math.floor(phase.maxIterations ?? 10);
  // With reflexion a round may fail, so a second task carries the last good reply along.
  const lastReply = `previous.${reflexion ? 'loop_reply' : 'loop_call'}.output`;
  const newestReply = inserted(`${IS_DONE} ? ${CALL}.output : ${lastReply}`);
  const feedback = `taskflowReflexion(previous.loop_call, round, ${constant(until)})`;

  const locals = (lastOutput: string) =>
    new Map<string, Reading>([
      ['loop.iteration', { expression: 'round', isText: false }],
      ['loop.maxIterations', String(rounds)],
      ['loop.lastOutput', computed(lastOutput)],
      ['reflexion', reflexion ? computed(feedback) : undefined],
    ]);
  const inTask = scope.with((placeholder) => locals(lastReply).get(placeholder) ?? false);
  const inUntil = scope.with((placeholder) => {
    if (placeholder === `steps.${phase.id}.output`) return computed(`${CALL}.output`);
    if (`${placeholder}.`.startsWith(`steps.${phase.id}.json.`)) return { source: CALL };
    return locals(`${CALL}.output`).get(placeholder) ?? false;
  });

  const appended: Part[] =
    reflexion && !task.includes('{reflexion}')
      ? [computed(`round == 1 ? "" : ${constant(SEPARATOR)} + ${feedback}`)]
      : [];
  const call = callOf(scope, { prompt: [...inTask.parts(task), ...appended] });
  // Not the native `converge`: here an empty first reply has converged too.
  const stops = anyOf([
    inUntil.condition('until', until, true),
    convergence ? `${CALL}.output == ${lastReply}` : 'false',
  ]);
  const limits = { rounds, atLimit: 'done' };
  if (!reflexion) return { loop: { loop_call: call }, until: stops, ...limits, output: newestReply };
  return {
    loop: { loop_call: { ...call, optional: true }, loop_reply: { needs: ['loop_call'], value: newestReply } },
    until: `${IS_DONE} ? ${stops} : ${CALL}.timedOut`,
    ...limits,
    expect: { pass: IS_DONE, reason: inserted(`${CALL}.error`) },
  };
}
