import type { Turn } from '../../agents/agent.ts';
import type { AttemptJob } from '../../workers/job.ts';

/** What a feature adds to an attempt. */
export interface Equipment {
  env?: Record<string, string>;
  /** Parts of the prompt. */
  sections?: string[];
  turn?: Pick<Turn, 'folders' | 'readable' | 'toolServer' | 'granted'>;
  job?: Partial<AttemptJob>;
}

export const combine = (...all: Equipment[]): Equipment => all.reduce(pair);

function pair(one: Equipment, other: Equipment): Equipment {
  const both = (a?: string[], b?: string[]) => (a ?? b) && [...(a ?? []), ...(b ?? [])];
  return {
    env: { ...one.env, ...other.env },
    sections: both(one.sections, other.sections),
    turn: {
      ...one.turn,
      ...other.turn,
      folders: both(one.turn?.folders, other.turn?.folders),
      readable: both(one.turn?.readable, other.turn?.readable),
    },
    job: { ...one.job, ...other.job },
  };
}
