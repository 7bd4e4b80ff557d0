import { explain, isOutage } from './api/errors.ts';

/** One look at GitHub, with the writes that follow from it. */
export class Round {
  /** What went wrong with one thing, and did not stop the others. */
  readonly problems: string[] = [];
  hasWritten = false;
  /** Writes are left for the next round, so that a backlog does not keep the run from reading. */
  isCutShort = false;
  /** Something on GitHub is under way that will let the run go on with nobody's help. */
  isAwaiting = false;
  #writingSince?: number;

  constructor(
    readonly length: number,
    readonly warn: (text: string) => void,
    readonly tell: (task: string, text: string) => void,
  ) {}

  async attempt(step: () => Promise<unknown>): Promise<void> {
    try {
      await step();
    } catch (error) {
      if (isOutage(error)) throw error;
      this.problems.push(explain(error));
    }
  }

  /** `step` says whether it wrote. */
  async write(step: () => Promise<boolean>): Promise<void> {
    this.isCutShort ||= Date.now() - (this.#writingSince ?? Infinity) > this.length;
    if (this.isCutShort) return;
    await this.attempt(async () => {
      if (!(await step())) return;
      this.hasWritten = true;
      this.#writingSince ??= Date.now();
    });
  }
}
