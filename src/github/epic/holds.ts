import { shortName } from '../../formats/mandrel/references.ts';
import type { Epic } from './index.ts';
import type { Dependency, Story } from './story.ts';

export interface Hold {
  kind: 'running' | 'blocked' | 'failed' | 'unapproved' | 'stranded' | 'behind' | 'queued' | 'claimed';
  reason: string;
}

/** What keeps a story from starting, whatever room there is. */
export function holdOf(story: Story, { repo, checkpoint }: Epic, isRunning: boolean): Hold | undefined {
  if (story.stage === 'blocked')
    return { kind: 'blocked', reason: 'is labelled agent::blocked. To let it go on, take that label off' };
  if (isRunning) return { kind: 'running', reason: 'is being worked on' };
  if (checkpoint?.failed.includes(story.number))
    return { kind: 'failed', reason: 'has failed. To try again, set its status in the checkpoint to "pending"' };

  const needing = (state: Dependency['state']) =>
    story.needs.flatMap((need) => (need.state === state ? shortName(need, repo) : [])).join(', ');
  const [missing, dropped, open] = [needing('missing'), needing('dropped'), needing('open')];
  if (missing)
    return {
      kind: 'stranded',
      reason: `needs ${missing}, which does not exist or cannot be read. Correct or remove that dependency`,
    };
  if (dropped)
    return {
      kind: 'stranded',
      reason: `needs ${dropped}, which was closed without being done. Label that agent::done, or remove the dependency`,
    };
  if (story.isUnapproved)
    return { kind: 'unapproved', reason: 'is by someone without write access. To approve it, label it agent::ready' };
  return open ? { kind: 'behind', reason: `waits for ${open}` } : undefined;
}
