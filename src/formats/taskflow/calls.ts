import { duration, LONGEST_TIMER, MILLISECONDS } from '../../plan/duration.ts';
import { nearestAmong, remedy, shown } from '../../plan/wording.ts';
import { constant, inserted, type Part, template } from '../foreign/cel.ts';
import type { Written } from '../native/document.ts';
import { CACHEABLE } from './phase-rules.ts';
import { folderArgument } from './placeholders.ts';
import { contextOf, placeOf } from './places.ts';
import { DEFAULT_ROLE, isReadOnly, modelChoice } from './roles.ts';
import { TTL } from './schema.ts';
import type { Scope } from './scope.ts';

/** What a plan sets for all its calls. Only a transient failure uses these retries. */
export const CALL_DEFAULTS = { retries: 3, backoff: 2000, idleTimeout: 300_000 };

export const timeLimit = (milliseconds?: number) => milliseconds && duration(Math.min(milliseconds, LONGEST_TIMER));

interface Call {
  prompt: Part[];
  agent?: string;
  cwd?: string;
  /** A judge is told only what it needs to judge, and is not held to the phase's contract. */
  isJudge?: boolean;
}

/** The task for one of a phase's calls. */
export function callOf(scope: Scope, { prompt, agent = scope.phase.agent, cwd, isJudge }: Call): Written {
  const { frame, phase } = scope;
  const { isSpawned, agent: fallback = isSpawned ? undefined : DEFAULT_ROLE } = frame.heritage;
  const role = roleOf(scope, agent ?? fallback);
  const misfit = phase.expect && !isJudge && `taskflowMisfit(self.output, ${constant(phase.expect)})`;
  const isSharing =
    shares(scope) && !['loop', 'race'].includes(phase.type) && !(isJudge && phase.type === 'tournament');
  if (isSharing) declareEveryRole(scope);
  return {
    agent: role,
    prompt: template([...(isJudge && phase.type === 'tournament' ? [] : contextOf(scope)), ...prompt]),
    ...modelChoice(phase),
    readonly: isReadOnly(phase.tools ?? frame.shared.library.roles.get(role ?? '')?.tools) || undefined,
    ...placeOf(scope, cwd),
    ...retriesOf(scope),
    timeout: timeLimit(phase.timeout),
    idleTimeout: timeLimit((phase.idleTimeout ?? frame.flow.idleTimeout) === 0 ? phase.timeout : phase.idleTimeout),
    cache: cacheOf(scope),
    expect: misfit ? { pass: `${misfit} == ""`, reason: inserted(misfit) } : undefined,
    ...(isSharing && { tools: ['notes', 'spawn'], afterSpawn: 'finish', output: inserted('taskflowSpawned(self)') }),
  };
}

const shares = ({ frame, phase }: Scope) => phase.shareContext ?? frame.flow.contextSharing ?? false;

/** For work that is only known during the run. */
export function declareEveryRole({ frame: { shared } }: Scope): void {
  for (const name of shared.library.roles.keys()) shared.roles.add(name);
}

function roleOf(scope: Scope, name: string | undefined): string | undefined {
  if (name === undefined) return undefined;
  const { library, roles } = scope.frame.shared;
  const isKnown = library.roles.has(name);
  if (!isKnown) {
    const hint = remedy(
      nearestAmong([...library.roles.keys()])(name),
      "see the agent files and the flow's `agentScope`",
    );
    scope.note(`there is no agent ${shown(name)}, so ${DEFAULT_ROLE} stands in; ${hint}`);
  }
  const role = isKnown ? name : DEFAULT_ROLE;
  roles.add(role);
  return role;
}

function retriesOf({ frame, phase }: Scope): Written {
  const { retry, idempotent = true } = phase;
  const most = Math.floor(retry?.max ?? 0);
  const retriesTransient = idempotent && !folderArgument(phase) && !frame.heritage.isConfined;
  const retries = retriesTransient ? Math.max(most, CALL_DEFAULTS.retries) : most;
  if (retries === 0) return { retries };
  return {
    retries: retries === CALL_DEFAULTS.retries ? undefined : retries,
    retryIf: `taskflowRetry(self, ${most})`,
    backoff: retry?.backoffMs === undefined ? undefined : duration(retry.backoffMs),
    backoffFactor: retry && (retry.factor ?? 1),
  };
}

const TTL_UNITS: Record<string, number> = { ...MILLISECONDS, d: 86_400_000 };

export function cacheOf(scope: Scope): Written | undefined {
  const { frame, phase } = scope;
  const { cache: inherited } = frame.heritage;
  // A reply from the cache would write no notes and spawn nothing.
  if (inherited === false || phase.idempotent === false || !CACHEABLE.includes(phase.type) || shares(scope)) return;
  const { scope: reach, ttl, fingerprint } = phase.cache ?? {};
  if (reach === 'off') return undefined;
  if (reach !== 'cross-run' && (reach || !frame.flow.incremental)) return inherited;
  const [, amount, unit = ''] = TTL.exec(ttl ?? '') ?? [];
  return {
    ttl: amount && duration(Number(amount) * (TTL_UNITS[unit.toLowerCase()] ?? 1)),
    // Even none says that the phases before it count by what they were asked.
    fingerprint: (fingerprint ?? []).map((entry) => entry.replace(/^glob!:/, 'glob:')),
  };
}
