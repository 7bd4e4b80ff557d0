import type { GroupStep, Ports } from '../../core/ports.ts';
import type { Group } from '../../core/state.ts';
import { adding, siteIn } from '../../plan/constructs/policy.ts';
import { own } from '../../plan/lowering/common.ts';
import { work } from '../../plan/lowering/work.ts';
import type { Surroundings } from '../../plan/running/delivery.ts';
import { portsOf } from '../../plan/running/ports.ts';
import { subjectOf } from '../../plan/subject.ts';
import { bodyOf, deepTasks } from '../../plan/task.ts';

const READS_ANSWERS = /\b(tasks|previous|self)\b/;

/**
 * The plan's own policies, for a run in which no task gives an answer. Whatever hangs on one is taken to go well, and
 * `guess` is told.
 */
export function guessingPorts(run: Omit<Surroundings, 'state'>, guess: (id: string, what: string) => void): Ports {
  const real = portsOf(run);
  return {
    ...real,
    render: (template) => template,
    holds(expression, state, node) {
      try {
        if (!READS_ANSWERS.test(expression)) return real.holds(expression, state, node);
      } catch {
        // An input that was not given.
      }
      guess(node.spec.id, 'its condition holds');
      return true;
    },
    next(group, state) {
      const { construct } = subjectOf(group.spec);
      if (construct?.kind === 'planner') guess(group.spec.id, 'the plan that it writes takes no time');
      const isOpenEnded = construct?.kind === 'loop' && (construct.until !== undefined || construct.converge);
      if (isOpenEnded && group.children.at(-1)?.status === 'done') {
        guess(group.spec.id, 'it needs no further round');
        return DONE;
      }
      const whenThrough = group.members.open === 0 ? DONE : undefined;
      const guessed = () => {
        guess(group.spec.id, 'each task in it runs once');
        return standIns({ ...run, state }, group);
      };
      if (isGuessed(group)) return whenThrough;
      try {
        const step = real.next(group, state);
        const isListUnknown = construct && 'items' in construct && READS_ANSWERS.test(String(construct.items));
        if (isListUnknown && group.children.length === 0 && step && 'finish' in step) return guessed();
        return step && 'finish' in step && group.members.stuck + group.members.failed === 0 ? DONE : step;
      } catch {
        return construct ? guessed() : whenThrough;
      }
    },
  };
}

const DONE: GroupStep = { finish: 'done' };
const STAND_IN = '(guess)';

export const isGuessed = ({ children }: Group): boolean => children.at(-1)?.spec.id.includes(STAND_IN) === true;

/** The work of a construct that cannot be unfolded yet, one task after another. */
function standIns(world: Surroundings, group: Group): GroupStep {
  const site = siteIn(world, group);
  const { construct } = subjectOf(group.spec);
  const tasks = deepTasks(construct ? bodyOf(construct) : []).filter(
    (task) => task.kind === 'prompt' || task.kind === 'run',
  );
  const idOf = (index: number) => `${site.prefix}${STAND_IN}${index}`;
  const nodes = tasks.map((task, index) => {
    const needs = index > 0 ? [{ from: idOf(index - 1) }] : [];
    return work(site, { ...own(idOf(index), site.parent, task.title), needs }, { ...task, paths: [] });
  });
  return nodes.length > 0 ? adding(world, site, nodes) : DONE;
}
