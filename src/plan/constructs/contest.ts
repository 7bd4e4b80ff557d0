import type { NodeSpec, WorkSpec } from '../../core/graph.ts';
import type { GroupStep } from '../../core/ports.ts';
import { isOver, isSettled, known, type Node } from '../../core/state.ts';
import { asReason } from '../answers/conclusion.ts';
import { firstWord, lastMarker } from '../answers/markers.ts';
import type { Facts } from '../expressions/facts.ts';
import { own, type Site } from '../lowering/common.ts';
import { someInWorktree } from '../lowering/index.ts';
import { checkpoint, landing } from '../lowering/nodes.ts';
import type { Surroundings } from '../running/delivery.ts';
import { factsOf, isDone, partsOf } from '../running/scope.ts';
import { type Subject, subjectOf } from '../subject.ts';
import { deepTasks, type Race, type Task, type Tournament } from '../task.ts';
import { end, passedOn } from './ending.ts';
import { offering } from './group.ts';
import { adding, instance, type Policy, siteIn } from './policy.ts';

const STOCK_JUDGE: Task = {
  kind: 'prompt',
  id: 'judge',
  title: 'Judge the entries',
  needs: [],
  paths: [],
  prompt:
    'Several entries answer the same task. Weigh them by whether they are right, complete and simple, in that order.',
};

export const race: Policy<Race> = (world, group, { body, cancelLosers = true }) => {
  const entries = partsOf(group);
  if (entries.length === 0) return enter(world, group, body);
  const [winner] = finishers(world, entries).sort(
    (a, b) => Number(isIdle(world, a)) - Number(isIdle(world, b)) || (a.settledAt ?? 0) - (b.settledAt ?? 0),
  );
  const isThrough = group.motion !== 'moving';
  const isUnbeatable = winner && passes(world, winner) && !isIdle(world, winner);
  if (winner && ((cancelLosers && isUnbeatable) || isThrough)) return crown(world, group, winner);
  return isThrough ? noWinner(world, group) : undefined;
};

export const tournament: Policy<Tournament> = (world, group, task) => {
  const entries = partsOf(group);
  if (entries.length === 0) return enter(world, group, task.body);
  const judge = group.children.find(({ spec }) => subjectOf(spec).judges);
  if (!judge && group.motion === 'moving') return undefined;
  const [first, second] = finishers(world, entries);
  if (!first) return noWinner(world, group);
  if (!second) return crown(world, group, first);
  if (!judge) return dropOthers(group, 'it did not finish in time for the judge') ?? appoint(world, group, task);

  if (!isSettled(judge)) return undefined;
  if (judge.outcome === 'failed') return end(world, group, { failure: `its judge failed: ${judge.reason}` });
  if (!isDone(judge)) return crown(world, group, first);
  if (task.combine) return crown(world, group, judge);
  const judged = (subjectOf(judge.spec).judges?.entries ?? []).map((id) => known(world.state.nodes, id));
  const winner =
    judged[
      pickOf(
        factsOf(world, judge),
        judged.map((entry) => factsOf(world, entry)),
      ) ?? -1
    ];
  return winner
    ? crown(world, group, winner)
    : end(world, group, { failure: 'its judge named no entry that finished' });
};

/** On a tip that was red to begin with, those that leave it red count only if all do. */
function finishers(world: Surroundings, entries: Node[]): Node[] {
  // A group around a competitor is done too when that was skipped.
  const done = entries.filter((entry) => isDone(entry) && isDone(competitorIn(entry)));
  const passing = done.filter((entry) => passes(world, entry));
  return passing.length > 0 ? passing : done;
}

export const competitorIn = (entry: Node): Node => (subjectOf(entry.spec).wraps && entry.children[0]) || entry;

const tipOf = ({ state }: Surroundings, { spec }: Node) =>
  subjectOf(spec).wraps ? state.tips.get(spec.id) : undefined;
const passes = (world: Surroundings, entry: Node) => tipOf(world, entry)?.green === tipOf(world, entry)?.head;

/** It was there to change something, and has not. */
function isIdle(world: Surroundings, entry: Node): boolean {
  const tip = tipOf(world, entry);
  return tip !== undefined && tip.head === tip.start;
}

/** A checkpoint does too, when it has to be repaired. */
const edits = ({ tip, settings }: Site, tasks: Task[]): boolean =>
  tip !== undefined &&
  (deepTasks(tasks).some(({ kind }) => kind === 'checkpoint') ||
    someInWorktree(
      tasks,
      settings.workspace,
      (task) => !('readonly' in task && task.readonly) && !('scratch' in task && task.scratch),
    ));

