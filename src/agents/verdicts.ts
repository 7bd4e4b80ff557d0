import type { Adapter, Exit, Verdict } from './agent.ts';
import { oneLine } from './describe.ts';

/** One refusal may only mean a token that is about to be refreshed; this many in a row do not. */
export const HOPELESS_RETRIES = 3;

export const CHECK_ACCOUNT = "Check the account's standing and billing, or use another agent.";
export const CHOOSE_MODEL = 'Name a `model` that this account can use.';

/** A fault that a person must mend: the program's own words, then what to do. */
export const unusable = (title: string, said: string, remedy: string): Verdict => ({
  type: 'unusable',
  reason: `${title} says "${oneLine(said)}". ${remedy}`,
});

export const notFound = ({ title, program: usual, install }: Adapter, program: string): string =>
  `${title} (${program}) was not found. ${program === usual ? `Install it with: ${install}` : "Install it, or correct the agent's `program`."}`;

/** The verdict on a program that ended without its final event. */
export function cutShort(title: string, exit: Exit, began: boolean): Verdict {
  if (exit.signal) return { type: 'died', reason: `${title} was killed by ${exit.signal}.` };

  const complaint = exit.stderr.match(/^error\b(.*:\n)?.*/im)?.[0];
  if (complaint && !began) {
    const outdated = /unknown option|unexpected argument/.test(complaint);
    return unusable(title, complaint, outdated ? `Update ${title}.` : `Check ${title}'s configuration.`);
  }
  const lastWords = oneLine(complaint ?? exit.stderr.trim().split('\n').at(-1) ?? '');
  const ending = `${title} exited with status ${exit.code} before it had finished`;
  return { type: 'died', reason: lastWords ? `${ending}: ${lastWords}` : `${ending}.` };
}
