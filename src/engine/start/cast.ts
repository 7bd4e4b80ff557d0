import { resolve } from 'node:path';
import type { Adapter } from '../../agents/agent.ts';
import { type AdapterName, adapters } from '../../agents/index.ts';
import { notFound } from '../../agents/verdicts.ts';
import { definitionOf, type FullSettings, isRole } from '../../plan/defaults.ts';
import { isPreset, type Plan, PRESETS } from '../../plan/plan.ts';
import { deepTasks, type PromptTask, type Task } from '../../plan/task.ts';
import { findProgram } from '../../system/programs.ts';
import type { Agent } from '../../workers/job.ts';
import { RefusalError } from '../errors.ts';
import type { RunRecord } from '../run/record.ts';

export interface Cast {
  /** `agent` is for prompts that name none, and for Slipway's own repairs. It is absent when the plan pays no agent. */
  casting: Pick<FullSettings, 'agent' | 'main' | 'hasStandIn'>;
  agents: RunRecord['agents'];
  notes: string[];
}

export const installedAgents = (): AdapterName[] => PRESETS.filter((name) => findProgram(adapters[name].program));

/** For a look at a plan, which has to work where no agent is installed. */
export const withLikelyAgent = (settings: FullSettings): FullSettings => ({
  ...settings,
  agent: settings.agent ?? installedAgents()[0] ?? PRESETS[0],
});

/** Decides who does each prompt, and makes sure that their programs exist. `standIn` replaces them all. */
export function castAgents(plan: Plan, settings: FullSettings, cwd: string, standIn?: Agent): Cast {
  const tasks = deepTasks(plan.tasks);
  const prompts = tasks.filter((task): task is PromptTask => task.kind === 'prompt' && !task.done);
  const isOpenEnded = tasks.some((task) => task.kind === 'planner' || spawns(task, settings));
  const hasUnnamed =
    isOpenEnded ||
    prompts.some((task) => !task.agent) ||
    tasks.some((task) => task.kind === 'tournament' && !task.judge);
  if (prompts.length === 0 && !hasUnnamed && !standIn) return { casting: { agent: undefined }, agents: [], notes: [] };
  const role = settings.agent !== undefined && isRole(settings, settings.agent) ? settings.agent : undefined;
  if (standIn) {
    // With no prompt so far, it is there for those that an edit adds, and makes no repairs.
    const casting = {
      agent: prompts.length > 0 || hasUnnamed ? (role ?? standIn.type) : undefined,
      main: standIn.type,
      hasStandIn: true,
    };
    return { casting, agents: [{ name: standIn.type, agent: standIn }], notes: [] };
  }

  const notes: string[] = [];
  const named = [
    ...prompts.flatMap((task) => task.agent ?? []),
    ...tasks.flatMap((task) => (task.kind === 'plan' && task.plan.settings.agent) || []),
  ];
  const allHavePrograms = !hasUnnamed && !named.some((name) => isRole(settings, name));
  const main =
    (role ? undefined : settings.agent) ?? (allHavePrograms ? named[0] : undefined) ?? takeInstalled(settings, notes);
  // A plan that is yet to be written may name any agent that is defined.
  const defined = Object.keys(isOpenEnded ? (settings.agents ?? {}) : {}).filter((name) => !isPreset(name));
  const names = new Set([
    main,
    ...[...named, ...defined, settings.fallback ?? main].filter((name) => !isRole(settings, name)),
  ]);
  const agents = Array.from(names, (name) => define(name, settings, cwd));
  return {
    casting: { agent: role ?? main, main },
    agents,
    notes: [...notes, ...(settings.onWorkers ? [] : keyNotes(agents))],
  };
}

const spawns = (task: Task, { tools }: FullSettings): boolean =>
  (task.kind === 'prompt' && (task.tools ?? tools)?.includes('spawn')) === true;

/** Warns of each agent whose use the budget cannot see. */
export function budgetBlindSpots({ budget }: Pick<FullSettings, 'budget'>, agents: Cast['agents']): string[] {
  return agents.flatMap(({ name, agent }) => {
    const unreported: string[] =
      agent.type === 'command' ? ['usd', 'tokens'] : agent.type === 'adapter' ? adapters[agent.use].unreported : [];
    const blind = Object.keys(budget ?? {}).filter((measure) => unreported.includes(measure));
    return blind.length > 0
      ? `Warning: the agent ${name} reports no ${blind.join(' or ')}, so that budget does not hold it. One in calls does.`
      : [];
  });
}

/** Says which keys of this environment will be billed. A run may go on in another shell than it began in. */
export function keyNotes(agents: Cast['agents']): string[] {
  const used = new Set(agents.flatMap(({ agent }) => (agent.type === 'adapter' ? adapters[agent.use] : [])));
  return [...used].flatMap(({ title, login, keyVariables }) => {
    const key = keyVariables.find((variable) => process.env[variable]);
    return key ? `${key} is set, so ${title} ${login ? 'bills' : 'may bill'} that key, and not a subscription.` : [];
  });
}

function takeInstalled({ onWorkers }: FullSettings, notes: string[]): string {
  const [name, other] = installedAgents();
  if (!name && onWorkers) throw new RefusalError('Name the agent that the workers have, as in --agent claude.');
  if (!name) {
    const remedies = PRESETS.map((one) => `  ${adapters[one].install}`).join('\n');
    throw new RefusalError(
      `No agent is installed. Install one, or give any program with --agent-command.\n${remedies}`,
    );
  }
  notes.push(
    `No agent was named, so this run uses ${adapters[name].title}, which is installed.${other ? ` For another, pass --agent ${other}.` : ''}`,
  );
  return name;
}

function define(name: string, settings: FullSettings, cwd: string): RunRecord['agents'][number] {
  const definition = definitionOf(settings, name);
  if (definition.command !== undefined) return { name, agent: { type: 'command', command: definition.command } };

  const { use = name as AdapterName, model, effort, args } = definition;
  const program = definition.program?.includes('/')
    ? resolve(cwd, definition.program)
    : (definition.program ?? adapters[use].program);
  if (!settings.onWorkers) requireAdapter(use, program);
  return { name, agent: { type: 'adapter', use, program, args }, model, effort };
}

export function requireAdapter(name: AdapterName, program = adapters[name].program): Adapter {
  if (findProgram(program)) return adapters[name];
  throw new RefusalError(notFound(adapters[name], program));
}
