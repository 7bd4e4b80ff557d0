import { sharing } from '../../core/differences.ts';
import type { LandingRules, NodeSpec, WorkSpec } from '../../core/graph.ts';
import { literal } from '../expressions/template.ts';
import { extended } from '../extended.ts';
import { arranged } from '../planning/arrange.ts';
import { inRows } from '../planning/turns.ts';
import { groupPool, type Position, type Subject } from '../subject.ts';
import { allTasks, type CheckpointTask, type GroupTask, type Task } from '../task.ts';
import { approvalOf, type Common, commonOf, own, type Place, questionOf, type Site } from './common.ts';
import { redTasksBefore } from './red.ts';
import { merging, queuedWork, valueWork, work } from './work.ts';

const MEND_THE_CHECK =
  "The project's check fails on the work that has landed so far. Find the cause and mend it. Do not delete, skip or weaken tests.";

/** What is known of one plan's or body's tasks together. */
interface Company {
  redBefore(checkpoint: Task): string[];
  expendable: Set<string>;
  /** Those that work can be sent back to. */
  targets: Set<string>;
}

/** The tasks of one plan or body. */
export function lowerTasks(written: Task[], site: Site): NodeSpec[] {
  const tasks = inRows(arranged(written, site.settings), site.settings);
  const company = companyOf(tasks);
  return sharing(tasks, (task) => lowerTask(task, site, company, site.prefix + task.id));
}

/** A task that is a whole body, under the id that its construct gives it. */
export function lowerBody(body: Task, site: Site, id: string, subject: Partial<Subject>): [NodeSpec, ...NodeSpec[]] {
  const task = body.kind === 'group' ? { ...body, tasks: arranged(body.tasks, site.settings) } : body;
  // A judge or a planner owes nothing to the work before it.
  const own = (subject.judges ?? subject.plans) ? { ...task, fresh: true } : task;
  const [first, ...rest] = lowerTask(own, site, companyOf([task]), id) as [NodeSpec];
  const frame = extended(subject.frame ?? {}, { names: task.kind === 'group' ? site.prefix : undefined });
  return [
    extended(first, { task: extended(first.task as Subject, { listedAs: undefined, ...subject, frame }) }),
    ...rest,
  ];
}

function companyOf(tasks: Task[]): Company {
  const all = allTasks(tasks);
  const byId = new Map(all.map((task) => [task.id, task]));
  const needsOf = (task: Task | undefined) => task?.needs.map(({ id }) => id) ?? [];
  const expendable = new Set(all.flatMap((task) => (task.cancelUnneeded === true ? needsOf(task) : [])));
  for (const id of expendable) for (const source of needsOf(byId.get(id))) expendable.add(source);
  for (const { cancelUnneeded } of all)
    for (const id of Array.isArray(cancelUnneeded) ? cancelUnneeded : []) expendable.add(id);
  return { redBefore: redTasksBefore(all), expendable, targets: new Set(all.flatMap((task) => task.sendBack ?? [])) };
}

/** Each task of another run that it waits for is a wait beside it, which the coordinator answers. */
function lowerTask(task: Task, site: Site, company: Company, id: string): NodeSpec[] {
  const common = commonOf(task, site, company.expendable.has(task.id), id);
  const waits = Array.from(new Set(task.done ? [] : task.waitsFor), (fact): NodeSpec => {
    const at = fact.indexOf('#');
    const awaits = { run: fact.slice(0, at), task: fact.slice(at + 1) };
    const wait = own(`${id}/(${fact})`, site.parent, `Task ${awaits.task} of run ${awaits.run}`);
    const question = literal(`Is task ${awaits.task} of run ${awaits.run} done? Slipway goes on by itself once it is.`);
    // With the task's own needs, it is skipped when the task is.
    const { needs, expendable } = common;
    return { ...wait, kind: 'wait', needs: [...needs], expendable, question, task: { ...wait.task, awaits } };
  });
  common.needs.push(...waits.map((wait) => ({ from: wait.id })));
  return [...nodesOf(task, site, company, common), ...waits];
}

