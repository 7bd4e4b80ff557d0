/** One fault of a plan or of its settings. The message says what to do about it. */
export interface Problem {
  message: string;
  file: string;
  /** Counted from 1. A fault of the whole file is at line 1. */
  line: number;
}

/** A problem, before it is tied to a file. */
export type Fault = Omit<Problem, 'file'>;

/** Every fault that was found, in the order of the file. */
export class PlanError extends Error {
  override readonly name = 'PlanError';
  readonly problems: Problem[];

  constructor(problems: Problem[]) {
    const sorted = problems.toSorted((a, b) => a.file.localeCompare(b.file) || a.line - b.line);
    super(sorted.map(({ file, line, message }) => `${file}:${line}: ${message}`).join('\n'));
    this.problems = sorted;
  }
}

/** A fault that ends the reading of a file. */
export function fileError(file: string, message: string, line = 1): PlanError {
  return new PlanError([{ file, line, message }]);
}

export function throwAny(problems: Problem[]): void {
  // An alias, a name used twice on a line, or a file used twice finds one fault several times.
  const distinct = new Map(problems.map((problem) => [`${problem.file}:${problem.line} ${problem.message}`, problem]));
  if (distinct.size > 0) throw new PlanError([...distinct.values()]);
}
