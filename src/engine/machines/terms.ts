import { randomBytes } from 'node:crypto';
import { resolve } from 'node:path';
import { git } from '../../git/git.ts';
import { remoteOf, urlOf } from '../../git/remote.ts';
import { type Checkout, largeFiles } from '../../git/repository.ts';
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

export const unusable = (address: string, error: unknown): string =>
  `Temporal cannot be used at ${address}: ${inFull(error)}\nTo try it out, start one with: temporal server start-dev`;

export const noWorker = (address: string): string =>
  `no worker has asked for work lately. Start one with: slipway worker --temporal ${address}`;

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
    const workers = await fleet.roster().catch((error) => {
      throw new RefusalError(unusable(address, error));
    });
    notes.push(workers.length > 0 ? `Workers: ${workers.join('; ')}` : `Warning: ${noWorker(address)}`);
    if (!ground || !remote) return terms;
    await fleet.publish({ place: ground.repository, remote: remote.name }, ground.first).catch((error: Error) => {
      throw new RefusalError(
        `The workers get the code from the remote ${remote.name}, which does not take it.\n${error.message}`,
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
