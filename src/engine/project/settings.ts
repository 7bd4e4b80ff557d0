import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { readPlan, readSettings } from '../../formats/read.ts';
import { type FullSettings, mergeSettings } from '../../plan/defaults.ts';
import { resolveInputs } from '../../plan/inputs.ts';
import { usesWorktrees } from '../../plan/lowering/index.ts';
import type { InputValue, Plan, Settings } from '../../plan/plan.ts';
import { placeOf, sectionProblems } from '../../plan/planning/sections.ts';
import { selectionFaults } from '../../plan/planning/selection.ts';
import { fileError, PlanError } from '../../plan/problem.ts';
import { deepTasks } from '../../plan/task.ts';
import { fieldFaults } from '../../plan/validation/fields.ts';
import { agentProblems, poolProblems } from '../../plan/validation/names.ts';
import { RefusalError } from '../errors.ts';
import type { Project } from './home.ts';
import { namesakesOf } from './namesakes.ts';
import { type Commands, obviousCommands } from './tooling.ts';

export const settingsFile = (project: Project): string => join(project.checkout?.root ?? project.cwd, 'slipway.yaml');

const LEAST = { jobs: 1, tasksPerAgent: 1, boxesPerTurn: 1, maxFailures: 0, redSection: -Infinity };
const flagOf = (setting: string): string => `--${setting.replace(/[A-Z]/g, '-$&').toLowerCase()}`;

/** Flags beat the plan, which beats `slipway.yaml`. */
export async function settingsFor(project: Project, plan: Plan, flags: Settings = {}): Promise<FullSettings> {
  for (const [name, least] of Object.entries(LEAST)) {
    const value = flags[name as keyof typeof LEAST];
    if (value !== undefined && !(Number.isInteger(value) && value >= least))
      throw new RefusalError(`${flagOf(name)} must be a whole number${least > -Infinity ? `, ${least} or more` : ''}.`);
  }
  const unfound = selectionFaults(plan.tasks, flags);
  if (unfound.length > 0) throw new RefusalError(unfound.join('\n'));
  const [fault] = fieldFaults(flags);
  if (fault) throw new RefusalError(fault.message);
  const place: Settings = { workspace: project.checkout ? 'worktree' : 'here' };
  // Ticks need a branch, and "it changed nothing" needs git.
  const listed: Settings = plan.checklist ? { workspace: 'worktree' } : {};
  const inner = deepTasks(plan.tasks).flatMap((task) =>
    task.kind === 'plan' ? { agents: task.plan.settings.agents, pools: task.plan.settings.pools } : [],
  );
  const file = await readSettings(settingsFile(project));
  const merged = mergeSettings(place, plan.defaults ?? {}, ...inner.reverse(), file, plan.settings, flags, listed);
  const { repos, jobs, maxJobs = jobs } = merged;
  return {
    ...merged,
    ...(repos && { repos: withFullPaths(project, repos) }),
    ...(jobs > maxJobs && { jobs: maxJobs, jobsAsked: jobs }),
  };
}

/** Warns of each cap in a file that the run's own budget has taken the place of. */
export async function liftedCaps(project: Project, plan: Plan, { budget = {} }: FullSettings): Promise<string[]> {
  const files = { 'the plan': plan.settings, 'slipway.yaml': await readSettings(settingsFile(project)) };
  return (['usd', 'tokens', 'calls'] as const).flatMap((measure) => {
    const [file, settings] = Object.entries(files).find(([, one]) => one.budget?.[measure] !== undefined) ?? [];
    if (!settings || budget[measure] !== undefined) return [];
    const cap = `${settings.budget?.[measure]} ${measure}`;
    return `Warning: the cap of ${cap} in ${file} does not hold, as the run's own budget replaces all caps. To keep it, make it part of that budget.`;
  });
}

/** Reads a plan for these flags. Its faults include those that only its settings bring out. */
export async function planFor(
  project: Project,
  file: string,
  flags: Settings,
  inputs?: Record<string, InputValue>,
): Promise<Plan> {
  const meant = await namesakesOf(project, file);
  if (meant.length > 0) throw fileError(file, `there is no such file; did you mean ${meant.join(' or ')}?`);
  const further = async (plan: Plan) =>
    deepTasks(plan.tasks).some((task) => placeOf(task) !== undefined)
      ? sectionProblems(plan, await settingsFor(project, plan, flags))
      : [];
  return readPlan(file, process.cwd(), further, inputs);
}

/** A path in the settings starts at the repository's root, or with `~` at the home folder. */
export const fullPath = (project: Project, path: string): string =>
  resolve(dirname(settingsFile(project)), path.replace(/^~(?=\/|$)/, homedir));

export function withFullPaths(project: Project, repos: Settings['repos'] = {}): Record<string, string> {
  return Object.fromEntries(Object.entries(repos).map(([name, path]) => [name, fullPath(project, path)]));
}

/** The project's obvious setup and check, for whichever of the two the user has said nothing about. */
export function commandsToOffer({ checkout }: Project, plan: Plan, settings: FullSettings): Commands {
  const { setup, check } =
    checkout && usesWorktrees(plan, settings) ? obviousCommands(checkout.root) : ({} as Commands);
  return {
    setup: settings.setup === undefined ? setup : undefined,
    check: settings.check === undefined ? check : undefined,
  };
}

/** Throws every fault that takes the settings or the inputs to find, and otherwise gives the inputs' values. */
export function vet(
  plan: Plan,
  settings: FullSettings,
  inputs: Record<string, InputValue> | undefined,
  hasStandIn: boolean,
): Record<string, InputValue> {
  const problems = [
    ...(hasStandIn ? [] : agentProblems(plan, settings)),
    ...poolProblems(plan, settings),
    ...sectionProblems(plan, settings),
  ];
  try {
    const resolved = inputs ? resolveInputs(plan, inputs) : {};
    if (problems.length === 0) return resolved;
  } catch (error) {
    if (!(error instanceof PlanError)) throw error;
    problems.push(...error.problems);
  }
  throw new PlanError(problems);
}
