import { isSealed } from '../../core/generations.ts';
import type { NodeSpec, Patch } from '../../core/graph.ts';
import { isOver, known, lineage, type Node, subtree } from '../../core/state.ts';
import { competitorIn } from '../constructs/contest.ts';
import { someOf } from '../lists.ts';
import type { Surroundings } from '../running/delivery.ts';
import { groupPool, subjectOf } from '../subject.ts';
import type { Construct } from '../task.ts';
import { canStartAgain, isAskedAlike, mend, withdraw } from './demands.ts';
import type { Draft } from './draft.ts';
import { keepingLane } from './patch.ts';
import { isAlike } from './tasks.ts';
import { wholesOf } from './wholes.ts';

// A part is a node that a construct has made: an item, a round, a competitor, or a task in one of these.

/** Carries the new definitions of constructs that have begun to their unfinished parts. */
export function withParts(world: Surroundings, draft: Draft, patch: Patch): Patch {
  const parts = new Parts(world, draft, patch);
  for (const spec of patch.changed ?? []) parts.redefine(known(draft.state.nodes, spec.id), spec);
  return parts.finish();
}

class Parts {
  readonly #added: Map<string, NodeSpec>;
  readonly #changed: Map<string, NodeSpec>;
  readonly #dropped: Set<string>;
  readonly #pools: Map<string, NonNullable<Patch['pools']>[number]>;
  /** Those that keep their old definition, because they are finished or cannot take the new. */
  readonly #finished: string[] = [];
  readonly #unfit: string[] = [];
  /** The parts that the new definitions do not have. */
  readonly #gone: Node[] = [];
  #hasRemade = false;

  constructor(
    readonly world: Surroundings,
    readonly draft: Draft,
    patch: Patch,
  ) {
    this.#added = new Map(patch.nodes.map((spec) => [spec.id, spec]));
    this.#changed = new Map(patch.changed?.map((spec) => [spec.id, spec]));
    this.#dropped = new Set(patch.dropped);
    this.#pools = new Map(patch.pools?.map((pool) => [pool.name, pool]));
  }

