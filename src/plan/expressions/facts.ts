/** What an expression can know of a task. */
export interface Facts {
  id: string;
  status: string;
  output: string;
  result: unknown;
  error: string;
  log: string;
  timedOut: boolean;
  rejected: boolean;
  generation: number;
  attempt: number;
  sendBacksMade: number;
  agent: string;
  files: unknown[];
  parts: Facts[];
}

export const FACTS: (keyof Facts)[] = [
  'id',
  'status',
  'output',
  'result',
  'error',
  'log',
  'timedOut',
  'rejected',
  'generation',
  'attempt',
  'sendBacksMade',
  'agent',
  'files',
  'parts',
];
