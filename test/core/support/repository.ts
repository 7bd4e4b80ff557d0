import type { BatchResult } from '../../../src/core/events.ts';
import type { Tip } from '../../../src/core/state.ts';
import { START } from './specs.ts';

/** What one attempt changed. */
export interface Change {
  by: string;
  /** Two changes to one file conflict, unless one was made on top of the other. */
  file?: number;
  /** It fails the check alone, together with a task's work, or until a task's work is there. */
  isBroken?: boolean;
  clashesWith?: string;
  awaits?: string;
  mends?: Change[];
}

/** A stand-in for git and the check. A commit is the set of changes that it holds. */
export class Repository {
  readonly #commits = new Map<string, Change[]>();
  /** The commits on which the check ran and passed. */
  readonly passed = new Set<string>();

  constructor(isBroken: boolean) {
    this.#commits.set(START, isBroken ? [{ by: START, isBroken }] : []);
  }

  changes(commit?: string): Change[] {
    return this.#commits.get(commit ?? '') ?? [];
  }

  holds(commit: string, other?: string): boolean {
    return this.#missing(commit, other).length === 0;
  }

  merge(head: string, work?: string, ...more: Change[]): string {
    const added = [...this.#missing(head, work), ...more];
    if (added.length === 0) return head;
    const commit = `c${this.#commits.size}`;
    this.#commits.set(commit, [...this.changes(head), ...added]);
    return commit;
  }

  conflicts(head: string, work?: string): boolean {
    const theirs = this.#missing(work, head);
    return this.#missing(head, work).some(({ file }) => file && theirs.some((change) => change.file === file));
  }

  /** The changes that make the check fail. */
  faults(commit: string): Change[] {
    const changes = this.changes(commit);
    const hasWorkOf = (task: string) => changes.some(({ by }) => by === task);
    return changes.filter(
      (change) =>
        !changes.some(({ mends }) => mends?.includes(change)) &&
        (change.isBroken ||
          (change.clashesWith && hasWorkOf(change.clashesWith)) ||
          (change.awaits && !hasWorkOf(change.awaits))),
    );
  }

  check(commit: string): boolean {
    if (this.faults(commit).length === 0) this.passed.add(commit);
    return this.passed.has(commit);
  }

  /** Merges a batch onto `start`, and checks it. */
  batch(start: string, batch: NonNullable<Tip['batch']>): BatchResult {
    const result: BatchResult = { type: 'merged', head: start, merged: [], conflicts: [] };
    for (const { spec, work } of batch.members) {
      if (this.conflicts(result.head, work)) {
        result.conflicts.push({ id: spec.id, objection: { type: 'conflict', reason: 'a conflict' } });
        continue;
      }
      const head = this.merge(result.head, work);
      result.merged.push({ id: spec.id, commit: head === result.head ? undefined : head });
      result.head = head;
    }
    const isRed = batch.checked && result.merged.length > 0 && !this.check(result.head);
    return isRed ? { ...result, red: { type: 'red', reason: 'the check failed' } } : result;
  }

  /** From now on, no change so far conflicts or fails the check. */
  forgive(): void {
    for (const change of [...this.#commits.values()].flat()) {
      change.file = change.isBroken = change.clashesWith = change.awaits = undefined;
    }
  }

  #missing(commit?: string, other?: string): Change[] {
    const held = new Set(this.changes(commit));
    return this.changes(other).filter((change) => !held.has(change));
  }
}
