import { homedir } from 'node:os';
import { parseJson } from '../../plan/answers/returns.ts';
import { MOST_SEND_BACKS } from '../../plan/defaults.ts';
import { isObject } from '../../plan/expressions/taskflow/json.ts';
import { fileError } from '../../plan/problem.ts';
import { hasAny, itemsAt, type Source, sourceAt } from '../../plan/source.ts';
import type { ForeignFormat } from '../foreign/format.ts';
import type { Written } from '../native/document.ts';
import { type DefOptions, definedFlow, recursionIn } from './children.ts';
import { Effort, withinLimits } from './effort.ts';
import { planOf } from './flow.ts';
import type { Heritage, Shared } from './frame.ts';
import { nearest, readLibrary } from './library.ts';
import { modelChoice } from './roles.ts';
import { GENERATED } from './rules.ts';
import type { Flow } from './schema.ts';
import { expandShorthand } from './shorthand.ts';
import { validFlow } from './validate.ts';

export const taskflow: ForeignFormat = {
  name: 'taskflow',

  recognises(root) {
    const isStep = (step: Source) => step.kind === 'scalar' || hasAny(step, ['task']);
    return hasAny(root, ['phases', 'chain', 'task']) || itemsAt(root, 'tasks').some(isStep);
  },

  async translate(written, findings, cwd) {
    const root = expandShorthand(written);
    const flow = withinLimits(findings.file, () => validFlow(root, findings));
    if (!flow) return undefined;
    const heritage = { ...outermost(cwd), agentScope: flow.agentScope ?? 'user' };
    const shared = await sharedFor(heritage);
    const plan = withinLimits(findings.file, () => planOf(flow, heritage, shared));
    for (const note of new Set([...shared.notes, ...shared.library.unread.agents])) findings.notes.push(note);
    const document = {
      name: flow.name.trim() || undefined,
      workspace: 'here',
      check: false,
      budget: budgetOf(flow, shared),
      agents: agentsOf(shared),
      ...plan,
    };
    const lineOf = (index: number) => sourceAt(root, ['phases', index]).line ?? 1;
    return { document, lines: new Map([...plan.tasks.keys()].map((id, index) => [id, lineOf(index)])) };
  },

  recognisesGenerated(answer) {
    const value = parseJson(answer);
    return Array.isArray(isObject(value) ? value.phases : value);
  },

  async translateGenerated(answer, given, cwd) {
    const options: DefOptions = {
      ...spawned(cwd),
      isSpawned: !('depth' in given),
      ...given,
      isLate: true,
      cache: false,
    };
    const flow = withinLimits('(def)', () => definedFlow(answer, options));
    const recursion = recursionIn(flow, options);
    if (recursion) throw fileError('(def)', recursion);
    const shared = await sharedFor(options);
    return { document: withinLimits('(def)', () => planOf(flow, options, shared)), lines: new Map() };
  },
};

function outermost(cwd: string): Heritage {
  const project = nearest(cwd, '.pi');
  const hasGit = nearest(cwd, '.git') !== undefined;
  // The `.pi` in the home folder is the user's, not a project's.
  return { project: project === homedir() ? undefined : project, hasGit, callers: [], trail: [], depth: 0 };
}

/** For a flow that no `def` calls for. It may name any agent, of which the run refuses those that it lacks. */
function spawned(cwd: string): DefOptions {
  const name = 'subflow';
  return {
    ...outermost(cwd),
    agentScope: 'both',
    name,
    trail: [name],
    depth: 1,
    isDef: true,
    mostPhases: GENERATED.phases,
  };
}

async function sharedFor({ project, agentScope }: Heritage): Promise<Shared> {
  const library = await readLibrary(project, agentScope);
  return { library, notes: [], roles: new Set(), sendBacks: 0, effort: new Effort() };
}

/** taskflow's cap is spent once it is passed, and a native one once it is reached. */
function budgetOf({ budget: { maxUSD, maxTokens } = {} }: Flow, { sendBacks }: Shared): Written | undefined {
  const caps = {
    usd: maxUSD === 0 ? 0.000001 : maxUSD,
    tokens: maxTokens === undefined ? undefined : Math.min(Math.floor(maxTokens) + 1, Number.MAX_SAFE_INTEGER),
    sendBacks: sendBacks > MOST_SEND_BACKS ? sendBacks : undefined,
  };
  return Object.values(caps).some((cap) => cap !== undefined) ? caps : undefined;
}

function agentsOf({ library, roles }: Shared): Map<string, Written> | undefined {
  const used = [...library.roles].filter(([name]) => roles.has(name));
  const entries = used.map(
    ([name, role]) => [name, { instructions: role.instructions || undefined, ...modelChoice(role) }] as const,
  );
  return entries.length > 0 ? new Map(entries) : undefined;
}
