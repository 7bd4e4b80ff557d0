import { isSealed } from '../../core/generations.ts';
import type { NodeSpec, Patch } from '../../core/graph.ts';
import { isOver, known, lineage, type Node, subtree } from '../../core/state.ts';
import { remade } from '../constructs/remake.ts';
import { fileUnder, someOf } from '../lists.ts';
import type { Surroundings } from '../running/delivery.ts';
import { groupPool, subjectOf } from '../subject.ts';
import type { Construct } from '../task.ts';
import { CommandError, refuseIf } from './commands.ts';
import { canStartAgain, isAskedAlike, mend, withdraw } from './demands.ts';
import type { Draft } from './draft.ts';
import { isAlike } from './tasks.ts';

// A part is a node that a construct has made: an item, a round, a competitor, or a task in one of these.

/** Carries the new definitions of constructs that have begun to their unfinished parts. */
export function withParts(world: Surroundings, draft: Draft, patch: Patch): Patch {
  const { state } = draft;
  const changed = new Map(patch.changed?.map((spec) => [spec.id, spec]));
  const pools = new Map(patch.pools?.map((pool) => [pool.name, pool]));
  const added = new Map(patch.nodes.map((spec) => [spec.id, spec]));
  const dropped = new Set(patch.dropped);
  const [finished, unfit]: [string[], string[]] = [[], []];
  let hasRemade = false;

  function redefine(group: Node, spec: NodeSpec): void {
    if (group.children.length === 0 || isOver(group) || isMadeAlike(group.spec, spec)) return;
    const { holder, specs, ...made } = remadeOrRefused(world, group, spec);
    hasRemade = true;
    for (const pool of made.pools) pools.set(pool.name, pool);
    const wholes = wholesOf(holder, specs);
    requireSameWholes(group, spec, holder, wholes);
    for (const [id, inside] of wholes) {
      const whole = known(state.nodes, id);
      const ids = new Set(inside.map((one) => one.id));
      const gone = writtenIn(whole).filter((part) => !ids.has(part.spec.id));
      if (hasEnded(whole)) finished.push(...(whole.status === 'done' && differs(inside) ? [id] : []));
      else if (gone.some(hasEnded) || !inside.every(fits)) unfit.push(id);
      else {
        gone.forEach(drop);
        inside.forEach(take);
      }
    }
  }

  const partOf = (id = '') => (state.nodes.get(id)?.isDropped ? undefined : state.nodes.get(id));
  const differs = (specs: NodeSpec[]) =>
    specs.some((spec) => !isAskedAlike(askedOf(partOf(spec.id)?.spec), askedOf(spec)));

  /** What has started keeps its kind, its place and its needs, and what has ended takes nothing new. */
  function fits(spec: NodeSpec): boolean {
    const [part, host] = [partOf(spec.id), partOf(spec.parent)];
    if (!part) return !host || !(isSealed(host) || isOver(host));
    const [isMoved, isRewired] = [placeOf, wiringOf].map((of) => !isAlike(of(part.spec), of(spec)));
    if (!isMoved && !isRewired) return true;
    return !draft.see(part).isStarted || (!isMoved && canStartAgain(part));
  }

  /** With what other commands of the edit had for it. */
  function drop(part: Node): void {
    const ids = new Set(subtree(part).map(({ spec }) => spec.id));
    draft.see(part);
    draft.forget(ids);
    for (const id of ids) changed.delete(id);
    dropped.add(part.spec.id);
  }

  function take(made: NodeSpec): void {
    const part = partOf(made.id);
    if (!part) return void added.set(made.id, made);
    // What edits have said to the part itself stays.
    const { amendment, context, contextAt, listedAs, wraps } = subjectOf(changed.get(made.id) ?? part.spec);
    const words = subjectOf(made);
    const told = { amendment: words.amendment ?? amendment, ...(contextAt && { context, contextAt }), listedAs };
    const spec = { ...made, task: { ...words, ...told } };
    if (wraps || isAlike(part.spec, spec)) return;
    if (hasEnded(part)) return void finished.push(...(part.status === 'done' && differs([spec]) ? [spec.id] : []));
    changed.set(spec.id, spec);
    const [was, is] = [askedOf(part.spec), askedOf(spec)];
    // Whether or not it is at work now: it may start before the edit is on disk.
    if (was.prompt !== is.prompt) draft.acts.push({ type: 'interrupt', id: spec.id });
    else if (!isAskedAlike(was, is)) withdraw(draft, [part]);
    if (spec.kind === 'work' || words.construct) mend(draft, part, words.construct);
    if (words.construct) draft.see(part);
    redefine(part, spec);
  }

  /** Shared paths order the tasks of different items, which may no longer have the same ones. */
  function loosenOrder(): void {
    const exists = (id: string) => added.has(id) || (partOf(id) !== undefined && !dropped.has(id));
    const standing = [...state.nodes.values()].filter((node) => !lineage(node).some(({ isRetired }) => isRetired));
    for (const spec of [...added.values(), ...standing.map(({ spec }) => changed.get(spec.id) ?? spec)]) {
      if (dropped.has(spec.id) || (spec.after ?? []).every(exists)) continue;
      (added.has(spec.id) ? added : changed).set(spec.id, { ...spec, after: spec.after?.filter(exists) });
    }
  }

  for (const spec of patch.changed ?? []) redefine(known(state.nodes, spec.id), spec);
  if (hasRemade) loosenOrder();
  for (const spec of [...added.values(), ...changed.values()]) {
    const [name, { jobs }] = [groupPool(spec.id), subjectOf(spec)];
    if (jobs !== undefined && jobs !== state.pools.get(name)?.limit) pools.set(name, { name, limit: jobs });
  }
  if (finished.length > 0) draft.remarks.push(`What is finished stays as it ran: ${someOf(finished, 3)}.`);
  if (unfit.length > 0) {
    draft.remarks.push(
      `What has got too far to take the new order of tasks goes on as it was written: ${someOf(unfit, 3)}. \`slipway amend\` still reaches it.`,
    );
  }
  return {
    ...patch,
    nodes: [...added.values()],
    dropped: [...dropped],
    changed: [...changed.values()],
    pools: [...pools.values()],
  };
}

