import { CommandError } from '../../plan/edits/commands.ts';
import { PlanError } from '../../plan/problem.ts';
import { RefusalError } from '../errors.ts';

/** The error's `cause` is the reason alone. */
export const refusal = (name: string, cause: string) =>
  new RefusalError(`${name} is refused: ${cause.replace(/[^.?]$/, '$&.')} Nothing was changed.`, { cause });

export async function refusing<T>(name: string, attempt: () => Promise<T>): Promise<T> {
  try {
    return await attempt();
  } catch (error) {
    if (error instanceof PlanError) throw refusal(name, error.problems.map(({ message }) => message).join('; and '));
    throw error instanceof CommandError ? refusal(name, error.message) : error;
  }
}
