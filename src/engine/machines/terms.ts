import { randomBytes } from 'node:crypto';
import { resolve } from 'node:path';
import { git } from '../../git/git.ts';
import { remoteOf, urlOf } from '../../git/remote.ts';
import { type Checkout, largeFiles } from '../../git/repository.ts';
import type { Fleet } from '../../workers/temporal/coordinator/fleet.ts';
import { inFull } from '../../workers/temporal/persist.ts';
import type { FleetTerms } from '../../workers/temporal/wire.ts';
import { RefusalError } from '../errors.ts';
import { loadFleet } from '../optional.ts';

/** What the user asks for with `--temporal`. */
export interface FleetWish {
  address: string;
  remote?: string;
  /** In milliseconds. */
  timeout?: number;
}

const USUAL_TIMEOUT = 30_000;

export const TO_REACH =
  'To try it out, start one with: temporal server start-dev\nFor one that is running, check TEMPORAL_NAMESPACE, TEMPORAL_API_KEY and TEMPORAL_TLS.';

export const noWorker = (address: string): string =>
  `no worker has asked for work lately. Start one with: slipway worker --temporal ${address}`;

/** Why the server may take no job. One that cannot be asked is refused. */
export async function flawOfServer(fleet: Fleet): Promise<string | undefined> {
  const { address, namespace } = fleet.terms;
  const takesJobs = await fleet.takesJobs().catch((error) => {
    throw new RefusalError(`Temporal cannot be used at ${address}: ${inFull(error)}\n${TO_REACH}`);
  });
  return takesJobs
    ? undefined
    : `${address}, namespace ${namespace}, has no standalone activities. Use Temporal 1.31 or later, and turn them on.`;
}

/** Tries Temporal and the remote, so that what would fail for every job is refused at once. */
export async function fleetTermsFor(
  { address, remote: name, timeout = USUAL_TIMEOUT }: FleetWish,
  ground: { repository: Checkout; first: string } | undefined,
  notes: string[],
): Promise<FleetTerms> {
  const { Fleet, namespaceAt } = await loadFleet();
  const remote = ground && (await remoteFor(ground.repository, name));
  const terms = { address, namespace: namespaceAt(address), nonce: randomBytes(8).toString('hex'), timeout, remote };
  const fleet = new Fleet(terms, '');
  try {
    const flaw = await flawOfServer(fleet);
    if (flaw) notes.push(`Warning: ${flaw}`);
    const workers = await fleet.roster();
    notes.push(workers.length > 0 ? `Workers: ${workers.join('; ')}` : `Warning: ${noWorker(address)}`);
    if (!ground || !remote) return terms;
    await fleet.publish({ place: ground.repository, remote: remote.name }, ground.first).catch((error: Error) => {
      throw new RefusalError(
        `The workers get the code from the remote ${remote.name}, which does not take it. Mend its URL or your credentials, or name another with --remote.\n${error.message}`,
      );
    });
    notes.push(`The code and all work on it pass through the remote ${remote.name}, under refs/slipway-transit/.`);
    return terms;
  } finally {
    await fleet.close();
  }
}

export async function remoteFor(
  repository: Checkout,
  asked: string | undefined,
): Promise<{ name: string; url: string }> {
  const name = asked ?? (await remoteOf(repository))?.name;
  if (name === undefined || !(await urlOf(repository, name))) {
    throw new RefusalError(
      `The workers get the code from a git remote, and there is none${asked ? ` named ${asked}` : ''}. Add one that they can reach with \`git remote add\`, and name it with --remote unless it is origin.`,
    );
  }
  const [large] = await largeFiles(repository);
  if (large)
    throw new RefusalError(`Files in Git LFS, such as ${large}, cannot travel to workers. Run it without --temporal.`);
  const url = await git(repository, ['remote', 'get-url', '--push', '--', name]);
  const isPath = !/^[^/]*:/.test(url);
  // A worker has credentials of its own, and these would be stored by Temporal.
  return { name, url: isPath ? resolve(repository.root, url) : url.replace(/^(https?:\/\/)[^/]*@/i, '$1') };
}