  redefine(group: Node, spec: NodeSpec): void {
    if (group.children.length === 0 || isOver(group) || isAlike(makingOf(group.spec), makingOf(spec))) return;
    const { wholes, pools } = wholesOf(this.world, group, spec);
    this.#hasRemade = true;
    for (const pool of pools) this.#pools.set(pool.name, pool);
    for (const [id, specs] of wholes) {
      const whole = known(this.draft.state.nodes, id);
      const ids = new Set(specs.map((one) => one.id));
      const gone = loweredWith(whole).filter((part) => !ids.has(part.spec.id));
      if (this.#hasEnded(whole)) this.#leave(competitorIn(whole), specs);
      else if (gone.some(isOverForGood) || this.#isRenumbered(specs) || !specs.every((one) => this.#fits(one)))
        this.#unfit.push((subjectOf(whole.spec).frame?.inputs ? group : competitorIn(whole)).spec.id);
      else {
        this.#gone.push(...gone);
        for (const one of specs) this.#take(one);
      }
    }
  }

  finish(): Patch {
    const { state, remarks } = this.draft;
    this.#dropGone();
    if (this.#hasRemade) this.#loosenOrder();
    const [nodes, changed] = [[...this.#added.values()], [...this.#changed.values()]];
    for (const spec of [...nodes, ...changed]) {
      const [name, { jobs }] = [groupPool(spec.id), subjectOf(spec)];
      if (jobs !== undefined && jobs !== state.pools.get(name)?.limit) this.#pools.set(name, { name, limit: jobs });
    }
    if (this.#finished.length > 0) remarks.push(`What is finished stays as it ran: ${someOf(this.#finished, 3)}.`);
    if (this.#unfit.length > 0) {
      remarks.push(
        `What has got too far to take the new order of tasks goes on as it was written: ${someOf(this.#unfit, 3)}. \`slipway amend\` still reaches it.`,
      );
    }
    return { nodes, changed, dropped: [...this.#dropped], pools: [...this.#pools.values()] };
  }

  #part(id = ''): Node | undefined {
    const node = this.draft.state.nodes.get(id);
    return node?.isDropped ? undefined : node;
  }

  #hasEnded(part: Node): boolean {
    return isOverForGood(part) && !this.draft.mayBeSentBack(part);
  }

  #leave(part: Node, specs: NodeSpec[]): void {
    const differs = (spec: NodeSpec) => !isAskedAlike(askedOf(this.#part(spec.id)?.spec), askedOf(spec));
    if (part.status === 'done' && specs.some(differs)) this.#finished.push(part.spec.id);
  }

  /** The ids of a checklist may be places. With a box more or fewer, a finished one would stand for other work. */
  #isRenumbered(specs: NodeSpec[]): boolean {
    const moves = specs.flatMap((spec) => {
      const part = this.#part(spec.id);
      const [from, to] = [part && subjectOf(part.spec).title, subjectOf(spec).title];
      return from === to ? [] : { from, to, isDone: part?.status === 'done' };
    });
    return moves.some(({ from, to, isDone }) => isDone && moves.some((one) => one.to === from || one.from === to));
  }

  /** What has started keeps its kind, its place and its needs, and what has ended takes nothing new. */
  #fits(spec: NodeSpec): boolean {
    const [part, host] = [this.#part(spec.id), this.#part(spec.parent)];
    if (!part) return !host || !(isSealed(host) || isOver(host));
    const [isMoved, isRewired] = [placeOf, wiringOf].map((of) => !isAlike(of(part.spec), of(spec)));
    if (!isMoved && !isRewired) return true;
    return !this.draft.see(part).isStarted || (!isMoved && canStartAgain(part));
  }

  #take(made: NodeSpec): void {
    const { draft } = this;
    const part = this.#part(made.id);
    if (!part) return void this.#added.set(made.id, made);
    // What edits have said to the part itself stays.
    const { amendment, context, contextAt, listedAs, wraps } = subjectOf(this.#changed.get(made.id) ?? part.spec);
    const words = subjectOf(made);
    const told = { amendment: words.amendment ?? amendment, ...(contextAt && { context, contextAt }), listedAs };
    const spec = keepingLane(part, { ...made, task: { ...words, ...told } });
    if (wraps || isAlike(part.spec, spec)) return;
    if (this.#hasEnded(part)) return void this.#leave(part, [spec]);

    this.#changed.set(spec.id, spec);
    const [was, is] = [askedOf(part.spec), askedOf(spec)];
    // Whether or not it is at work now: it may start before the edit is on disk.
    if (was.prompt !== is.prompt) draft.acts.push({ type: 'interrupt', id: spec.id });
    else if (!isAskedAlike(was, is)) withdraw(draft, [part]);
    if (spec.kind === 'work' || words.construct) mend(draft, part, words.construct);
    if (words.construct) draft.see(part);
    this.redefine(part, spec);
  }

  /** With what other commands of the edit had for them. */
  #dropGone(): void {
    const ids = new Set(this.#gone.flatMap(subtree).map(({ spec }) => spec.id));
    this.draft.forget(ids);
    for (const id of ids) this.#changed.delete(id);
    for (const part of this.#gone) {
      this.draft.see(part);
      this.#dropped.add(part.spec.id);
    }
  }

  /** Shared paths order the tasks of different items, which may no longer have the same tasks. */
  #loosenOrder(): void {
    const exists = (id: string) => this.#added.has(id) || (this.#part(id) !== undefined && !this.#dropped.has(id));
    const standing = [...this.draft.state.nodes.values()]
      .filter((node) => !lineage(node).some(({ isRetired, spec }) => isRetired || this.#dropped.has(spec.id)))
      .map(({ spec }) => this.#changed.get(spec.id) ?? spec);
    for (const spec of [...this.#added.values(), ...standing].filter(({ after = [] }) => !after.every(exists))) {
      const specs = this.#added.has(spec.id) ? this.#added : this.#changed;
      specs.set(spec.id, { ...spec, after: spec.after?.filter(exists) });
    }
  }
}

/** All that a construct's parts follow from. */
function makingOf(spec: NodeSpec): unknown {
  const { construct, position } = subjectOf(spec);
  const { needs, amendment, context, parked, ...making } = construct ?? ({} as Partial<Construct>);
  return construct && [making, position];
}

const loweredWith = (node: Node): Node[] => [
  node,
  ...node.children.flatMap((child) => (child.isAdded ? [] : loweredWith(child))),
];

/** One that was skipped gets its turn again if its needs or its condition change. */
const isOverForGood = (node: Node): boolean => node.isAttested === true || (isOver(node) && node.status !== 'skipped');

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
