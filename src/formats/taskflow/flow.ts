import { duration } from '../../plan/duration.ts';
import { inserted, listOf } from '../foreign/cel.ts';
import type { Written } from '../native/document.ts';
import { CALL_DEFAULTS, timeLimit } from './calls.ts';
import { child } from './children.ts';
import { callerName, canBlock, Frame, type Heritage, type Shared } from './frame.ts';
import { gate } from './gates.ts';
import { inputsOf } from './inputs.ts';
import { loop } from './loops.ts';
import { orderOf, passed } from './order.ts';
import { agent, approval, map, parallel, race, reduce, script, tournament } from './phases.ts';
import { folderArgument } from './placeholders.ts';
import { GENERATED } from './rules.ts';
import type { Flow, Phase } from './schema.ts';
import { Scope } from './scope.ts';

const nested = (scope: Scope) => child(scope, (flow, heritage) => planOf(flow, heritage, scope.frame.shared));

const KINDS: Record<Phase['type'], (scope: Scope) => Written> = {
  agent,
  parallel,
  map,
  reduce,
  gate,
  approval,
  loop,
  tournament,
  race,
  script,
  flow: nested,
  expand: nested,
};

/** The plan for a flow, without what only a whole run has. Its tasks are in the order of the phases. */
export function planOf(flow: Flow, inherited: Heritage, shared: Shared): Written & { tasks: Map<string, Written> } {
  const cache = flow.phases.some(folderArgument) ? false : inherited.cache;
  const frame = new Frame(
    flow,
    { ...inherited, callers: [...inherited.callers, callerName(flow, inherited)], cache },
    shared,
  );
  const isChild = inherited.trail.length > 0;
  if (isChild && flow.budget) frame.note(undefined, "the child flow's `budget` is ignored; the run's own applies");

  const translated = flow.phases.map((phase) => {
    const scope = new Scope(frame, phase);
    return { scope, work: KINDS[phase.type](scope) };
  });
  // Where a fan-out needs more jobs than one, phases that may not overlap wait for each other.
  const turns = frame.concurrency === 1 && frame.widest > 1 ? frame.graph.layers.flat() : [];
  const tasks = new Map(
    translated.map(({ scope, work }) => {
      const order = orderOf(scope, turns[frame.rank(scope.phase) - 1]);
      return [frame.id(scope.phase), { ...order, ...work }];
    }),
  );

  const gates = frame.graph.layers.flat().filter(canBlock);
  const finalLast = flow.phases.toSorted((a, b) => Number(a.final ?? false) - Number(b.final ?? false));
  const steps = (phases: Phase[]) => listOf(phases.map((phase) => frame.step(phase)));
  const unblocked =
    gates.length > 0 ? { pass: passed(frame, gates), reason: 'a gate or an approval blocked the flow' } : undefined;
  return {
    verbatim: true,
    jobs: Math.min(Math.max(frame.concurrency, frame.widest), inherited.isLate ? GENERATED.concurrency : Infinity),
    retries: CALL_DEFAULTS.retries,
    backoff: duration(CALL_DEFAULTS.backoff),
    idleTimeout: timeLimit(flow.idleTimeout || CALL_DEFAULTS.idleTimeout),
    ...inputsOf(frame),
    tasks,
    output: inserted(`taskflowResult(${steps(finalLast)}, ${steps(gates)})`),
    [isChild ? 'expect' : 'gate']: unblocked,
  };
}
