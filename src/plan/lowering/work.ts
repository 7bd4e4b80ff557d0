import type { LandingRules, WorkSpec } from '../../core/graph.ts';
import { definitionOf, type FullSettings, isRole } from '../defaults.ts';
import { extended } from '../extended.ts';
import { laneRules, SOLO_PATH } from '../planning/lanes.ts';
import { modelFor, OTHER_SECONDS, TIER_SECONDS, USUAL_TIER } from '../planning/tiers.ts';
import { boxesPerTurn } from '../planning/turns.ts';
import { type Action, AGENTS, agentPool, JOBS, namedPool, type Prompt, WORKTREES } from '../subject.ts';
import type { PromptTask, RunTask } from '../task.ts';
import type { Common, Place } from './common.ts';

/** How often an attempt that was killed is continued. */
const RESTARTS = 3;

type Details<Task> = Partial<Omit<Task, 'kind'>>;
type Doing = (Details<PromptTask> & { prompt: string }) | (Details<RunTask> & Pick<RunTask, 'run'>);

/** A prompt or a command, with the settings filling in what it leaves open. */
export function work(
  { settings, tip, pools, lane, readonly, folder }: Place,
  common: Common,
  asked: Doing,
  sharesAgent = false,
): WorkSpec {
  const doing: Doing = extended(asked, { readonly: readonly || asked.readonly, folder: asked.folder ?? folder });
  const action = actionFor(settings, doing);
  const inWorktree = action.workspace === 'worktree';
  const lands = inWorktree && !doing.readonly && !doing.scratch;
  // Running a command again can settle a conflict, but it cannot answer a red check.
  const mends: LandingRules['mends'] = 'agent' in action ? ['conflict', 'red'] : ['conflict'];
  const fresh = ('prompt' in doing ? doing.fresh : undefined) ?? settings.fresh;
  // Rivals, which have a `lane` of their own, must not hear of each other's work.
  const rules =
    sharesAgent && 'agent' in action && !doing.scratch && !lane
      ? laneRules(settings, action, { tip, fresh })
      : undefined;
  const most = rules && 'agent' in action && 'prompt' in doing && doing.tiny ? boxesPerTurn(settings, action) : 1;
  const turn = lands && most > 1 && doing.box ? { section: doing.section?.join('\n') ?? '', most } : undefined;
  const paths = [...(doing.paths ?? []), ...(rules && settings.solo === true ? [SOLO_PATH] : [])];
  const poolsWith = (agents: string[]) => [JOBS].concat(agents, pools, [...new Set(doing.uses)].map(namedPool));
  const prompt = 'agent' in action ? action : undefined;
  const isClaude = (name?: string) => name !== undefined && (definitionOf(settings, name).use ?? name) === 'claude';
  return extended(common, {
    kind: 'work',
    task: extended(common.task, { action, readonly: doing.readonly, turn, verify: doing.verify }),
    estimate: estimate(settings, 'agent' in action ? TIER_SECONDS[action.tier ?? USUAL_TIER] : OTHER_SECONDS),
    claim: {
      pools: poolsWith(prompt ? agentPools(settings, prompt) : []),
      paths: paths.map((path) => (lane ? `${lane}/${path}` : path)),
      seat: inWorktree ? WORKTREES : undefined,
    },
    budgets: {
      retries: doing.retries ?? settings.retries,
      repairs: doing.repairs ?? settings.repairs,
      restarts: RESTARTS,
    },
    backoff: doing.backoff ?? settings.backoff,
    backoffFactor: doing.backoffFactor ?? settings.backoffFactor,
    tip: inWorktree ? tip : undefined,
    landing: lands ? { mends, red: settings.check ? doing.red : undefined } : undefined,
    lane: rules,
    fallback: prompt?.fallback && {
      from: agentPool(prompt.agent),
      pools: poolsWith(agentPools(settings, { ...prompt, ...prompt.fallback })),
    },
    takesShare:
      (settings.budget?.usd !== undefined && [prompt?.agent, prompt?.fallback?.agent].some(isClaude)) || undefined,
  });
}

/** With no estimates, ties go to the first written. */
const estimate = ({ priority }: FullSettings, seconds: number): number => (priority === 'written' ? 0 : seconds);

function agentPools(settings: FullSettings, { agent, role }: Prompt): string[] {
  const { use } = definitionOf(settings, agent);
  const limited = [role, use].filter((name) => name !== undefined && definitionOf(settings, name).jobs !== undefined);
  return [AGENTS, ...Array.from(new Set([agent, ...limited]), (name) => agentPool(name ?? agent))];
}

