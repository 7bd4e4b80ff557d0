import { inspect, VARIABLES } from '../expressions/expression.ts';
import { withFaults } from '../inputs.ts';
import type { Fault } from '../problem.ts';
import { lineOf } from '../source.ts';
import { allTasks, type Race, type Task, type Tournament } from '../task.ts';
import { shown } from '../wording.ts';
import { UNREAD } from './bodies.ts';
import { MOST_TASKS, sizeOf, TOO_MANY } from './growth.ts';

const TAKEN = [...VARIABLES, 'index', 'items', 'level', 'round', 'previous', 'entries'];

/** Faults that only one kind of construct can have. */
export function* constructFaults(task: Task): Generator<Fault> {
  const fault = (field: string, message: string) => ({ message, line: lineOf(task, [field]) });
  if (task.kind === 'forEach' && task.as !== undefined) {
    if (TAKEN.includes(task.as))
      yield fault('as', `\`as\` cannot be ${shown(task.as)}, which Slipway defines; choose another name`);
    else if (!isVariableName(task.as)) {
      const rule = 'letters, digits and _, with no digit first, and no word of CEL';
      yield fault('as', `\`as\` cannot be ${shown(task.as)}; choose a name of ${rule}`);
    }
  }
  // Only the innermost one that is too large is at fault.
  if (task.kind === 'forEach' && sizeOf(task) > MOST_TASKS && sizeOf(task.body[0]) <= MOST_TASKS)
    yield fault('forEach', `its items come to ${TOO_MANY}`);
  if (task.kind === 'race' || task.kind === 'tournament') yield* contestFaults(task);
  if (task.kind === 'planner' && !['prompt', 'run', 'value'].includes(task.body[0].kind)) {
    yield fault('planner', 'a `planner` answers with a plan; give it `prompt`, `run` or `value`');
  }
  if (task.kind === 'plan' && task.plan.format !== UNREAD) {
    for (const [name, message] of withFaults(task.plan, task.with ?? {})) {
      yield { message, line: lineOf(task, ['with', name]) };
    }
  }
}

/** CEL itself is asked, as it knows its reserved words and the names of its types. */
export function isVariableName(name: string): boolean {
  if (!/^[A-Za-z_]\w*$/.test(name)) return false;
  const { references, fault } = inspect(name, [name]);
  return !fault && references.length === 1;
}

function* contestFaults(task: Race | Tournament): Generator<Fault> {
  if (task.body.length === 1) {
    yield { message: `a ${task.kind} takes two or more competitors; add one`, line: lineOf(task, [task.kind]) };
  }
  const members = task.body.flatMap((competitor) => allTasks([competitor]).map((member) => ({ member, competitor })));
  const competitorOf = new Map(members.map(({ member, competitor }) => [member.id, competitor]));
  for (const { member, competitor } of members) {
    if (task.kind === 'tournament' && member.id === 'judge') {
      const message = '"judge" is the id of its judge; rename this competitor, or move it out beside `tournament`';
      yield { message, line: lineOf(member) };
    }
    for (const { id, line = lineOf(member) } of member.needs) {
      if ((competitorOf.get(id) ?? competitor) === competitor) continue;
      yield { message: `${shown(member.id)} needs ${shown(id)}, but competitors work apart; remove the need`, line };
    }
  }
}
