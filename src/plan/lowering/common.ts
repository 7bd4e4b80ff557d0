import type { Choice, Edge, NodeSpec } from '../../core/graph.ts';
import type { FullSettings } from '../defaults.ts';
import { literal } from '../expressions/template.ts';
import type { Position, Subject } from '../subject.ts';
import { type Aside, type Conclusion, isPlaced, LONGEST_TITLE, type Need, type Question, type Task } from '../task.ts';
import { clipped, oneLine } from '../wording.ts';

/** What every kind of node has. */
export type Common = Omit<NodeSpec, 'kind' | 'task'> & { task: Subject };

/** `settings.agent` makes Slipway's own repairs, and is absent from a plan that pays no agent. */
export interface Place extends Position {
  settings: FullSettings;
}

/** Where tasks are being lowered. */
export interface Site extends Place {
  parent: string;
  /** Goes before their ids. It is empty for the plan's own tasks. */
  prefix: string;
  listAs?: string;
  /** In a body, fills in titles and paths. */
  render?(template: string): string;
}

/** For a node that Slipway adds by itself. */
export const own = (id: string, parent: string, title: string): Common => ({
  id,
  parent,
  needs: [],
  task: { title, authored: false },
});

/** It gets a list of its own, as nodes share what is alike in them. */
export function alsoNeeding(spec: NodeSpec | undefined, from: string): void {
  if (spec) spec.needs = [...spec.needs, { from }];
}

export function conclusionOf({ expect, output, result, gate }: Conclusion): Conclusion | undefined {
  return (expect ?? output ?? result ?? gate) === undefined ? undefined : { expect, output, result, gate };
}

/** What a task's node has, whatever its kind. */
export function commonOf(
  task: Task,
  { parent, prefix, listAs, settings, render }: Site,
  isExpendable: boolean,
  id: string,
): Common {
  const { line, box, approval, sendBack, aside } = task;
  // A step that is set aside just as its task is has the task's fate.
  const steps = task.steps?.filter((step) => !step.aside || step.aside.kind === aside?.kind);
  const isPart = prefix !== '';
  const boxes = isPart ? [] : [...(box && line ? [{ ...box, line: box.spot ?? line }] : []), ...(steps ?? [])];
  const ticks = boxes.filter(({ ticked }) => !ticked).map((open) => open.line);
  const needs = new Map(task.needs.map((need) => [need.id, edgeOf(need, prefix)]));
  return {
    id,
    parent,
    needs: [...needs.values()],
    after: task.after?.map((earlier) => prefix + earlier),
    holds: holdsOf(task),
    join: task.join,
    if: task.if,
    done: task.done,
    aside: aside && task.kind !== 'group' ? asideOf(aside, task.title) : undefined,
    parked: task.hold ? true : task.parked,
    optional: task.optional,
    expendable: isExpendable || undefined,
    approval: approval && approvalOf(approval),
    sendBack: sendBack?.length
      ? {
          to: sendBack.map((target) => prefix + target),
          limit: task.sendBacks ?? settings.sendBacks,
          asksAgain: ('protocol' in task && task.protocol !== undefined) || undefined,
        }
      : undefined,
    task: {
      title: render ? titleOf(task, render) : task.title,
      authored: !isPlaced(task),
      name: isPart ? task.id : undefined,
      listedAs: listAs === undefined ? undefined : listAs + task.id,
      line,
      steps,
      aside,
      hold: task.hold,
      amendment: task.amendment,
      context: task.context,
      contextAt: task.contextAt,
      ticks: ticks.length > 0 ? ticks : undefined,
      conclusion: task.kind === 'ask' || task.kind === 'checkpoint' ? undefined : conclusionOf(task),
    },
  };
}

const edgeOf = ({ id, if: condition, redo }: Need, prefix: string): Edge =>
  (condition ?? redo) === undefined ? { from: prefix + id } : { from: prefix + id, if: condition, redo };

function asideOf({ kind, reason, awaited }: Aside, title: string): NodeSpec['aside'] {
  const question = literal(`This is yours to do (${reason}), and other tasks need it. Say when it is done: ${title}`);
  const choice = { options: ['done'], approving: ['done'] };
  return { reason: `${kind}: ${reason}`, asks: awaited ? { question, choice } : undefined };
}

/** A section is over once nothing in it moves or asks. Its checkpoint has to pass, whatever the join of a task after it. */
function holdsOf(task: Task): NodeSpec['holds'] {
  // Its paths are taken until its pull request is merged.
  if (task.kind === 'parallel' && task.repo?.own) return 'moving';
  if (isPlaced(task)) return task.after && 'unfinished';
  return task.sectionNumber === undefined || task.aside ? undefined : 'moving';
}

/** A title may be the first line of a prompt, and read tasks that have not run. What is not known yet becomes dots. */
function titleOf({ title }: Task, render: (template: string) => string): string {
  const filled = title.replace(/\$\{\{.*?\}\}/g, (placeholder) => {
    try {
      return render(placeholder);
    } catch {
      return '…';
    }
  });
  return clipped(oneLine(filled), LONGEST_TITLE);
}

export function questionOf({ ask, options, approving, approvers }: Question): { question: string; choice?: Choice } {
  return { question: ask, choice: (options ?? approvers) && { options, approving, approvers } };
}

/** It always has options, so that no free text can be taken for a yes. */
export function approvalOf({ options = ['approve', 'reject'], approving, ...question }: Question) {
  return questionOf({
    ...question,
    options,
    approving: approving ?? (options.includes('approve') ? ['approve'] : options.slice(0, 1)),
  });
}
