import { posix } from 'node:path';
import type { Audit } from '../../agents/handoff.ts';

const canonical = (path: string): string => posix.normalize(path.trim().replaceAll('\\', '/')).replace(/\/$/, '');

export function audit(evidence: string[], observed: string[] | undefined, reported: string[] = []): Audit {
  const outside = (paths: string[]) => {
    const known = new Set(paths.map(canonical));
    return evidence.filter((entry) => !known.has(canonical(entry.replace(/:.*/, ''))));
  };
  const reportedMatch = evidence.length > 0 && reported.length > 0 ? outside(reported).length === 0 : null;
  if (evidence.length === 0 || (!observed && reported.length === 0)) {
    const reason = evidence.length === 0 ? 'it gives no evidence' : 'the task has no diff, and reported no files';
    return { verdict: 'not-audited', source: null, reason, unmatched: [], reportedMatch };
  }
  const unmatched = outside(observed ?? reported);
  const where = observed ? "the task's diff" : 'the files that it reported';
  return {
    verdict: unmatched.length > 0 ? 'unconfirmed' : 'confirmed',
    source: observed ? 'observed' : 'reported',
    reason: unmatched.length > 0 ? `not in ${where}: ${unmatched.join(', ')}` : `all is in ${where}`,
    unmatched,
    reportedMatch,
  };
}
