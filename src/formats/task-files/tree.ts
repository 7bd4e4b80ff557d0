import { fileError } from '../../plan/problem.ts';
import { shown } from '../../plan/wording.ts';
import { takeId } from '../../planner/task-list.ts';
import { idOf } from '../foreign/ids.ts';
import { type Findings, MOST_DEPTH } from '../syntax/findings.ts';
import type { Entry } from './entry.ts';

const MOST_NEEDS = 1_000_000;

/** An entry among the others, under the id that it has in the plan. */
export interface Linked extends Omit<Entry, 'needs' | 'parent'> {
  needs: { on: Linked; line?: number }[];
  /** The nearest first. */
  ancestors: Linked[];
  /** By priority. */
  children: Linked[];
}

/** Links the entries, and holds back whatever waits for one that is held. They come back by priority. `ids` renames them. */
export function link(entries: Entry[], ids: Map<string, string>, findings: Findings): Linked[] {
  const taken = new Set<string>();
  const byId = new Map<string, Linked>();
  const pairs = entries.map((entry) => {
    const own = takeId(idOf(entry.id), taken);
    const linked: Linked = { ...entry, id: ids.get(own) ?? own, needs: [], ancestors: [], children: [] };
    if (byId.has(entry.id))
      findings.note(entry.line, `The id ${idOf(entry.id)} is used twice, so this task is ${linked.id}.`);
    else byId.set(entry.id, linked);
    return { entry, linked };
  });

  const parents = new Map<Linked, Linked | undefined>();
  // Where an id is used twice, a part belongs to the one that it follows.
  const latest = new Map(byId);
  for (const { entry, linked } of pairs) {
    parents.set(linked, entry.parent === undefined ? undefined : latest.get(entry.parent));
    latest.set(entry.id, linked);
  }
  for (const { linked } of pairs) {
    const { ancestors } = linked;
    for (let up = parents.get(linked); up && ancestors.length < MOST_DEPTH; up = parents.get(up)) ancestors.push(up);
    if (ancestors.length < MOST_DEPTH) continue;
    const fault = new Set(ancestors).size < MOST_DEPTH ? 'go round in a circle' : `nest ${MOST_DEPTH} deep`;
    findings.report(`task ${shown(linked.id)}`, linked, `its parents ${fault}; remove one of those links`);
    linked.ancestors = [];
  }

  for (const { entry, linked } of pairs) {
    for (const { id, line = entry.line } of entry.needs) {
      const on = byId.get(id);
      // Needing itself, its own container or its own part tells nothing about order.
      const isKin = on && (on === linked || linked.ancestors.includes(on) || on.ancestors.includes(linked));
      if (on && !isKin) linked.needs.push({ on, line });
      if (!on && linked.standing.is === 'open')
        findings.note(line, `${linked.id} needs ${shown(id)}, which is not in the file, so it does not wait.`);
    }
  }
  const all = pairs.map(({ linked }) => linked).sort((a, b) => a.priority - b.priority);
  requireFewNeeds(all, findings.file);
  for (const linked of all) linked.ancestors[0]?.children.push(linked);
  holdBack(all);
  return all;
}

/** Each part gets the needs of its parents, so the two multiply. */
function requireFewNeeds(all: Linked[], file: string): void {
  let count = 0;
  for (const linked of all) {
    for (const { needs } of [linked, ...linked.ancestors]) count += needs.length;
    if (count <= MOST_NEEDS) continue;
    const message = `there are over ${MOST_NEEDS.toLocaleString('en')} dependencies, counting a parent's for each part`;
    throw fileError(file, `${message}; remove those that others imply`, linked.line);
  }
}

/** One that cannot start holds its parts too. One that only cannot be finished leaves its other parts to run. */
function holdBack(all: Linked[]): void {
  const dependents = new Map(all.map((linked): [Linked, Linked[]] => [linked, []]));
  for (const linked of all) for (const { on } of linked.needs) dependents.get(on)?.push(linked);
  const open = new Set(all.filter(({ standing }) => standing.is === 'open'));
  const held = new Set(all.filter(({ standing }) => standing.is === 'held'));
  const hold = (linked: Linked, reason: string) => {
    if (!open.has(linked) || held.has(linked)) return;
    linked.standing = { is: 'held', reason };
    held.add(linked);
  };
  const holdParts = (whole: Linked) => {
    for (const part of whole.children.filter((child) => open.has(child))) {
      hold(part, `its parent ${whole.id} does not run`);
      holdParts(part);
    }
  };
  for (const linked of [...held]) holdParts(linked);
  for (const linked of held) {
    for (const parent of linked.ancestors.slice(0, 1)) hold(parent, `its part ${linked.id} does not run`);
    for (const dependent of dependents.get(linked)?.filter((one) => open.has(one)) ?? []) {
      hold(dependent, `it needs ${linked.id}, which does not run`);
      holdParts(dependent);
    }
  }
}
