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

  /** From now on, no change so far conflicts or fails the check. */
  forgive(): void {
    for (const change of [...this.#commits.values()].flat()) {
      change.file = change.isBroken = change.clashesWith = change.awaits = undefined;
    }
  }

  #missing(commit?: string, other?: string): Change[] {
    return this.changes(other).filter((change) => !this.changes(commit).includes(change));
  }
}
