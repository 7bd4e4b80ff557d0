import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../../core/graph.ts';
import { known } from '../../../core/state.ts';
import { readSettings } from '../../../formats/read.ts';
import { git } from '../../../git/git.ts';
import { resolveCommit } from '../../../git/objects.ts';
import type { Checkout } from '../../../git/repository.ts';
import { mergeSettings } from '../../../plan/defaults.ts';
import type { Plan, Settings } from '../../../plan/plan.ts';
import { PlanError } from '../../../plan/problem.ts';
import { subjectOf } from '../../../plan/subject.ts';
import { deepTasks } from '../../../plan/task.ts';
import { repoProblems } from '../../../plan/validation/names.ts';
import { RefusalError } from '../../errors.ts';
import { findProject } from '../../project/home.ts';
import { settingsFile, withFullPaths } from '../../project/settings.ts';
import type { Run } from '../../run/index.ts';
import { asCommitter } from '../../start/committer.ts';

/** Throws unless each repository that the plan names is there, with settings that can be read. */
export async function requireRepos(plan: Plan, mapping: () => Promise<Settings>): Promise<void> {
  const names = deepTasks(plan.tasks).flatMap((task) => (task.kind === 'parallel' && task.repo?.name) || []);
  if (names.length === 0) return;
  const settings = await mapping();
  const problems = repoProblems(plan, settings);
  if (problems.length > 0) throw new PlanError(problems);
  for (const name of new Set(names)) {
    const repo = await repoNamed(name, settings);
    await asCommitter(repo.checkout, repo.settings, []);
  }
}

/** Those that the run began with, and any that slipway.yaml has gained since, for the tasks that edits add. */
export async function reposOf({ state, record }: Run): Promise<Settings> {
  const project = await findProject(record.cwd);
  const { repos } = await readSettings(settingsFile(project)).catch((): Settings => ({}));
  return { repos: { ...withFullPaths(project, repos), ...subjectOf(known(state.nodes, ROOT).spec).settings?.repos } };
}

export async function repoNamed(name: string, { repos = {} }: Settings) {
  const path = Object.hasOwn(repos, name) ? repos[name] : undefined;
  const project = path !== undefined && existsSync(join(path, '.git')) ? await findProject(path) : undefined;
  if (!project?.checkout || project.checkout.root !== realpathSync(project.cwd)) {
    throw new RefusalError(
      `\`repos\` has ${name} at ${path ?? 'no path'}, which is not the top of a git checkout. Clone it there, or correct slipway.yaml.`,
    );
  }
  const { checkout } = project;
  return { project, checkout, settings: mergeSettings(await readSettings(join(checkout.root, 'slipway.yaml'))) };
}

export const tipOf = async (repository: Checkout, branch: string) =>
  (await resolveCommit(repository, `refs/heads/${branch}`)) ??
  (await resolveCommit(repository, `refs/remotes/origin/${branch}`));

export async function defaultBranch(repository: Checkout, name: string): Promise<string> {
  const target = async (ref: string) =>
    (await git(repository, ['symbolic-ref', '--quiet', ref], { allow: [1, 128] })).replace(
      /^refs\/(heads|remotes\/origin)\//,
      '',
    );
  for (const branch of [await target('refs/remotes/origin/HEAD'), 'main', 'master', await target('HEAD')]) {
    if (branch && (await tipOf(repository, branch))) return branch;
  }
  throw new Error(`${name} has no default branch; name the base branch`);
}
