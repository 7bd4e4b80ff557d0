import type { PlanEntry } from '../../../engine/views/plan.ts';
import { clip, count } from '../terminal.ts';
import { joined } from '../words.ts';

const short = (expression: string) => clip(expression, 80);

/** What a construct does with its body, in one line. */
export function constructText(task: PlanEntry): string | undefined {
  const { items = [], as = 'item', batch, until, converge, rounds, atLimit, combine, file, maxTasks } = task;
  const list = typeof items === 'string' ? short(items) : `a list of ${items.length}`;
  switch (task.kind) {
    case 'forEach':
      return `for each ${as} of ${list}`;
    case 'reduce':
      return `reduces ${list} ${batch ? `as a tree, ${batch} to a call` : 'in one call'}`;
    case 'parallel':
      return 'branches, side by side';
    case 'loop': {
      const ends = [until && short(until), converge && 'its output stays the same'].filter(Boolean).join(' or ');
      const then = atLimit === 'done' ? ', then it is done' : atLimit === 'fail' ? ', then it fails' : '';
      return joined(`a loop${ends && ` until ${ends}`}`, !!rounds && `at most ${count(rounds, 'round')}${then}`);
    }
    case 'race':
      return 'a race: the first to be done wins';
    case 'tournament':
      return `a tournament: a judge ${combine ? 'combines the entries' : 'picks the winner'}`;
    case 'plan':
      return file ? `the plan in ${file}` : 'a plan of its own';
    case 'planner':
      return `runs the plan that its planner writes${maxTasks ? `, of at most ${count(maxTasks, 'task')}` : ''}`;
    default:
      return undefined;
  }
}

export function gateText(gate: NonNullable<PlanEntry['gate']>): string {
  if (gate === 'agent') return "a gate: its agent's verdict";
  if ('pass' in gate) return `a gate: ${short(gate.pass)}`;
  const share = gate.threshold === undefined ? '' : `, to reach ${gate.threshold}`;
  return `a gate: ${count(gate.scorers.length, 'scorer')}${share}`;
}

/** Lines on how a task starts, what it works with, and what follows from its answer. Some are empty. */
export function steeringTexts(task: PlanEntry): string[] {
  const { approval, cancelUnneeded, optional, agent, jobs, uses, takes, produces, options, expect, gate, sendBack } =
    task;
  const named = (verb: string, names: true | string[] | undefined, all = '') =>
    names === true ? `${verb} ${all}` : !!names?.length && `${verb} ${names.join(', ')}`;
  return [
    joined(
      approval && `waits for approval: ${short(approval.ask)}`,
      named('cancels, if nothing else needs them,', cancelUnneeded, 'the tasks before it'),
    ),
    joined(
      task.kind === 'ask' && `a person answers${options ? `: ${options.join(', ')}` : ''}`,
      agent && `by ${agent}`,
      task.atomic && 'lands as one commit',
      !!jobs && `${jobs} at a time`,
      named('uses', uses),
      named('takes files from', takes && [...new Set(takes.map(({ from }) => from))]),
      named('produces', produces, 'files'),
      optional && 'optional',
    ),
    joined(expect && `expects ${short(expect.pass)}`, gate && gateText(gate), named('may send back', sendBack)),
  ];
}
