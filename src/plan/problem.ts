/** One fault of a plan or of its settings. The message says what to do about it. */
export interface Problem {
  message: string;
  file: string;
  /** Counted from 1. A fault of the whole file is at line 1. */
  line: number;
}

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
