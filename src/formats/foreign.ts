import type { Source } from '../plan/source.ts';
import type { Findings } from './native/findings.ts';

/** Another tool's JSON format. It has no runtime: its files are translated to the native form, and read as that. */
export interface ForeignFormat {
  name: string;
  /** Told by the top level alone, so that a broken file still gets its own format's errors. */
  recognises(root: Source): boolean;
  /** `cwd` is the folder that the plan is to run in. Undefined when it has reported a fault. */
  translate(root: Source, findings: Findings, cwd: string): Promise<Translation | undefined>;
  /** Whether a plan that an agent wrote, in no stated format, can only be in this one. */
  recognisesGenerated?(answer: string): boolean;
  /** For a plan that an agent wrote. Throws a PlanError with its faults. */
  translateGenerated?(answer: string, options: Record<string, unknown>, cwd: string): Promise<Translation>;
}

export interface Translation {
  /** A native plan as it would be written. A Map keeps ids such as `2` and `1` in their order. */
  document: Record<string, unknown>;
  /** The line of each top-level task in the original. */
  lines: Map<string, number>;
}
