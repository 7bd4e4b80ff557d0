import { Effort } from './effort.ts';
import type { Phase } from './schema.ts';

/** The order among a flow's phases. */
export class Graph {
  readonly byId: Map<string, Phase>;
  /** In the order that taskflow starts them. Phases in or behind a cycle are absent. */
  readonly layers: Phase[][] = [];
  readonly #needs = new Map<Phase, Phase[]>();
  readonly #effort: Effort;

  constructor(phases: Phase[], effort = new Effort()) {
    this.#effort = effort;
    this.byId = new Map(phases.map((phase) => [phase.id, phase]));
    const unmet = new Map(phases.map((phase) => [phase, this.needs(phase).length]));
    const dependants = new Map(phases.map((phase) => [phase, [] as Phase[]]));
    for (const phase of phases) for (const need of this.needs(phase)) dependants.get(need)?.push(phase);
    const isReleased = (phase: Phase) => unmet.set(phase, (unmet.get(phase) ?? 0) - 1).get(phase) === 0;
    for (let layer = phases.filter((phase) => unmet.get(phase) === 0); layer.length > 0; ) {
      this.layers.push(layer);
      layer = layer.flatMap((phase) => dependants.get(phase)?.filter(isReleased) ?? []);
    }
  }

  named(ids: string[] = []): Phase[] {
    return [...new Set(ids)].flatMap((id) => this.byId.get(id) ?? []);
  }

  needs(phase: Phase): Phase[] {
    const needs = this.#needs.get(phase) ?? this.named([...(phase.dependsOn ?? []), ...(phase.from ?? [])]);
    this.#needs.set(phase, needs);
    return needs;
  }

  isBefore(ancestor: Phase, phase: Phase): boolean {
    return this.#reaches(phase, ancestor, (one) => this.needs(one));
  }

  /** Whether `phase` can only run once `ancestor` is done. */
  isDoneBefore(ancestor: Phase, phase: Phase): boolean {
    const met = (one: Phase) => (one.join === 'any' && this.needs(one).length > 1 ? [] : this.needs(one));
    return !ancestor.optional && this.#reaches(phase, ancestor, met);
  }

  /** How many groups of two or more phases hang together. */
  countGroups(): number {
    const groups = new Map([...this.byId.values()].map((phase) => [phase, [phase]]));
    for (const phase of groups.keys()) {
      for (const need of this.needs(phase)) {
        const joined = [...new Set([phase, need].flatMap((end) => groups.get(end) ?? []))];
        for (const member of joined) groups.set(member, joined);
      }
    }
    return [...new Set(groups.values())].filter((group) => group.length > 1).length;
  }

  #reaches(start: Phase, goal: Phase, next: (phase: Phase) => Phase[]): boolean {
    const seen = new Set([start]);
    for (const phase of seen) {
      for (const need of next(phase)) {
        this.#effort.spend('steps');
        if (need === goal) return true;
        seen.add(need);
      }
    }
    return false;
  }
}
