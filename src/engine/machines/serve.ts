import { LABEL, MOST_LABELS } from '../../plan/plan.ts';
import { inFull } from '../../workers/temporal/persist.ts';
import type { Offer } from '../../workers/temporal/wire.ts';
import type { Service } from '../../workers/temporal/worker/index.ts';
import { RefusalError } from '../errors.ts';
import { loadWorker } from '../optional.ts';
import { findProject, homeFolder } from '../project/home.ts';
import { installedAgents } from '../start/cast.ts';
import { TO_REACH } from './terms.ts';

type Wish = Pick<Service, 'address' | 'slots' | 'labels' | 'signal' | 'say'> & { agents?: string[] };

/** Makes this process a worker for runs on other machines. */
export async function serveAsWorker({ agents: asked, ...wish }: Wish): Promise<Offer> {
  const labels = [...new Set(wish.labels)];
  if (!(Number.isInteger(wish.slots) && wish.slots >= 1))
    throw new RefusalError('--slots must be a whole number, 1 or more.');
  if (labels.length > MOST_LABELS || labels.some((label) => !LABEL.test(label)))
    throw new RefusalError(`A worker has up to ${MOST_LABELS} labels, of up to 40 letters, digits, "_", "-" and ".".`);
  const installed: string[] = installedAgents();
  const missing = asked?.find((name) => !installed.includes(name));
  if (missing !== undefined)
    throw new RefusalError(
      `${missing} is not among the agents that are installed here (${installed.join(', ') || 'none'}). See slipway doctor.`,
    );

  const { serve } = await loadWorker();
  const { cwd, checkout } = await findProject(process.cwd());
  const agents = [...new Set(asked ?? installed)];
  return serve({ ...wish, labels, agents, home: homeFolder(), checkout: checkout?.root ?? cwd }).catch((error) => {
    throw new Error(`The worker cannot use Temporal at ${wish.address}: ${inFull(error)}\n${TO_REACH}`);
  });
}
