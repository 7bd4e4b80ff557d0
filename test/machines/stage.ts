import { startPuppets } from '../support/puppets.ts';
import { makeWorld } from '../support/world.ts';

/** A repository with this plan, whose agents the test plays. With `machines`, its runs go to their workers. */
export async function stage(machines, plan, files = {}) {
  const puppets = await startPuppets();
  const world = makeWorld({ 'plan.json': JSON.stringify(plan), ...files });
  if (machines) world.git('remote', 'add', 'origin', machines.newRemote());
  const where = machines ? ['--temporal', machines.address] : [];
  return {
    ...world,
    ...puppets,
    where,
    run: (...flags) =>
      world.start('run', 'plan.json', '--id', 'r', '--json', '--agent-command', puppets.agent, ...where, ...flags),
    log: async (task) =>
      (await world.slipway('logs', task, '--json')).json.entries.map(({ text }) => text).filter(Boolean),
    /** The refs that the remote has. */
    transit: () => world.git('ls-remote', 'origin').split('\n').filter(Boolean),
  };
}

/** For what can only be seen by asking. The limit only catches a hang. */
export const EVENTUALLY = { timeout: 120_000, interval: 250 };
