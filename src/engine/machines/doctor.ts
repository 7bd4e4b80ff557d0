import { resolveCommit } from '../../git/objects.ts';
import { pushRef } from '../../git/remote.ts';
import type { Checkout } from '../../git/repository.ts';
import type { Fleet } from '../../workers/temporal/coordinator/fleet.ts';
import { ROLL, refsOf } from '../../workers/temporal/wire.ts';
import { loadFleet, loadWorker } from '../optional.ts';
import type { Examine, Result } from '../project/doctor.ts';
import { type FleetWish, flawOfServer, noWorker, remoteFor } from './terms.ts';

const NONCE = 'doctor';

/** Looks at what a run with `--temporal` depends on besides. It starts no job, and leaves nothing on the remote. */
export async function examineMachines(
  examine: Examine,
  { address, remote }: FleetWish,
  checkout?: Checkout,
): Promise<void> {
  if (checkout) await examine('remote', () => transit(checkout, remote));
  if (!(await examine('packages', packages))) return;
  const withFleet = (look: (fleet: Fleet) => Promise<Result>) => async () => {
    const { Fleet, namespaceAt } = await loadFleet();
    const fleet = new Fleet({ address, namespace: namespaceAt(address), nonce: NONCE, timeout: 0 }, '');
    return look(fleet).finally(() => fleet.close());
  };
  if (await examine('temporal', withFleet(server))) await examine('workers', withFleet(workers));
}

async function transit(checkout: Checkout, asked?: string): Promise<Result> {
  const { name, url } = await remoteFor(checkout, asked);
  const head = await resolveCommit(checkout, 'HEAD');
  if (!head) return ['warning', `${name} cannot be tried until there is a commit to push.`];
  return pushRef(checkout, name, head, `${refsOf(NONCE)}/trial`, '--dry-run').then(
    () => ['ok', `${name} (${url}) can be pushed to`],
    (error: Error) => [
      'problem',
      `${name} cannot be pushed to. Mend its URL or your credentials, or name another with --remote.\n${error.message}`,
    ],
  );
}

async function packages(): Promise<Result> {
  await loadFleet();
  await loadWorker();
  return ['ok', "Temporal's client and worker are installed"];
}

async function server(fleet: Fleet): Promise<Result> {
  const flaw = await flawOfServer(fleet);
  return flaw ? ['problem', flaw] : ['ok', `${fleet.terms.address}, namespace ${fleet.terms.namespace}`];
}

async function workers(fleet: Fleet): Promise<Result> {
  // Workers of earlier releases are not on the roll.
  const seen = new Set([...(await fleet.roster(ROLL)), ...(await fleet.roster())]);
  return seen.size > 0 ? ['ok', [...seen].sort().join('\n')] : ['warning', noWorker(fleet.terms.address)];
}