function enter(world: Surroundings, group: Node, competitors: Task[]): GroupStep {
  const site = siteIn(world, group);
  const nodes = competitors.flatMap((written, index): NodeSpec[] => {
    // The contest can do without any of them, and if it fails, a retry has to reach them all.
    const task = { ...written, optional: undefined };
    const { id: name, title } = task;
    const apart: Site = { ...site, lane: `${site.lane ?? ''}/rival-${group.index}-${index}` };
    if (!site.tip || !edits(site, [task])) {
      const [first, ...inside] = instance(world, group, apart, task, { name });
      return [{ ...first, spare: true }, ...inside];
    }
    // It works on a tip of its own, which has to pass the check. Its own agent makes the repairs.
    const id = `${site.prefix}${name}/(tip)`;
    const inside: Site = { ...apart, parent: id, tip: id };
    const agent = task.kind === 'prompt' && task.agent !== undefined ? { agent: task.agent, model: task.model } : {};
    const repairs = { ...inside, settings: { ...site.settings, ...agent } };
    const { green, red } = known(world.state.tips, site.tip);
    const advisory = green === undefined || red.size > 0 || undefined;
    const closing = checkpoint(own(`${site.prefix}${name}/(check)`, id, `The check of ${name}`), repairs, { advisory });
    const subject = { title, authored: false, name, wraps: true, closing };
    const tip = { checkAt: site.settings.checkAt, start: { tip: site.tip } };
    return [
      { ...own(id, site.parent, title), kind: 'group', spare: true, task: subject, tip },
      ...instance(world, group, inside, task, { name }),
    ];
  });
  return adding(world, site, nodes);
}

function appoint(world: Surroundings, group: Node, { body, judge = STOCK_JUDGE, combine }: Tournament): GroupStep {
  const site = siteIn(world, group);
  const finished = finishers(world, partsOf(group));
  const entries = partsOf(group).filter(
    (entry) => finished.includes(entry) || !isDone(entry) || !isDone(competitorIn(entry)),
  );
  const names = finished.map((entry) => subjectOf(entry.spec).name ?? '');
  const onlyLooks = !(combine && edits(site, body));
  const task =
    judge.kind === 'ask'
      ? { options: combine ? undefined : names, ...judge }
      : judge.kind === 'prompt' || judge.kind === 'run'
        ? { readonly: onlyLooks && (judge.workspace ?? site.settings.workspace) === 'worktree', ...judge }
        : judge;
  const judges = { entries: entries.map(({ spec }) => spec.id), picks: !combine };
  return adding(world, site, instance(world, group, site, task, { name: 'judge', judges }));
}

/** The place of the entry that a judge names, by id or by number, if that entry finished. */
export function pickOf({ result, output }: Pick<Facts, 'result' | 'output'>, entries: Facts[]): number | undefined {
  const stated = typeof result === 'object' ? (result as { winner?: unknown } | null)?.winner : result;
  const marker = lastMarker(output, 'winner');
  const named = String(stated ?? (marker ? firstWord(marker.value)[0] : output)).trim();
  const byId = [named, named.toLowerCase()].map((id, at) =>
    entries.findIndex((entry) => (at === 0 ? entry.id : entry.id.toLowerCase()) === id),
  );
  const place = typeof stated === 'number' ? stated - 1 : (byId.find((found) => found >= 0) ?? Number(named) - 1);
  return entries[place]?.status === 'done' ? place : undefined;
}

/** Cancels those that have not finished. No retry can bring one in afterwards, which could change the winner. */
function dropOthers(group: Node, reason: string): GroupStep | undefined {
  const others = partsOf(group).filter((entry) => !isOver(entry));
  return others.length > 0 ? { cancel: others, reason } : undefined;
}

/** Only this one's work lands. */
function crown(world: Surroundings, group: Node, winner: Node): GroupStep | undefined {
  const dropping = dropOthers(group, `${subjectOf(winner.spec).name} won`);
  if (dropping) return dropping;

  const site = siteIn(world, group);
  const id = `${site.prefix}(land)`;
  const delivery = passedOn(world, winner);
  const lander = world.state.nodes.get(id);
  if (lander && !isSettled(lander)) return undefined;
  if (lander) return end(world, group, { delivery, failure: isDone(lander) ? undefined : lander.reason });
  const tip = tipOf(world, winner);
  return end(world, group, { delivery, closing: tip && offering(landerOf(competitorIn(winner), site, id), tip) });
}

/** If the winner's work cannot land, a winner that is one task has another go at it. */
function landerOf({ spec }: Node, site: Site, id: string): WorkSpec {
  const { title, name, action } = subjectOf(spec);
  const stock = landing(site, id, site.parent, `${title} (by ${name})`);
  if (spec.kind !== 'work' || !spec.landing || !action) return stock;
  const { claim, fallback, takesShare, budgets, landing: rules } = spec;
  const again = { ...action, returns: undefined, produces: undefined, cache: undefined, tools: [] };
  const task: Subject = { ...subjectOf(stock), action: again, continues: spec.id };
  return {
    ...stock,
    task,
    claim: { ...claim, paths: [] },
    fallback,
    takesShare,
    budgets,
    landing: { ...rules, upFront: {} },
  };
}

function noWinner(world: Surroundings, group: Node): GroupStep {
  const fates = partsOf(group).map((entry) => {
    const { id, status, error } = factsOf(world, entry);
    return `${id}: ${error || status}`;
  });
  return end(world, group, { failure: asReason(`no competitor finished (${fates.join('; ')})`) });
}
