import { createRequire } from 'node:module';
import { RefusalError } from './errors.ts';

const SCOPES = { '@temporalio/': 'Work on many machines', '@opentelemetry/': 'Tracing' };

/** Loads code that needs packages which Slipway does not install by itself. */
async function optional<Module>(scope: keyof typeof SCOPES, load: () => Promise<Module>): Promise<Module> {
  try {
    return await load();
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code !== 'ERR_MODULE_NOT_FOUND' || !message.includes(scope)) throw error;
    const { peerDependencies } = createRequire(import.meta.url)('../../package.json');
    const packages = Object.entries(peerDependencies).flatMap(([name, range]) =>
      name.startsWith(scope) ? `'${name}@${range}'` : [],
    );
    throw new RefusalError(
      `${SCOPES[scope]} needs further packages. Install them beside Slipway, which for a global one is:\n  npm install --global ${packages.join(' ')}`,
    );
  }
}

export const loadFleet = () => optional('@temporalio/', () => import('../workers/temporal/coordinator/fleet.ts'));
export const loadWorker = () => optional('@temporalio/', () => import('../workers/temporal/worker/index.ts'));
export const loadTraces = () => optional('@opentelemetry/', () => import('./drive/traces.ts'));
