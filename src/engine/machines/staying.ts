import { isAbsolute, sep } from 'node:path';
import type { FullSettings } from '../../plan/defaults.ts';
import { someOf } from '../../plan/lists.ts';
import type { Plan, Workspace } from '../../plan/plan.ts';
import { bodyOf, isConstruct, type Task } from '../../plan/task.ts';
import { benchIn, isFunction, type Job } from '../../workers/job.ts';
import type { Run } from '../run/index.ts';

// What needs the coordinator's machine: a function, the user's folder, another repository, or the run's own folders.

export function canTravel({ layout, record }: Run, job: Job): boolean {
  const bench = benchIn(job);
  if (bench && !bench.path.startsWith(layout.worktrees + sep)) return false;
  if (job.type === 'batch') return record.temporal?.remote !== undefined;
  const { workspace, action, env, subfolder = '' } = job;
  if (isFunction(job) || isAbsolute(subfolder)) return false;
  if ('folder' in workspace && !workspace.folder.startsWith(layout.temp + sep)) return false;
  const text = JSON.stringify([action, env]);
  return ![layout.shared, layout.data].some((folder) => text.includes(JSON.stringify(folder).slice(1, -1)));
}

const TIES = {
  here: ['`workspace: here`', 'set `workspace: worktree` or `temp`'],
  shared: ['`run.temp` or `run.data`', 'hand files on with `produces` and `takes`'],
  repo: ['Work in another repository', 'start a run of its own there'],
};

/** The same as far as a plan shows it, for the start of a run. */
export function stayingNotes(plan: Plan, { workspace }: FullSettings): string[] {
  const found = plan.tasks.flatMap((task) => tiesOf(task, workspace).map((tie) => ({ id: task.id, tie })));
  const where = plan.format === 'native' ? '' : `, in the plan that \`slipway convert ${plan.file}\` prints`;
  const notes = Object.entries(TIES).flatMap(([name, [cause, remedy]]) => {
    const ids = [...new Set(found.flatMap(({ id, tie }) => (tie === name ? id : [])))];
    const advice = `To use the workers, ${remedy}${name === 'repo' ? '' : where}.`;
    return ids.length > 0 ? `${cause} keeps ${someOf(ids, 5)} on this machine. ${advice}` : [];
  });
  if (notes.length === 0 || found.some(({ tie }) => !tie)) return notes;
  return [`Warning: no task goes to a worker, in spite of --temporal. ${notes.join(' ')}`];
}

/** One for each piece of work in the task. Undefined stands for one that travels. */
function tiesOf(task: Task, workspace: Workspace): (keyof typeof TIES | undefined)[] {
  const inside = (tasks: Task[], own?: Workspace | false) => tasks.flatMap((one) => tiesOf(one, own || workspace));
  if (task.done) return [];
  if (task.kind === 'group') return inside(task.tasks, task.atomic && 'worktree');
  if (task.kind === 'parallel' && task.repo) return task.repo.own ? inside(task.body, 'worktree') : ['repo'];
  if (task.kind === 'planner') return [...inside(task.body), workspace === 'here' ? 'here' : undefined];
  if (isConstruct(task)) return inside(bodyOf(task), task.kind === 'plan' && task.plan.settings.workspace);
  if (task.kind !== 'prompt' && task.kind !== 'run') return [];
  if ((task.workspace ?? workspace) === 'here') return ['here'];
  const texts = [task.kind === 'prompt' ? task.prompt : task.run, task.env, task.folder];
  return [/\brun\.(temp|data)\b/.test(JSON.stringify(texts)) ? 'shared' : undefined];
}
