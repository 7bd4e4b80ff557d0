import { adapters } from '../../agents/index.ts';
import { subtree, type Work } from '../../core/state.ts';
import { type Command, refuseIf } from '../../plan/edits/commands.ts';
import type { Draft } from '../../plan/edits/draft.ts';
import { actionOf } from '../../plan/subject.ts';
import { writeJson } from '../../system/files.ts';
import { jobFiles } from '../../workers/folder.ts';
import { tellAttempt } from '../../workers/notes.ts';
import { contextSection } from '../attempt/steering.ts';
import type { Run } from '../run/index.ts';

type Context = Extract<Command, { op: 'context' }>;

/** How context gets to its agents. It is stored first, so one that cannot be told after all is there at the next start. */
export interface Route {
  /** For the user, as far as it is known beforehand. */
  account: string;
  /** Tells the agents that can hear it, once the edit is on disk, and gives the final account. */
  deliver?(): Promise<string>;
}

const LATER = 'without `--deliver live`, it gets the context at its next start';

export function routeOf(run: Run, draft: Draft, { id, note, deliver }: Context, at: number): Route {
  const node = draft.standing(id).status === 'running' ? draft.node(id) : undefined;
  const working = [...run.state.attempting].filter((one) => !one.isRecalled && node && subtree(node).includes(one));
  const adapterOf = (one: Work) => {
    const action = actionOf(one);
    const agent =
      action && 'agent' in action && action.protocol === undefined ? run.agent(action.agent).agent : undefined;
    return agent?.type === 'adapter' ? adapters[agent.use] : undefined;
  };
  // One that is interrupted needs a coordinator to go on.
  const reachable =
    deliver === 'next' ? [] : working.filter((one) => adapterOf(one)?.hearsNotes || (adapterOf(one) && run.isDriven));
  refuseIf(
    deliver === 'live' && reachable.length === 0,
    working.length > 0
      ? `the agent of ${id} cannot be told anything in mid-turn; ${LATER}`
      : `${id} has no turn under way; ${LATER}`,
  );
  const later = `${id} gets the context at its next start${working.length > 0 ? ', if it has one: the attempt under way does not see it' : ''}.`;
  if (reachable.length === 0) return { account: later };

  const hearing = reachable.filter((one) => adapterOf(one)?.hearsNotes);
  for (const one of reachable) {
    draft.see(one);
    if (!hearing.includes(one)) draft.acts.push({ type: 'interrupt', id: one.spec.id });
  }
  if (hearing.length === 0) return { account: `${id} is interrupted, and goes on with the context.` };
  const account = `${id} gets the context in its current turn.`;
  const folders = hearing.map((one) => run.layout.attempt(one, one.attempts));
  const tell = async (folder: string) => {
    const wasHeard = await tellAttempt(folder, contextSection(note));
    if (wasHeard) writeJson(jobFiles(folder).heard, at);
    return wasHeard;
  };
  return {
    account,
    deliver: async () => ((await Promise.all(folders.map(tell))).includes(true) ? account : later),
  };
}
