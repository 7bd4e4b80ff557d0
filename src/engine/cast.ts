import { resolve } from 'node:path';
import type { Adapter } from '../agents/agent.ts';
import { type AdapterName, adapters } from '../agents/index.ts';
import type { FullSettings } from '../plan/defaults.ts';
import { allTasks, type Plan, type PromptTask, type Task } from '../plan/plan.ts';
import { findProgram } from '../system/programs.ts';
import type { Agent } from '../workers/job.ts';
import { RefusalError } from './errors.ts';
import type { RunRecord } from './record.ts';

export interface Cast {
  plan: Plan;
  /** For prompts that name none, and for Slipway's own repairs. Absent when the plan pays no agent. */
  main?: string;
  agents: RunRecord['agents'];
  notes: string[];
}

const NAMES = Object.keys(adapters) as AdapterName[];

export const installedAgents = (): AdapterName[] => NAMES.filter((name) => findProgram(adapters[name].program));

/** Decides who does each prompt, and makes sure that their programs exist. `standIn` replaces them all. */
export function castAgents(plan: Plan, settings: FullSettings, cwd: string, standIn?: Agent): Cast {
  const prompts = allTasks(plan.tasks).filter((task): task is PromptTask => task.kind === 'prompt' && !task.done);
  if (prompts.length === 0) return { plan, agents: [], notes: [] };
  if (standIn) {
    const agents = [{ name: standIn.type, agent: standIn }];
    return { plan: { ...plan, tasks: plan.tasks.map(withoutAgent) }, main: standIn.type, agents, notes: [] };
  }

  const notes: string[] = [];
  const main =
    settings.agent ?? (prompts.every((task) => task.agent) ? prompts[0]?.agent : undefined) ?? takeInstalled(notes);
  const names = new Set([main, ...prompts.flatMap((task) => task.agent ?? [])]);
  return { plan, main, agents: Array.from(names, (name) => define(name, settings, cwd, notes)), notes };
}

/** Warns of each agent whose use the budget cannot see. */
export function budgetBlindSpots({ budget }: FullSettings, agents: Cast['agents']): string[] {
  return agents.flatMap(({ name, agent }) => {
    const unreported =
      agent.type === 'command' ? ['usd', 'tokens'] : agent.type === 'adapter' && agent.use === 'codex' ? ['usd'] : [];
    const blind = Object.keys(budget ?? {}).filter((measure) => unreported.includes(measure));
    return blind.length > 0
      ? `Warning: the agent ${name} reports no ${blind.join(' or ')}, so that budget does not hold it. One in calls does.`
      : [];
  });
}

function withoutAgent(task: Task): Task {
  if (task.kind === 'group') return { ...task, tasks: task.tasks.map(withoutAgent) };
  return task.kind === 'prompt' ? { ...task, agent: undefined } : task;
}

function takeInstalled(notes: string[]): string {
  const [name, other] = installedAgents();
  if (!name) {
    const remedies = NAMES.map((one) => `  ${adapters[one].install}`).join('\n');
    throw new RefusalError(
      `No agent is installed. Install one, or give any program with --agent-command.\n${remedies}`,
    );
  }
  notes.push(
    `No agent was named, so this run uses ${adapters[name].title}, which is installed.${other ? ` For the other, pass --agent ${other}.` : ''}`,
  );
  return name;
}

function define(name: string, settings: FullSettings, cwd: string, notes: string[]): RunRecord['agents'][number] {
  const definition = (Object.hasOwn(settings.agents ?? {}, name) && settings.agents?.[name]) || {
    use: name as AdapterName,
  };
  if (definition.command !== undefined) return { name, agent: { type: 'command', command: definition.command } };

  const { use = name as AdapterName, model, effort } = definition;
  const program = definition.program?.includes('/')
    ? resolve(cwd, definition.program)
    : (definition.program ?? adapters[use].program);
  const adapter = requireAdapter(use, program);
  const key = adapter.keyVariables.find((variable) => process.env[variable]);
  if (key) notes.push(`${key} is set, so ${adapter.title} bills that key, and not a subscription.`);
  return { name, agent: { type: 'adapter', use, program }, model, effort };
}

export function requireAdapter(name: AdapterName, program = adapters[name].program): Adapter {
  const { title, install } = adapters[name];
  if (findProgram(program)) return adapters[name];
  throw new RefusalError(`${title} (${program}) was not found. Install it with: ${install}`);
}
