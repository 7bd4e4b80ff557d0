import { execFile } from 'node:child_process';
import { join } from 'node:path';
import type { Billing } from '../../agents/agent.ts';
import { adapters } from '../../agents/index.ts';
import { readJson, writeJson } from '../../system/files.ts';
import type { Agent } from '../../workers/job.ts';
import type { Run } from './index.ts';

const PATIENCE = 10_000;

export const BILLED: Record<Billing, string> = {
  key: 'billed to an API key',
  subscription: 'on a subscription',
  cloud: 'billed by a cloud provider',
  none: 'not signed in',
  unknown: 'billing unknown',
};

/** Asks the agent's program, which calls no model. */
export async function billingOf(agent: Agent): Promise<Billing> {
  const login = agent.type === 'adapter' && adapters[agent.use].login;
  if (!login) return 'unknown';
  return new Promise((resolve) => {
    execFile(
      agent.program,
      [...(agent.args ?? []), ...login.status],
      { timeout: PATIENCE, killSignal: 'SIGKILL' },
      (_, stdout, stderr) => resolve(login.billing({ stdout, stderr }, process.env)),
    ).stdin?.end();
  });
}

const fileOf = ({ layout }: Pick<Run, 'layout'>) => join(layout.folder, 'notional.json');

/** Whether the run's dollars are only what a subscription's use would have cost at API prices. */
export const isNotional = (run: Pick<Run, 'layout'>): boolean => readJson<boolean>(fileOf(run)) === true;

/** For each time that a run is driven: it may go on under another login, and then its dollars are real. */
export async function noteBilling(run: Run): Promise<void> {
  const priced = run.agents.filter(
    ({ agent }) => agent.type === 'adapter' && !adapters[agent.use].unreported.includes('usd'),
  );
  if (priced.length === 0 || run.record.temporal || (run.state.spend.usd > 0 && !isNotional(run))) return;
  // A key beats any login, so there is no need to start the program.
  const hasKey = adapters.claude.keyVariables.some((name) => process.env[name]);
  const billings = hasKey ? ['key'] : await Promise.all(priced.map(({ agent }) => billingOf(agent)));
  writeJson(
    fileOf(run),
    billings.every((billing) => billing === 'subscription'),
  );
}
