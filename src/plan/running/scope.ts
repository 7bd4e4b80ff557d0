import { budgetKey, drawn, known, lineage, type Node } from '../../core/state.ts';
import { parseJson, resultIn } from '../answers/returns.ts';
import type { Scope } from '../expressions/expression.ts';
import type { Facts } from '../expressions/facts.ts';
import { type Frame, prefixOf, subjectOf } from '../subject.ts';
import type { Take } from '../task.ts';
import type { Delivery, Surroundings } from './delivery.ts';

const NOT_YET_RUN = {
  status: 'pending',
  output: '',
  result: null,
  error: '',
  timedOut: false,
  rejected: false,
  files: [],
  parts: [],
};

/** What a node's expressions see. `inner` is the frame of a child that is about to be added to it. */
export function scopeOf(world: Surroundings, node: Node, inner?: Frame): Scope {
  const frames = framesOf(node, inner);
  const facts = (id: string) => factsOf(world, known(world.state.nodes, id));
  const variables = new Map<string, () => unknown>([['run', () => world.run]]);
  for (const { values = {}, gathers } of frames.toReversed()) {
    for (const [name, value] of Object.entries(values)) variables.set(name, () => value);
    if (gathers) variables.set('items', () => gathers.map(facts).filter(isDone).map(valueIn));
  }
  const judge = lineage(node).find(({ spec }) => subjectOf(spec).judges);
  if (judge) variables.set('entries', () => subjectOf(judge.spec).judges?.entries.map(facts));

  const found = (other: Node | undefined) => other && factsOf(world, other);
  const isInLoop = frames.some(({ previous }) => previous !== undefined);
  return {
    inputs: frames.at(-1)?.inputs ?? world.inputs,
    task: (id) => found(taskIn(world, frames, id, judge)),
    previous: isInLoop ? (id) => found(previousIn(world, frames, id)) ?? { id, ...NOT_YET_RUN } : undefined,
    self: () => factsOf(world, node),
    variables: Object.fromEntries(variables),
  };
}

/** The task whose products `node` takes. */
export function sourceOf(world: Surroundings, node: Node, { from, previous, outer }: Take): Node | undefined {
  const construct = outer && lineage(node).find((one) => one !== node && subjectOf(one.spec).construct);
  const frames = construct ? framesOf(construct).filter(({ names }) => names !== prefixOf(construct)) : framesOf(node);
  return (previous ? previousIn : taskIn)(world, frames, from);
}

/** From the inside out, as far as the plan that the node is in. */
function framesOf(node: Node, inner?: Frame): Frame[] {
  const frames = inner ? [inner] : [];
  for (const one of lineage(node)) {
    if (frames.at(-1)?.inputs) break;
    const { frame, construct } = subjectOf(one.spec);
    const kind = construct?.kind;
    if (kind === 'parallel' || kind === 'race' || kind === 'tournament') frames.push({ names: prefixOf(one) });
    if (frame) frames.push(frame);
  }
  return frames;
}

function taskIn({ state }: Surroundings, frames: Frame[], id: string, except?: Node): Node | undefined {
  const prefixes = [...frames.flatMap(({ names }) => names ?? []), ...(frames.at(-1)?.inputs ? [] : [''])];
  return prefixes.map((prefix) => state.nodes.get(prefix + id)).find((node) => node && node !== except);
}

function previousIn({ state }: Surroundings, frames: Frame[], id: string): Node | undefined {
  const round = frames.find(({ previous, names }) => previous !== undefined && state.nodes.has(names + id));
  return round && state.nodes.get(round.previous + id);
}

export const isDone = ({ status }: { status: string }): boolean => status === 'done';

/** Its result, or else its text. */
const valueIn = ({ result, output }: Facts): unknown => result ?? output;

export function resultOf(node: Node, { text, result }: Delivery): unknown {
  if (result !== undefined) return result;
  return (subjectOf(node.spec).action?.returns ? resultIn : parseJson)(text) ?? null;
}

/** How an attempt failed. `log` is what its program printed, which is not kept with the task. */
export interface Failure {
  reason: string;
  timedOut?: boolean;
  log?: string;
}

/** Nothing is loaded until it is read. `given` is a delivery that is still being judged. */
export function factsOf(world: Surroundings, node: Node, given?: Delivery, failure?: Failure): Facts {
  const { name = node.spec.id, action, wraps } = subjectOf(node.spec);
  const [competitor] = node.children;
  if (wraps && competitor) {
    // One that is done has still not finished until its tip has passed the check.
    const inner = factsOf(world, competitor);
    const isOut = isDone(competitor) && !isDone(node) && node.outcome !== 'open';
    return isOut ? { ...inner, status: 'failed', error: 'its work does not pass the check' } : inner;
  }
  let loaded = given;
  const delivery = () => (loaded ??= world.load(node.output, node));
  return {
    id: name,
    status: given ? (failure === undefined ? 'done' : 'failed') : node.status,
    error: failure?.reason ?? (node.status === 'failed' || node.status === 'blocked' ? (node.reason ?? '') : ''),
    log: failure?.log ?? '',
    timedOut:
      (failure ?? (node.status === 'failed' && node.ending?.type === 'failed' ? node.ending : undefined))?.timedOut ??
      false,
    rejected: (node.status === 'done' || node.status === 'failed') && node.wasRejected === true,
    generation: node.generation,
    sendBacksMade: world.state.budgets.get(budgetKey(node.spec.id, 'sendBacks'))?.spent ?? 0,
    attempt: drawn(world.state, node, 'retries') + 1,
    agent: action && 'agent' in action ? (action.role ?? action.agent) : '',
    get output() {
      return delivery().text;
    },
    get result() {
      return resultOf(node, delivery());
    },
    get files() {
      return delivery().files ?? [];
    },
    get parts() {
      return partsOf(node).map((part) => factsOf(world, part));
    },
  };
}

/** The tasks in a node, seen through the groups that only hold them. */
export function partsOf({ spec, children }: Node): Node[] {
  const kind = subjectOf(spec).construct?.kind;
  if (spec.kind === 'work') return children.flatMap(partsOf);
  const branch = children.find((child) => subjectOf(child.spec).isBranch);
  if (branch) return partsOf(branch);
  if (kind === 'loop' || kind === 'plan' || kind === 'planner') {
    return children.slice(-1).flatMap((last) => (subjectOf(last.spec).plans ? [] : partsOf(last)));
  }
  return children.filter((child) => {
    const { authored, wraps, judges } = subjectOf(child.spec);
    return (authored || wraps) && !judges;
  });
}