const UNCLAIMED = {
  kind: 'work',
  claim: { pools: [], paths: [] },
  budgets: { retries: 0, repairs: 0, restarts: RESTARTS },
  backoff: 0,
} satisfies Partial<WorkSpec>;

/** It starts no process, so it takes no slot. */
export function valueWork(common: Common, value: string): WorkSpec {
  const action: Action = { value, workspace: 'here', timeout: 0, env: {} };
  return extended(extended(common, UNCLAIMED), { estimate: 0, task: extended(common.task, { action }) });
}

/** Work that starts in the landing queue. If it is turned back, the run's agent gets `prompt`; without either, it is blocked. */
export function queuedWork(
  place: Place,
  common: Common,
  prompt?: string,
  checkpoint?: LandingRules['checkpoint'],
): WorkSpec {
  const { settings, tip } = place;
  const rules = { checkpoint, upFront: {} };
  const spec: Omit<WorkSpec, 'estimate'> =
    prompt !== undefined && settings.agent !== undefined
      ? work({ ...place, readonly: false, folder: undefined }, common, {
          prompt,
          workspace: 'worktree',
          verbatim: false,
          handoff: false,
          cache: false,
          tools: [],
        })
      : { ...common, ...UNCLAIMED, tip };
  const mends: LandingRules['mends'] = spec.claim.seat ? ['conflict', 'red'] : [];
  return { ...spec, estimate: estimate(settings, OTHER_SECONDS), landing: { ...rules, mends } };
}

/** Brings a commit with its history to the tip. An agent settles what conflicts, or turns the check red. */
export function merging(place: Place, common: Common, commit: string): WorkSpec {
  const spec = queuedWork(place, { ...common, task: { ...common.task, isMerge: true } }, MERGE_THEIRS);
  return { ...spec, landing: spec.landing && { ...spec.landing, upFront: { commit } } };
}

const MERGE_THEIRS =
  'Your worktree holds the work so far, merged with commits that others have made meanwhile. Make the two work together.';

function actionFor(settings: FullSettings, doing: Doing): Action {
  const { returns, folder, retryIf, produces, takes } = doing;
  const shared = {
    workspace: doing.workspace ?? settings.workspace,
    timeout: doing.timeout ?? settings.timeout,
    idleTimeout: doing.idleTimeout ?? settings.idleTimeout,
    labels: doing.labels ?? settings.labels,
    slots: doing.slots ?? settings.slots,
    cache: (doing.cache ?? settings.cache) || undefined,
    env: doing.env ?? {},
    returns,
    folder,
    retryIf,
    produces,
    takes,
  };
  if ('run' in doing) return extended(shared, { run: doing.run, stdin: doing.stdin });
  const { prompt, afterSpawn, protocol } = doing;
  return extended(shared, {
    prompt,
    afterSpawn,
    protocol,
    ...casting(settings, doing),
    access: doing.readonly ? 'read' : (doing.permissions ?? settings.permissions),
    allow: [settings.setup, settings.check, settings.allow, doing.allow, doing.verify].flatMap((lines) => lines || []),
    verbatim: protocol !== undefined || (doing.verbatim ?? settings.verbatim),
    handoff: doing.handoff ?? settings.handoff,
    tools: doing.tools ?? settings.tools,
  });
}

function casting(settings: FullSettings, doing: Details<PromptTask>) {
  const { main = settings.agent ?? '' } = settings;
  const name = doing.agent ?? settings.agent ?? main;
  const agent = settings.hasStandIn || isRole(settings, name) ? main : name;
  const { instructions, ...definition } = definitionOf(settings, name);
  const role = agent === name ? undefined : definition;
  // A model that was chosen for one agent means nothing to another.
  const inherited = name === settings.agent || agent === settings.agent ? settings : undefined;
  const given = { model: role?.model ?? inherited?.model, effort: role?.effort ?? inherited?.effort };
  const { fallback = agent } = settings.hasStandIn ? {} : settings;
  const { model, effort } = modelFor(settings, { tier: doing.tier }, [fallback], {});
  return {
    agent,
    fallback: fallback === agent ? undefined : { agent: fallback, model, effort },
    role: role && name,
    instructions: [instructions, doing.instructions].filter(Boolean).join('\n\n') || undefined,
    tier: doing.tier ?? settings.tier,
    ...modelFor(settings, doing, [name, agent], given),
  };
}
