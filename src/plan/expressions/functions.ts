import { resultIn } from '../answers/returns.ts';
import { TASKFLOW_FUNCTIONS } from './taskflow/index.ts';

/** It takes and gives plain JSON, and has as many arguments as `call` declares. */
export interface ExpressionFunction {
  call(...values: never[]): unknown;
  /** It touches this machine, or can run without bound, so a generated plan may not call it. */
  isLocal?: boolean;
}

/** What expressions can call besides CEL's own. */
export const FUNCTIONS: Record<string, ExpressionFunction> = {
  lines: { call: lines },
  json: { call: (text: string) => resultIn(text) ?? null },
  ...TASKFLOW_FUNCTIONS,
};

function lines(text: string): string[] {
  // A list that has silently lost its start would make a run look done.
  if (text.startsWith('[the start was cut]\n'))
    throw new Error('that output was too long to keep whole; have the task print less, or split it');
  return text.split(/\r?\n/).filter((line) => line.trim() !== '');
}
