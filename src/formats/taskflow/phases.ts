import { duration } from '../../plan/duration.ts';
import { listIn } from '../../plan/expressions/taskflow/json.ts';
import { literal, OPEN } from '../../plan/expressions/template.ts';
import { computed, concatenation, constant, fixedText, inserted, listOf, mapOf, template } from '../foreign/cel.ts';
import type { Written } from '../native/document.ts';
import { CALL_DEFAULTS, callOf } from './calls.ts';
import { width } from './frame.ts';
import { placeOf } from './places.ts';
import { GENERATED } from './rules.ts';
import type { Phase } from './schema.ts';
import type { Scope } from './scope.ts';

const RUBRIC = 'Several agents answered one task. Decide whose answer is the most correct, complete and clear.';
const HOW_TO_PICK = 'Finish with a line that reads WINNER: and the number of the best variant that did not fail.';
const HOW_TO_COMBINE =
  'Write one answer from the best of the variants that did not fail. Finish with a line that reads WINNER: and the number of the one that you drew on most.';
const SCRIPT_TIMEOUT = 60_000;

export function agent(scope: Scope): Written {
  return callOf(scope, { prompt: scope.parts(scope.phase.task) });
}

function branchesOf(scope: Scope, branches = scope.phase.branches ?? []): Record<string, Written> {
  const calls = branches.map(({ task, agent, cwd }) => callOf(scope, { prompt: scope.parts(task), agent, cwd }));
  return Object.fromEntries(calls.map((call, index) => [`branch_${index + 1}`, call]));
}

/** How many of a phase's calls, of which it has at most `calls`, run at once. */
function jobsOf({ frame, phase }: Scope, calls = Infinity): number | undefined {
  const jobs = width(phase.concurrency ?? frame.concurrency);
  frame.widest = Math.max(frame.widest, Math.min(jobs, calls));
  return jobs < calls ? jobs : undefined;
}

/** Without a `result`, `{steps.ID.json}` reads the output. */
export function unstructured({ frame, phase }: Scope): Written {
  return frame.isReadAsJson(phase) ? { result: 'null' } : {};
}

function merged(scope: Scope): Written {
  const json = scope.phase.output === 'json' && { result: 'taskflowMerge(self.parts).json' };
  return { output: inserted('taskflowMerge(self.parts).output'), ...(json || unstructured(scope)) };
}

export function parallel(scope: Scope): Written {
  return { parallel: branchesOf(scope), jobs: jobsOf(scope, scope.phase.branches?.length), ...merged(scope) };
}

export function map(scope: Scope): Written {
  const { task, over, as = 'item' } = scope.phase;
  const most = scope.frame.heritage.depth > 0 ? GENERATED.items : undefined;
  const parts = scope.parts(over);
  const isItem = (placeholder: string) =>
    placeholder.split('.')[0] === as && !['args', 'steps', 'previous'].includes(as);
  return {
    forEach:
      listIn(fixedText(parts) ?? '')?.slice(0, most) ?? `taskflowItems(${concatenation(parts)}, ${most ?? null})`,
    do: callOf(scope, { prompt: scope.with((placeholder) => isItem(placeholder) && { source: 'item' }).parts(task) }),
    jobs: jobsOf(scope),
    ...merged(scope),
  };
}

export function reduce(scope: Scope): Written {
  const { frame, phase } = scope;
  const from = frame.graph.named(phase.from);
  const labelled = (source: Phase) => {
    const [label, step] = [`${frame.heritage.graft ?? ''}${source.id}`, frame.step(source)];
    if (label === frame.id(source)) return step;
    return mapOf({ id: constant(label), status: `${step}.status`, output: `${step}.output` });
  };
  const sources = listOf(from.map(labelled));
  const callOn = (steps: string) => {
    const inner = scope.with(
      (placeholder) => placeholder === 'previous.output' && computed(`taskflowSources(${steps})`),
    );
    return callOf(scope, { prompt: inner.parts(phase.task) });
  };
  if (phase.reduceStrategy !== 'tree' || from.length < 2) return callOn(sources);

  const done = `(${sources}).filter(source, source.status == "done")`;
  const label = '"round-" + string(level) + "-batch-" + string(index + 1)';
  return {
    // With no source done there is still one call.
    reduce: from.every((source) => frame.graph.isDoneBefore(source, phase))
      ? sources
      : `cel.bind(done, ${done}, size(done) > 0 ? done : [dyn({})])`,
    batch: phase.batchSize ?? 2,
    jobs: 1,
    do: { ...callOn('items'), result: mapOf({ id: label, status: '"done"', output: 'self.output' }) },
    ...unstructured(scope),
  };
}

export function tournament(scope: Scope): Written {
  const { task = '', branches = [], variants = 3, judge, judgeAgent, mode } = scope.phase;
  const competitors = branches.length > 0 ? branches : Array.from({ length: variants }, () => ({ task }));
  const combine = mode === 'aggregate';
  const rubric = judge?.trim() ? scope.parts(judge) : [RUBRIC];
  const prompt = [
    ...rubric,
    '\n\n',
    computed('taskflowVariants(entries)'),
    '\n\n',
    combine ? HOW_TO_COMBINE : HOW_TO_PICK,
  ];
  return {
    tournament: branchesOf(scope, competitors),
    jobs: jobsOf(scope, competitors.length),
    judge: {
      ...callOf(scope, { prompt, agent: judgeAgent, isJudge: true }),
      optional: true,
      result: combine ? undefined : 'taskflowWinner(self.output, entries)',
    },
    combine: combine || undefined,
    ...unstructured(scope),
  };
}

export function race(scope: Scope): Written {
  const { frame, phase } = scope;
  frame.widest = Math.max(frame.widest, phase.branches?.length ?? 0);
  return { race: branchesOf(scope), cancelLosers: phase.cancelLosers, ...unstructured(scope) };
}

export function approval(scope: Scope): Written {
  const { frame, phase } = scope;
  const needs = frame.graph.needs(phase).map((need) => frame.step(need));
  const shown = needs.length > 0 ? ['\n\n', computed(`taskflowResult(${listOf(needs)}, [])`)] : [];
  return { ask: template([...scope.parts(phase.task || 'May the flow go on?'), ...shown]), onReject: 'continue' };
}

export function script(scope: Scope): Written {
  const { run = '', input, timeout = SCRIPT_TIMEOUT } = scope.phase;
  // A native shell line is neither blank nor holds `${{`.
  const line = (text: string) => (text.trim() && !text.includes(OPEN) ? text : ['sh', '-c', literal(text)]);
  const idleTimeout = scope.frame.flow.idleTimeout || CALL_DEFAULTS.idleTimeout;
  return {
    run: typeof run === 'string' ? line(run) : run.map((word) => word && scope.template(word)),
    stdin: input ? scope.template(input) : undefined,
    ...placeOf(scope),
    retries: 0,
    timeout: duration(timeout),
    idleTimeout: idleTimeout < timeout ? duration(timeout) : undefined,
    // Only the end is trimmed.
    output: inserted('("." + self.output).trim().substring(1)'),
  };
}
