import { ROOT } from '../../core/graph.ts';
import { known } from '../../core/state.ts';
import type { Run } from '../../engine/run/index.ts';
import type { EpicRecord } from '../../engine/run/record.ts';
import type { Stage } from '../../engine/text-edits/difference.ts';
import { type Revised, steerBySource } from '../../engine/text-edits/source.ts';
import type { Steered } from '../../engine/text-edits/steer.ts';
import { isAncestor } from '../../git/objects.ts';
import { fetchBranch } from '../../git/remote.ts';
import type { Command } from '../../plan/edits/commands.ts';
import type { Plan } from '../../plan/plan.ts';
import type { Task } from '../../plan/task.ts';
import type { Epic } from '../epic/index.ts';
import { numbered } from '../words.ts';

/** Makes what has changed on GitHub one edit of the run. `read` is the plan of the epic as it is now. */
export function steerByEpic(run: Run, record: EpicRecord, epic: Epic, read: Plan): Promise<Steered> {
  return steerBySource(run, 'epic', (base, stageOfTask): Revised => {
    const stageOf = (id: string) => (isInRun(run, id) ? stageOfTask(id) : undefined);
    const was = new Map(base.tasks.map((task) => [task.id, task]));
    const again = read.tasks.flatMap(({ id, done }) => (!done && was.get(id)?.done && isInRun(run, id) ? id : []));
    const isFinished = (id: string) => stageOf(id) === 'done' && !again.includes(id);
    const isMet = (id: string) => isFinished(id) || read.tasks.some((task) => task.id === id && task.done);

    const tasks = read.tasks.map((task) => {
      const before = was.get(task.id);
      if (before && isFinished(task.id)) return before;
      return before && !task.done && stageOf(task.id) === 'started' ? asStarted(task, before, isMet) : task;
    });
    const ids = new Set(tasks.map(({ id }) => id));
    const delivered = base.tasks.filter(({ id }) => !ids.has(id) && isFinished(id));
    return {
      plan: { ...base, tasks: [...delivered, ...tasks] },
      again,
      complete: (commands, live) => withUpstream(run, record, epic, { commands, live, stageOf }),
    };
  });
}

const isInRun = ({ state }: Run, id: string): boolean => state.nodes.has(id) && !state.nodes.get(id)?.isDropped;

/** A story at work cannot take a new need. It is held for it, and takes it once it is at rest. */
function asStarted(task: Task, before: Task, isMet: (id: string) => boolean): Task {
  const awaited = task.needs.flatMap(({ id }) => (isMet(id) ? [] : id));
  const hold =
    awaited.length > 0 ? ({ status: 'waiting', reason: `waits for ${numbered(awaited)}` } as const) : undefined;
  return { ...task, needs: before.needs, hold: task.hold ?? hold };
}

interface Edit {
  commands: Command[];
  live: Plan;
  stageOf(id: string): Stage | undefined;
}

/** Work that was done outside the run is on the remote's base. The stories that need it start once that is merged in. */
async function withUpstream(run: Run, record: EpicRecord, epic: Epic, { commands, live, stageOf }: Edit) {
  const attested = commands.flatMap((command) => (command.op === 'attest' ? command.ref : []));
  const written = new Map(
    commands.flatMap((command) => ('task' in command && command.task ? [[command.task.id, command.task]] : [])),
  );
  const isOwnWork = (id: string) => run.state.nodes.get(id)?.landedAs !== undefined;
  const builders = epic.stories.flatMap(({ number, needs }) => {
    const id = String(number);
    const before = live.tasks.find((task) => task.id === id);
    const task = written.get(id) ?? before;
    if (!task || task.done || task.hold || attested.includes(id) || (stageOf(id) ?? 'unstarted') !== 'unstarted')
      return [];
    const met = needs.flatMap((need) => (need.state === 'met' && need.repo === epic.repo ? String(need.number) : []));
    const isNews = (need: string) => attested.includes(need) || (written.has(id) && !isOwnWork(need));
    return met.some(isNews) ? task : [];
  });
  if (!record.upstream || builders.length === 0) return commands;

  const { repository } = run.landing;
  const { remote, branch } = record.upstream;
  const commit = await fetchBranch(repository, remote, branch);
  if (record.eachStory || (await isAncestor(repository, commit, known(run.state.tips, ROOT).head))) return commands;
  const id = `base-${commit.slice(0, 7)}`;
  const merge: Task = { kind: 'checkpoint', id, title: `Merge ${remote}/${branch}`, needs: [], merges: commit };
  const after = (task: Task): Task => ({ ...task, needs: [...task.needs.filter((need) => need.id !== id), { id }] });
  return [
    ...(isInRun(run, id) ? [] : [{ op: 'add', task: merge } as const]),
    ...commands.map((command) =>
      (command.op === 'add' || command.op === 'change') && builders.includes(command.task)
        ? { ...command, task: after(command.task) }
        : command,
    ),
    ...builders.flatMap((task): Command[] => (written.has(task.id) ? [] : [{ op: 'change', task: after(task) }])),
  ];
}
