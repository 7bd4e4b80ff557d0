import { PlanError, type Problem } from '../../plan/problem.ts';
import { type Path, type Source, sourceAt } from '../../plan/source.ts';

/** Deeper than any plan, and shallow enough that readers may recurse. */
export const MOST_DEPTH = 100;
export const TOO_DEEP = `a value holds itself, or values nest over ${MOST_DEPTH} levels deep; flatten them`;

/** A file of the largest size could otherwise hold more tiny values than fit in memory. */
export const tooMany = (most: number, unit: string): string =>
  `the plan has over ${most.toLocaleString('en')} ${unit}; split it up, or repeat tasks with \`forEach\``;

const MOST_FAULTS = 10_000;

/** Reports a fault at the value that `path` leads to. */
export type Report = (path: Path, message: string) => void;

/** What reading one file turns up. Reading goes on past a problem, so that all are reported at once. */
export class Findings {
  readonly file: string;
  readonly problems: Problem[] = [];
  readonly notes: string[] = [];

  constructor(file: string) {
    this.file = file;
  }

  /** `subject` names what is at fault, such as `task "api"`; it is empty for the top level. */
  report(subject: string, { line = 1 }: { line?: number }, message: string): void {
    this.problems.push({ file: this.file, line, message: subject ? `${subject}: ${message}` : message });
    if (this.problems.length < MOST_FAULTS) return;
    const last = `reading stops after ${MOST_FAULTS.toLocaleString('en')} faults; mend these first`;
    throw new PlanError([...this.problems, { file: this.file, line, message: last }]);
  }

  note(line: number | undefined, sentence: string): void {
    this.notes.push(line === undefined ? sentence : `Line ${line}: ${sentence}`);
  }

  /** For the faults within `source`. */
  about(subject: string, source: Source): Report {
    return (path, message) => this.report(subject, sourceAt(source, path), message);
  }
}
