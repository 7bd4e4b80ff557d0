import type { Verdict } from '../../core/events.ts';
import type { Work } from '../../core/state.ts';
import { firstWord } from '../../plan/answers/markers.ts';
import { type Command, CommandError } from '../../plan/edits/commands.ts';
import { Draft } from '../../plan/edits/draft.ts';
import { applyCommands } from '../edits/index.ts';
import { RefusalError } from '../errors.ts';
import type { Run } from '../run/index.ts';

// What an agent can find out about its task that changes the plan.

const MOST_WAITS = 5;

const waitsOf = ({ state }: Run, { spec }: Work) =>
  state.edits
    .flatMap(({ commands }) => commands as Command[])
    .filter((command): command is Extract<Command, { op: 'wait' }> => command.op === 'wait' && command.id === spec.id);

/**
 * Makes an edit of an agent's word that another task has to come first. The edit recalls the attempt, so nothing is spent
 * on it, and after a crash it is not judged again.
 */
export async function waitFor(run: Run, node: Work, evidence: string): Promise<Verdict> {
  const [on, reason] = firstWord(evidence.replace(/^task\s+/i, ''));
  if (waitsOf(run, node).length >= MOST_WAITS)
    return {
      type: 'blocked',
      reason: `it has waited for ${MOST_WAITS} other tasks, and now asks for ${on}: ${reason}`,
    };
  try {
    await applyCommands(run, 'agent', async () => [{ op: 'wait', id: node.spec.id, on, reason }]);
    return { type: 'interrupted' };
  } catch (error) {
    if (!(error instanceof RefusalError)) throw error;
    const { cause = error.message } = error;
    return { type: 'objected', objection: { type: 'invalid', reason: `it cannot wait for that task: ${cause}` } };
  }
}

/** Likewise for its word that only a person can do the task. */
export async function leaveToPerson(run: Run, { spec, landings }: Work, reason: string): Promise<Verdict> {
  const blocked: Verdict = { type: 'blocked', reason: `the agent says that it is a person's job: ${reason}` };
  // Its box is ticked by now, so the run must not end as if all were well.
  if (landings.length > 0) return blocked;
  const aside = { kind: 'yours', reason: reason || 'its agent says so', byAgent: true } as const;
  try {
    await applyCommands(run, 'agent', async (live) => [
      { op: 'change', task: { ...new Draft(run.state, live).task(spec.id), aside } },
    ]);
    return { type: 'interrupted' };
  } catch (error) {
    if (!(error instanceof RefusalError || error instanceof CommandError)) throw error;
    return blocked;
  }
}

/** Undoes that. */
export async function handBack(run: Run, id: string): Promise<void> {
  await applyCommands(run, 'planner', async (live) => {
    const { aside: _, ...task } = new Draft(run.state, live).task(id);
    return [{ op: 'change', task }];
  });
}

export function waited(run: Run, node: Work): string | undefined {
  const ids = waitsOf(run, node).map(({ on }) => on);
  return ids.length > 0
    ? `## Going on\nYou reported that this task needs ${ids.join(', ')} first. That work is in your worktree now, so finish this task.`
    : undefined;
}
