import type { Path } from '../../plan/source.ts';
import { shown } from '../../plan/wording.ts';
import { folderArgument, PLACEHOLDER, WORKSPACES } from './placeholders.ts';
import type { Flow, Phase, Score } from './schema.ts';

/** A rule that a phase breaks: where, and what to do. */
export type Breach = [field: string | Path, message: string, kind?: 'warning'];

type Kind = Phase['type'];

const REQUIRED: Partial<Record<Kind, (keyof Phase)[]>> = {
  agent: ['task'],
  map: ['over', 'task'],
  reduce: ['from', 'task'],
  loop: ['task', 'until'],
  parallel: ['branches'],
  script: ['run'],
};
const ONLY_ON: [keyof Phase, Kind[]][] = [
  ['run', ['script']],
  ['input', ['script']],
  ['score', ['gate']],
  ['reflexion', ['loop']],
  ['expect', ['agent', 'gate', 'reduce', 'loop']],
];
const NEVER_ON: [keyof Phase, Kind[]][] = [
  ['retry', ['script']],
  ['timeout', ['approval', 'flow']],
];
const RANGES: [keyof Phase, Kind, number, number][] = [
  ['maxIterations', 'loop', 1, 100],
  ['variants', 'tournament', 2, 20],
  ['maxNodes', 'expand', 1, 100],
  ['timeout', 'script', 1000, 300_000],
];
const WITHOUT_CALLS: Kind[] = ['script', 'approval', 'flow', 'expand'];
export const CACHEABLE: Kind[] = ['agent', 'parallel', 'map', 'reduce', 'flow'];
const MOST_TREE_CALLS = 256;

export function* phaseBreaches(phase: Phase, flow: Flow): Generator<Breach> {
  const { type } = phase;
  for (const field of REQUIRED[type] ?? []) {
    const value = phase[field] as string | unknown[] | undefined;
    if (!value?.length) yield [field, `\`${field}\` is missing or empty; every ${type} phase needs it`];
  }
  for (const [field, kinds] of ONLY_ON) {
    if (phase[field] === undefined || phase[field] === false || kinds.includes(type)) continue;
    yield [field, `\`${field}\` is for phases of type ${kinds.join(', ')}; remove it, or change \`type\``];
  }
  for (const [field, kinds] of NEVER_ON) {
    if (field in phase && kinds.includes(type)) yield [field, `${type} phases take no \`${field}\`; remove it`];
  }
  for (const [field, kind, least, most] of RANGES) {
    const value = phase[field];
    if (type !== kind || typeof value !== 'number' || (value >= least && value <= most)) continue;
    yield [field, `\`${field}\` must be from ${least} to ${most}, but it is ${value}`];
  }
  if (phase.expect && phase.output !== 'json') yield ['expect', '`expect` checks JSON; add "output": "json"'];
  if (phase.cache?.scope === 'cross-run' && !CACHEABLE.includes(type)) {
    yield ['cache', `${type} phases cannot be cached across runs; remove \`scope\``];
  }
  if ((phase.shareContext ?? flow.contextSharing) && !/^[\w.-]+$/.test(phase.id)) {
    yield ['id', 'the id of a phase that shares context holds only letters, digits, . and -; rename it'];
  }
  if (!WITHOUT_CALLS.includes(type)) {
    const idle = idleFault(phase.idleTimeout);
    if (idle) yield ['idleTimeout', idle];
    if ((phase.idleTimeout ?? flow.idleTimeout) === 0 && phase.timeout === undefined) {
      yield ['idleTimeout', 'with an `idleTimeout` of 0 a call could hang for ever; give the phase a `timeout`'];
    }
  }
  yield* kindBreaches(phase);
  if (phase.score) yield* scoreBreaches(phase.score);
  yield* folderBreaches(phase, flow);
  for (const [field, message] of warnings(phase, flow)) yield [field, message, 'warning'];
}

export function idleFault(value = 0): string | undefined {
  return value === 0 || value >= 1000 ? undefined : `\`idleTimeout\` must be 0, or 1000 or more, but it is ${value}`;
}

