import { type AgentDefinition, isPreset, type Settings } from './plan.ts';

const MINUTE = 60_000;

const DEFAULTS = {
  jobs: 4,
  retries: 0,
  backoff: 5000,
  timeout: 60 * MINUTE,
  repairs: 2,
  sendBacks: 3,
  checkTimeout: 30 * MINUTE,
  permissions: 'edit',
  checkAt: 'landing',
  workspace: 'worktree',
} satisfies Settings;

export const MOST_SEND_BACKS = 20;

export type FullSettings = Settings &
  Required<Pick<Settings, keyof typeof DEFAULTS>> & {
    /** The agent that plays the roles. By default `agent`. */
    main?: string;
    /** `main` replaces every agent's program. */
    hasStandIn?: boolean;
    /** What `jobs` was before `maxJobs` cut it. */
    jobsAsked?: number;
  };

/** Later layers beat earlier ones, but `agents`, `pools`, `allow` and `protect` add up. */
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
      agents: mergeAgents(merged.agents, layer.agents),
      pools: { ...merged.pools, ...layer.pools },
      ...(layer.repos && { repos: { ...merged.repos, ...layer.repos } }),
      ...(layer.protect && { protect: [...(merged.protect ?? []), ...layer.protect] }),
      budget: mergeBudgets(merged.budget, layer.budget),
      allow: [...(merged.allow ?? []), ...(layer.allow ?? [])],
    };
  }
  return merged;
}

/** The later caps replace the earlier. Send-backs are counted apart, so a limit on them lifts no cap on money. */
function mergeBudgets(earlier: Settings['budget'], later: Settings['budget']): Settings['budget'] {
  if (!earlier || !later) return later ?? earlier;
  const { sendBacks = earlier.sendBacks, ...caps } = later;
  return { ...(Object.keys(caps).length > 0 ? caps : earlier), ...(sendBacks !== undefined && { sendBacks }) };
}

type Agents = Settings['agents'];

/** Field by field, so that one layer can give a role its instructions and another its program. */
export function mergeAgents(earlier: Agents = {}, later: Agents = {}): Agents {
  const merged = Object.entries(later).map(([name, agent]) => {
    const before = definitionOf({ agents: earlier }, name);
    const replacesProgram = hasProgram(agent) && hasProgram(before);
    const kept: AgentDefinition = replacesProgram ? { instructions: before.instructions, jobs: before.jobs } : before;
    return [name, { ...kept, ...agent, ...(kept.tiers && { tiers: { ...kept.tiers, ...agent.tiers } }) }];
  });
  return { ...earlier, ...Object.fromEntries(merged) };
}

export const definitionOf = ({ agents = {} }: Settings, name: string): AgentDefinition =>
  (Object.hasOwn(agents, name) && agents[name]) || {};

const hasProgram = ({ command, use }: AgentDefinition): boolean => command !== undefined || use !== undefined;

export const isRole = (settings: Settings, name: string): boolean =>
  !isPreset(name) && !hasProgram(definitionOf(settings, name));
