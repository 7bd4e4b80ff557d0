import type { Settings } from './plan.ts';

const MINUTE = 60_000;

const DEFAULTS = {
  jobs: 4,
  retries: 0,
  backoff: 5000,
  timeout: 60 * MINUTE,
  repairs: 2,
  checkTimeout: 30 * MINUTE,
  permissions: 'edit',
  checkAt: 'landing',
  workspace: 'worktree',
} satisfies Settings;

export type FullSettings = Settings & Required<Pick<Settings, keyof typeof DEFAULTS>>;

/** Later layers beat earlier ones, but `agents` and `allow` add up. */
export function mergeSettings(...layers: Settings[]): FullSettings {
  let merged: FullSettings = DEFAULTS;
  for (const layer of layers) {
    const given = Object.fromEntries(Object.entries(layer).filter(([, value]) => value !== undefined));
    // A model that was chosen for one agent means nothing to another.
    const changesAgent = layer.agent !== undefined && merged.agent !== undefined && layer.agent !== merged.agent;
    merged = {
      ...merged,
      ...(changesAgent && { model: undefined, effort: undefined }),
      ...given,
      agents: { ...merged.agents, ...layer.agents },
      allow: [...(merged.allow ?? []), ...(layer.allow ?? [])],
    };
  }
  return merged;
}
