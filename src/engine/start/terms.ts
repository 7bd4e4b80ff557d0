import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { parseDocument } from 'yaml';
import { readSettings } from '../../formats/read.ts';
import type { FullSettings } from '../../plan/defaults.ts';
import type { Plan, Settings } from '../../plan/plan.ts';
import { deepTasks } from '../../plan/task.ts';
import type { Agent } from '../../workers/job.ts';
import { proposeAllowed } from '../project/allowlist.ts';
import type { Project } from '../project/home.ts';
import { commandsToOffer, settingsFile, settingsFor, vet } from '../project/settings.ts';
import { type Cast, castAgents } from './cast.ts';

/** A run that is about to be made. */
export interface Intent {
  project: Project;
  plan: Plan;
  flags: Settings;
  standIn?: Agent;
}

/** What it would start with, if all that is proposed were taken. */
export interface Terms {
  settings: FullSettings;
  /** For what the user has said nothing about. */
  proposed: Pick<Settings, 'setup' | 'check' | 'allow'>;
  /** The main one first. None when the plan pays no agent. */
  agents: Cast['agents'];
}

/** `changes` replace what flags and files say, even where those would add up. */
export async function termsOf({ project, plan, flags, standIn }: Intent, changes: Settings = {}): Promise<Terms> {
  const given = { ...(await settingsFor(project, plan, { ...flags, ...changes })), ...withoutJobs(changes) };
  vet(plan, given, undefined, standIn !== undefined);
  const { casting, agents } = castAgents(plan, given, project.cwd, standIn);
  const commands = commandsToOffer(project, plan, given);
  const { setup = given.setup, check = given.check } = commands;

  const editing = deepTasks(plan.tasks).flatMap((task) =>
    task.kind === 'prompt' && !task.done && !task.readonly && !task.aside ? task.prompt : [],
  );
  const isConfined = given.permissions === 'edit' && agents.some(({ agent }) => agent.type === 'adapter');
  const isSaid = [changes, flags, plan.settings, await readSettings(settingsFile(project))].some(({ allow }) => allow);
  const lines = [setup, check].flatMap((line) => line || []);
  const allow =
    isConfined && !isSaid && editing.length > 0
      ? proposeAllowed(project.checkout?.root ?? project.cwd, lines, editing)
      : [];
  return {
    settings: { ...given, setup, check, allow: [...(given.allow ?? []), ...allow] },
    proposed: { ...commands, allow: allow.length > 0 ? allow : undefined },
    agents: casting.agent === undefined ? [] : agents,
  };
}

/** `maxJobs` has the last word on those. */
const withoutJobs = ({ jobs: _, ...rest }: Settings): Settings => rest;

/** Sets these in `slipway.yaml`, removes those that are undefined, and keeps the rest with its comments. */
export function saveSettings(project: Project, settings: Settings): void {
  const file = settingsFile(project);
  const document = parseDocument(existsSync(file) ? readFileSync(file, 'utf8') : '');
  for (const [name, value] of Object.entries(settings)) {
    if (value !== undefined) document.set(name, value);
    else if (document.has(name)) document.delete(name);
  }
  if (document.contents) writeFileSync(file, document.toString({ lineWidth: 0 }));
}