function nodesOf(task: Task, site: Site, company: Company, common: Common): NodeSpec[] {
  const { id } = common;
  const withSubject = (more: Partial<Subject>): Common => ({ ...common, task: { ...common.task, ...more } });
  switch (task.kind) {
    case 'ask':
      return [
        { ...common, kind: 'wait', ...questionOf(task), takesRejection: task.onReject === 'continue' || undefined },
      ];
    case 'checkpoint': {
      if (!(site.settings.pause && task.inferred && !task.done && !task.aside))
        return [checkFor(task, site, company, common)];
      // The question takes the checkpoint's id, so what follows waits for the answer.
      const check = checkFor(task, site, company, { ...common, id: `${id}/check` });
      const question = literal(`${task.title.replace(/^Check/, 'The run pauses')}. Go on?`);
      const pause = own(id, site.parent, task.title.replace(/^Check/, 'Pause'));
      return [check, { ...pause, kind: 'wait', needs: [{ from: check.id }], ...approvalOf({ ask: question }) }];
    }
    case 'value':
      return [valueWork(common, task.value)];
    case 'prompt':
    case 'run': {
      const paths = site.render ? task.paths.map(site.render) : task.paths;
      const spawns = task.kind === 'prompt' && (task.tools ?? site.settings.tools)?.includes('spawn');
      // A reviewer has to see the work with new eyes, and a task that is sent back has to find its own conversation.
      const sharesAgent = !(task.gate === 'agent' || task.sendBack?.length || company.targets.has(task.id));
      return [
        work(site, spawns ? withSubject({ position: positionOf(site) }) : common, { ...task, paths }, sharesAgent),
      ];
    }
    case 'group':
      return group(withSubject({ jobs: task.jobs }), task, within(site, id, task.jobs), company);
    default: {
      const position = positionOf(within(site, id, task.jobs));
      return [{ ...withSubject({ construct: task, position, jobs: task.jobs }), kind: 'group' }];
    }
  }
}

function checkFor(task: CheckpointTask, site: Site, company: Company, common: Common): WorkSpec {
  const { title, skipped, inferred, merges } = task;
  if (merges) return merging(site, common, merges);
  if (skipped) return valueWork({ ...common, task: { ...common.task, title: `${title} is skipped: ${skipped}` } }, '');
  // Work that is done in place cannot be repaired in a worktree, so only the closing check looks at it.
  if (inferred && !site.tip) return valueWork(common, '');
  const covers = company.redBefore(task).map((red) => site.prefix + red);
  return checkpoint(common, site, { covers, lenient: inferred });
}

const positionOf = ({ tip, pools, layers, depth, lane, readonly, folder }: Position): Position => ({
  tip,
  pools,
  layers,
  depth,
  lane,
  readonly,
  folder,
});

const within = (site: Site, id: string, jobs: number | undefined): Site =>
  jobs === undefined ? site : { ...site, pools: [...site.pools, groupPool(id)] };

function group(common: Common, { title, tasks, atomic, checkAt }: GroupTask, site: Site, company: Company): NodeSpec[] {
  const { id } = common;
  const { settings, tip, prefix } = site;
  const childrenAt = (inside: Site) =>
    tasks.flatMap((child) => lowerTask(child, { ...inside, parent: id }, company, prefix + child.id));
  if (atomic && tip) {
    const layers = [...site.layers, { workspace: 'worktree' as const }];
    const closing = landing(site, prefix === '' ? `${id}/land` : `${id}/(land)`, id, title);
    return [
      {
        ...common,
        kind: 'group',
        task: { ...common.task, closing },
        tip: { checkAt: checkAt ?? settings.checkAt, start: { tip } },
      },
      ...childrenAt({ ...site, tip: id, layers, settings: { ...settings, workspace: 'worktree' } }),
    ];
  }
  const children = childrenAt(site);
  // A container's box is ticked with the last of its tasks. When none is left to run, the tick lands by itself.
  if (tip && common.task.ticks && tasks.every((child) => child.done)) {
    children.push(queuedWork(site, own(`${id}/tick`, id, title)));
  }
  return [{ ...common, kind: 'group' }, ...children];
}

/** Brings the work on a tip of its own to the tip of `place`. The commit is filled in when it is added. */
export function landing(place: Place, id: string, parent: string, title: string): WorkSpec {
  const prompt = literal(`Your worktree holds the finished work of "${title}", which has to land as one change.`);
  return queuedWork(place, own(id, parent, title), prompt);
}

export function checkpoint(common: Common, place: Place, rules: LandingRules['checkpoint']): WorkSpec {
  const { tip, settings } = place;
  if (tip) return queuedWork(place, common, MEND_THE_CHECK, rules);
  // With no tip, the work was done in place, and so is the check.
  const { check, checkTimeout: timeout } = settings;
  return work({ ...place, settings: { ...settings, idleTimeout: undefined } }, common, {
    run: check || 'true',
    workspace: 'here',
    timeout,
    cache: false,
  });
}
