import { TASKFLOW_FUNCTIONS } from './dialects/taskflow/index.ts';
import { resultIn } from './returns.ts';

/** It takes and gives plain JSON, and has as many arguments as `call` declares. */
export interface ExpressionFunction {
  call(...values: never[]): unknown;
  /** It touches this machine, or can run without bound, so a generated plan may not call it. */
  isLocal?: boolean;
}

/** What expressions can call besides CEL's own. */
export const FUNCTIONS: Record<string, ExpressionFunction> = {
  lines: { call: (text: string) => text.split(/\r?\n/).filter((line) => line.trim() !== '') },
  json: { call: (text: string) => resultIn(text) ?? null },
  ...TASKFLOW_FUNCTIONS,
};
