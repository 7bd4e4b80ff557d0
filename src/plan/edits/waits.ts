import { subjectOf } from '../subject.ts';
import { allTasks, mapTasks, type Need, type Task } from '../task.ts';
import { shown } from '../wording.ts';
import { type Command, refuseIf } from './commands.ts';
import type { Draft } from './draft.ts';

/** A task at work steps back until another is done. That one is brought forward, even if optional, with all that it is stated to need. */
export function wait(draft: Draft, { id, on }: Extract<Command, { op: 'wait' }>): string {
  const [task, needed] = [draft.task(id), draft.task(on)];
  refuseIf(
    task.needs.some((need) => need.id === on && !need.inferred),
    `it has waited for ${shown(on)} already`,
  );
  refuseIf(needed.aside?.kind === 'not work', `${shown(on)} is not work`);
  const moved = new Map<string, Task>();
  for (const queue = [needed]; queue.length > 0; ) {
    const one = queue.pop() as Task;
    refuseIf(one.id === id, on === id ? 'that is the task itself' : `${shown(on)} cannot be done before ${shown(id)}`);
    const { kind, optional } = asideOf(draft, one) ?? {};
    refuseIf(kind === 'left out' && !optional, `${shown(one.id)} is left out of this run`);
    if (moved.has(one.id) || (one.kind !== 'group' && draft.standing(one.id).isStarted)) continue;
    moved.set(one.id, one);
    queue.push(...one.needs.flatMap((need) => (need.inferred ? [] : draft.task(need.id))), ...partsOf(one));
  }

  // What followed a moved task now follows what that one followed.
  const passedOn = (needs: Need[]): Need[] => {
    const all = new Map(needs.map((need) => [need.id, need]));
    for (const { id: source } of all.values())
      for (const need of moved.get(source)?.needs ?? []) if (need.inferred && !all.has(need.id)) all.set(need.id, need);
    return [...all.values()];
  };
  draft.tasks = mapTasks(draft.plan.tasks, (one) => {
    if (one.id === id) return { ...one, needs: [...one.needs.filter((need) => need.id !== on), { id: on }] };
    if (!moved.has(one.id)) return { ...one, needs: passedOn(one.needs) };
    const needs = one.needs.filter((need) => !need.inferred || moved.has(need.id));
    return { ...one, needs, ...(one.aside?.optional && { aside: undefined, wanted: true }) };
  });
  draft.acts.push({ type: 'interrupt', id });
  return `${id} waits for ${on}.`;
}

const partsOf = (task: Task): Task[] => allTasks([task]).slice(1);

/** As it was lowered, which takes the run's selection into account. */
function asideOf(draft: Draft, { id }: Task) {
  const node = draft.node(id);
  return node && node.status !== 'done' ? subjectOf(node.spec).aside : undefined;
}
