import type { Path } from '../../plan/source.ts';
import { aboutCycle, nearestAmong, remedy, shown } from '../../plan/wording.ts';
import type { Graph } from './graph.ts';
import { type Breach, idleFault, phaseBreaches } from './phase-rules.ts';
import { placeholdersOf } from './placeholders.ts';
import type { Argument, Flow, Phase } from './schema.ts';

/** A warning is a fault only under `strictInterpolation`. */
export interface Finding {
  path: Path;
  message: string;
  isWarning?: boolean;
}

const inPhase = (index: number, [field, message, kind]: Breach): Finding => ({
  path: ['phases', index, ...[field].flat()],
  message,
  isWarning: kind === 'warning',
});

/** What the schema cannot say about a flow. */
export function* flowFindings(flow: Flow, graph: Graph): Generator<Finding> {
  if (flow.budget && Object.keys(flow.budget).length === 0) {
    yield { path: ['budget'], message: '`budget` caps nothing; give it `maxUSD` or `maxTokens`, or remove it' };
  }
  const idle = idleFault(flow.idleTimeout);
  if (idle) yield { path: ['idleTimeout'], message: idle };
  for (const [name, argument] of Object.entries(flow.args ?? {})) {
    const message = argumentFault(argument);
    if (message) yield { path: ['args', name], message };
  }
  const nearest = nearestAmong([...graph.byId.keys()]);
  const final = flow.phases.find((phase) => phase.final);
  for (const [index, phase] of flow.phases.entries()) {
    const breaches = [...phaseBreaches(phase, flow), ...orderBreaches(phase, graph, nearest)];
    if (graph.byId.get(phase.id) !== phase) breaches.push(['id', 'a later phase has the same id; rename one']);
    if (phase.final && phase !== final) {
      breaches.push(['final', `phase ${shown(final?.id)} is \`final\` too; keep it on one of them`]);
    }
    yield* breaches.map((breach) => inPhase(index, breach));
  }
  const cycle = cycleIn(flow, graph);
  if (cycle[0]) yield inPhase(flow.phases.indexOf(cycle[0]), ['dependsOn', aboutCycle(cycle.map(({ id }) => id))]);
}

function argumentFault(argument: Argument): string | undefined {
  if (argument.type === 'number') {
    const { minimum = -Infinity, maximum = Infinity, default: value } = argument;
    if (minimum > maximum) return '`minimum` is above `maximum`; swap them';
    if (value !== undefined && value < minimum) return `\`default\` must be ${minimum} or more, but it is ${value}`;
    if (value !== undefined && value > maximum) return `\`default\` must be ${maximum} or less, but it is ${value}`;
  }
  if (argument.type !== 'enum') return undefined;
  const { values, default: value } = argument;
  if (new Set(values).size < values.length) return '`values` holds a value twice; remove one';
  if (value === undefined || values.includes(value)) return undefined;
  return `\`default\` must be one of ${values.map(shown).join(', ')}, but it is ${shown(value)}`;
}

function* orderBreaches(phase: Phase, graph: Graph, nearest: (id: string) => string | undefined): Generator<Breach> {
  for (const field of ['dependsOn', 'from'] as const) {
    for (const [index, id] of (phase[field] ?? []).entries()) {
      if (graph.byId.has(id)) continue;
      yield [
        [field, index],
        `\`${field}\` names no phase ${shown(id)}; ${remedy(nearest(id), 'add it, or remove the name')}`,
      ];
    }
  }
  if (phase.join === 'any') return;
  for (const { path, segments } of placeholdersOf(phase)) {
    const other = segments[0] === 'steps' && graph.byId.get(segments[1] ?? '');
    if (!other || graph.isBefore(other, phase) || (other === phase && phase.type === 'loop')) continue;
    const fault =
      other === phase
        ? 'its own output, which only a loop can; name a phase that it depends on'
        : `phase ${shown(other.id)}, which may not have run yet; add that phase to \`dependsOn\``;
    yield [path, `\`${String(path[0])}\` reads ${fault}`];
  }
}

function cycleIn({ phases }: Flow, graph: Graph): Phase[] {
  const ordered = new Set(graph.layers.flat());
  const isStuck = (phase: Phase) => !ordered.has(phase);
  const trail = new Set<Phase>();
  let phase = phases.find(isStuck);
  for (; phase && !trail.has(phase); phase = graph.needs(phase).find(isStuck)) trail.add(phase);
  return phase ? [...trail].slice([...trail].indexOf(phase)) : [];
}

export const GENERATED = { phases: 100, concurrency: 16, items: 200, depth: 5 };

/** What a flow may not do when it comes from a `def`, or stands beneath one. */
export function* generatedFindings({ phases, concurrency = 0 }: Flow, graph: Graph, most: number): Generator<Finding> {
  const mayNot = (what: string) => `a generated flow may not ${what}`;
  const tooWide = mayNot(`have a \`concurrency\` above ${GENERATED.concurrency}; lower it`);
  if (phases.length > most) yield { path: ['phases'], message: mayNot(`have over ${most} phases here; join some`) };
  else if (graph.countGroups() > 1) {
    yield { path: ['phases'], message: mayNot('have separate groups of dependent phases; connect them') };
  }
  if (concurrency > GENERATED.concurrency) yield { path: ['concurrency'], message: tooWide };
  for (const [index, phase] of phases.entries()) {
    const forbidden = phase.score?.scorers.find(({ type }) => type === 'regex' || type === 'code-compiles');
    const breaches: (Breach | false | undefined)[] = [
      (phase.concurrency ?? 0) > GENERATED.concurrency && ['concurrency', tooWide],
      phase.type === 'script' && ['type', mayNot('run a script; use an agent phase')],
      phase.cwd !== undefined && ['cwd', mayNot('choose a folder; remove `cwd`')],
      phase.branches?.some(({ cwd }) => cwd !== undefined) && ['branches', mayNot('choose a folder; remove `cwd`')],
      Boolean(phase.context?.length) && ['context', mayNot('read files; remove `context`')],
      forbidden && ['score', mayNot(`have a ${forbidden.type} scorer; use another kind`)],
    ];
    yield* breaches.flatMap((breach) => (breach ? inPhase(index, breach) : []));
  }
}