function* kindBreaches(phase: Phase): Generator<Breach> {
  const { type, task, branches = [], run, batchSize = 2 } = phase;
  if (type === 'gate' && !task && !phase.score) yield ['task', 'a gate needs a `task` or a `score`; add one'];
  if (type === 'tournament' && !task && branches.length === 0) {
    yield ['task', 'a tournament needs a `task` or `branches`; add one'];
  }
  if ((type === 'race' && branches.length < 2) || (type === 'tournament' && branches.length === 1)) {
    yield ['branches', `a ${type} needs two or more \`branches\`; add some`];
  }
  if (type === 'flow' && Boolean(phase.use) === 'def' in phase) {
    yield ['use', 'give a flow phase exactly one of `use` and `def`'];
  }
  if (type === 'expand' && !('def' in phase)) yield ['def', '`def` is missing; every expand phase needs it'];
  if (type === 'script') {
    const placeholder = typeof run === 'string' && run.match(PLACEHOLDER)?.[0];
    if (placeholder) {
      yield [
        'run',
        `a shell line may not hold ${placeholder}; give \`run\` as a list, use \`input\`, or drop the braces`,
      ];
    }
    if (run?.[0] === '') yield ['run', 'the first item of `run` must name a program'];
    if (phase.output === 'json')
      yield ['output', 'a script gives text; remove `output`, and read it as {steps.ID.json}'];
  }
  if (type !== 'reduce') return;
  if (!Number.isInteger(batchSize) || batchSize < 2) {
    yield ['batchSize', `\`batchSize\` must be a whole number, 2 or more, but it is ${batchSize}`];
  } else if (phase.reduceStrategy === 'tree' && treeCalls(phase.from?.length ?? 0, batchSize) > MOST_TREE_CALLS) {
    yield ['from', `this tree needs over ${MOST_TREE_CALLS} calls; raise \`batchSize\``];
  }
}

function treeCalls(inputs: number, batchSize: number): number {
  const calls = Math.ceil(inputs / batchSize);
  return calls > 1 ? calls + treeCalls(calls, batchSize) : calls;
}

function* scoreBreaches({ scorers, combine, weights, threshold, judge }: Score): Generator<Breach> {
  for (const [index, scorer] of scorers.entries()) {
    if (scorer.type === 'length-range' && (scorer.min ?? scorer.max) === undefined) {
      yield [['score', 'scorers', index], 'a length-range scorer needs `min` or `max`; add one'];
    }
  }
  const wanted = scorers.length + (judge ? 1 : 0);
  if (combine === 'weighted' && weights?.length !== wanted) {
    const last = judge ? ', and a last for the judge' : '';
    yield [['score', 'weights'], `\`weights\` must hold ${wanted}: one for each scorer${last}`];
  }
  if (combine !== 'weighted' && (weights ?? threshold)) {
    yield [['score', weights ? 'weights' : 'threshold'], '`weights` and `threshold` need "combine": "weighted"'];
  }
}

function* folderBreaches(phase: Phase, { args = {} }: Flow): Generator<Breach> {
  const isPath = (cwd = '') => !WORKSPACES.includes(cwd) && !/[{}]/.test(cwd);
  const argument = folderArgument(phase);
  if (argument) {
    if (args[argument]?.type !== 'relative-path') {
      yield ['cwd', `\`cwd\` reads argument ${shown(argument)}; declare it with "type": "relative-path"`];
    }
    if (phase.cache?.scope === 'cross-run') yield ['cache', 'with an argument as `cwd`, remove the `cross-run` scope'];
    if (phase.retry?.max) yield ['retry', 'with an argument as `cwd`, `retry.max` must be 0'];
  } else if (/[{}]/.test(phase.cwd ?? '')) {
    yield ['cwd', '`cwd` must be a path without braces, temp, dedicated, worktree, or exactly {args.NAME}'];
  }
  for (const [index, { cwd }] of (phase.branches ?? []).entries()) {
    if (cwd === undefined) continue;
    const at = ['branches', index, 'cwd'];
    if (phase.type !== 'parallel') yield [at, 'only the branches of a parallel phase take a `cwd`; remove it'];
    else if (!isPath(cwd)) yield [at, `a branch's \`cwd\` must be a plain path; put ${shown(cwd)} on the phase`];
    else if (!isPath(phase.cwd))
      yield [at, `a branch cannot leave the phase's ${shown(phase.cwd)}; remove its \`cwd\``];
  }
}

function* warnings(phase: Phase, flow: Flow): Generator<Breach> {
  const { type } = phase;
  const idle = (field: string, unless: string): Breach => [field, `\`${field}\` does nothing ${unless}; remove it`];
  for (const field of ['until', 'maxIterations', 'convergence']) {
    if (field in phase && type !== 'loop') yield idle(field, 'outside a loop');
  }
  if (type === 'reduce' && 'batchSize' in phase && phase.reduceStrategy !== 'tree') {
    yield idle('batchSize', 'without "reduceStrategy": "tree"');
  }
  if ('idleTimeout' in phase && WITHOUT_CALLS.includes(type)) yield idle('idleTimeout', `on ${type} phases`);
  if (phase.eval?.length && phase.score)
    yield ['eval', 'when every `eval` holds, `score` is not tried; keep one of them'];
  if (phase.idempotent !== false) return;
  if (type === 'approval' || type === 'flow') yield idle('idempotent', `on ${type} phases`);
  if (phase.cache?.scope ? phase.cache.scope === 'cross-run' : flow.incremental) {
    yield ['idempotent', 'a phase that is not idempotent is never cached; give it "cache": { "scope": "off" }'];
  }
}
