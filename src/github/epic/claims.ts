import type { IssueName } from '../../formats/mandrel/references.ts';
import type { Comment, Issues } from '../api/issues.ts';

const MARKER = '<!-- slipway:status ';

/** A run's status comment. Until the run has ended it holds the epic, also while nothing drives it. */
export interface Claim extends Comment {
  run: string;
  nonce: string;
  holds: boolean;
}

export const markerOf = ({ run, nonce, holds }: Pick<Claim, 'run' | 'nonce' | 'holds'>): string =>
  `${MARKER}${holds ? 'holds' : 'ended'} ${nonce} ${run} -->`;

/** Oldest first. */
export async function claimsOn(issues: Issues, epic: IssueName): Promise<Claim[]> {
  return (await issues.marked(epic, MARKER)).flatMap((comment) => {
    const [, state, nonce = '', run = ''] = /^\s*<!-- \S+ (\w+) (\w+) ([\w.-]+) -->/.exec(comment.body) ?? [];
    return state ? Object.assign(comment, { run, nonce, holds: state === 'holds' }) : [];
  });
}

export const heldBy = ({ run, url }: Claim): string =>
  `Another run, ${run}, holds this epic. Resume it where it was started. If it is gone for good, delete its comment ${url}`;
