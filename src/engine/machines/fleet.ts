import { dirname } from 'node:path';
import { sweepRefs } from '../../git/remote.ts';
import type { Fleet } from '../../workers/temporal/coordinator/fleet.ts';
import { type FleetTerms, refsOf } from '../../workers/temporal/wire.ts';
import { loadFleet } from '../optional.ts';
import type { Run } from '../run/index.ts';

export async function openFleet(run: Run, terms: FleetTerms): Promise<Fleet> {
  const route = terms.remote && { place: run.landing.repository, remote: terms.remote.name };
  // The project's folder, as products from the cache lie in other runs.
  return new (await loadFleet()).Fleet(terms, dirname(dirname(run.layout.folder)), route);
}

/** With no coordinator to do it. If Temporal is out of reach, the next one does. */
export async function recallJobs(run: Run, terms: FleetTerms, folders: string[]): Promise<void> {
  const fleet = await openFleet(run, terms);
  const { recallJob } = await import('../../workers/temporal/coordinator/relay.ts');
  await Promise.allSettled(folders.map((folder) => recallJob(fleet, folder)));
  await fleet.close();
}

/** For a run with no job under way, whose work is all here. What cannot be removed now is, the next time. */
export async function sweepTransit(run: Run): Promise<void> {
  const { remote, nonce = '' } = run.record.temporal ?? {};
  if (remote) await sweepRefs(run.landing.repository, remote.name, refsOf(nonce)).catch(() => {});
}