function isMadeAlike(...specs: [NodeSpec, NodeSpec]): boolean {
  const [was, is] = specs.map(subjectOf).map(({ construct, position }) => {
    const { needs, amendment, context, parked, ...making } = construct ?? ({} as Partial<Construct>);
    return construct && [making, position];
  });
  return isAlike(was, is);
}

function remadeOrRefused(world: Surroundings, group: Node, spec: NodeSpec) {
  const [was, is] = [group.spec, spec].map((one) => subjectOf(one).construct);
  refuseIf(was?.kind !== is?.kind, `${spec.id} has begun, so it cannot become another kind of task; ${ANEW}`);
  const [from, to] = [was, is].map((task) => (task?.kind === 'parallel' ? task.repo : undefined));
  refuseIf(!isAlike(from, to), `${spec.id} has begun on its branch, which is settled; ${ANEW}`);
  try {
    return remade(world, { ...group, spec });
  } catch (error) {
    throw new CommandError(`${spec.id} cannot be made as it reads now: ${(error as Error).message}`);
  }
}

const ANEW = 'to start it anew, give it another id in the file, or use `slipway retry --as`';

/** The specs by the child of `holder` that they are, or are in. Each such whole takes a new definition entirely or not at all. */
function wholesOf(holder: Node, specs: NodeSpec[]): Map<string, NodeSpec[]> {
  const wholes = new Map<string, NodeSpec[]>();
  const owners = new Map<string, string>();
  for (const spec of specs) {
    const owner = spec.parent === holder.spec.id ? spec.id : known(owners, spec.parent);
    owners.set(spec.id, owner);
    fileUnder(wholes, owner, spec);
  }
  return wholes;
}

/** A construct's policy counts on the children that it has added. */
function requireSameWholes(group: Node, spec: NodeSpec, holder: Node, wholes: Map<string, NodeSpec[]>): void {
  const { kind } = subjectOf(spec).construct as Construct;
  if (kind === 'loop') return;
  const identities = (specs: NodeSpec[]) =>
    specs.flatMap((one) => {
      const { name, awaits, frame } = subjectOf(one);
      return (name ?? awaits) ? JSON.stringify([one.id, Object.values(frame?.values ?? {})]) : [];
    });
  const was = identities(holder.children.map((child) => child.spec));
  const is = identities([...wholes.values()].map(([whole]) => whole as NodeSpec));
  const { id } = group.spec;
  refuseIf(
    !isAlike(was.sort(), is.sort()),
    kind === 'forEach'
      ? `${id} has begun, so its list is settled; \`slipway drop ${holder.children[0]?.spec.id}\` or an \`if\` in its \`do\` leaves an item out, and further items take a new task`
      : `${id} has begun, so ${kind === 'reduce' ? 'its list and batches are' : 'the tasks directly in it are'} settled; ${ANEW}`,
  );
}

/** The node, and all in it that was lowered with it. */
const writtenIn = (node: Node): Node[] => [
  node,
  ...node.children.flatMap((child) => (child.isAdded ? [] : writtenIn(child))),
];

/** One that was skipped gets its turn again if its needs or its condition change. */
const hasEnded = (node: Node): boolean => node.isAttested === true || (isOver(node) && node.status !== 'skipped');

const placeOf = (spec: NodeSpec) => [
  spec.kind,
  spec.parent,
  spec.kind !== 'wait' && spec.tip,
  subjectOf(spec).construct?.kind,
];

/** A group has passed its condition once it is open, though nothing in it may have started. */
const wiringOf = (spec: NodeSpec) => [spec.needs, spec.kind === 'group' && spec.if];

function askedOf(spec: NodeSpec | undefined): { prompt?: string } {
  if (!spec) return {};
  const { action, conclusion, verify, amendment } = subjectOf(spec);
  return { ...action, ...conclusion, ...{ verify, amendment } } as { prompt?: string };
}
