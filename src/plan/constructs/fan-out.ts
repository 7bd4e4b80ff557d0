import { sharing } from '../../core/differences.ts';
import type { NodeSpec } from '../../core/graph.ts';
import type { Node } from '../../core/state.ts';
import { evaluate, quoted } from '../expressions/expression.ts';
import { unlessEmpty } from '../lists.ts';
import { lowerTasks } from '../lowering/nodes.ts';
import type { Delivery, Surroundings } from '../running/delivery.ts';
import { isDone, scopeOf } from '../running/scope.ts';
import { subjectOf } from '../subject.ts';
import type { ForEach, Parallel, Reduce } from '../task.ts';
import { sizeOf } from '../validation/growth.ts';
import { end, passedOn, standing } from './ending.ts';
import { adding, instance, type Policy, requireRoomFor, siteIn } from './policy.ts';
import { inRepo } from './repo.ts';

const MOST_ITEMS = 100_000;
const MOST_GENERATED_ITEMS = 200;

export const forEach: Policy<ForEach> = (world, group, { items, as = 'item', body: [body] }) => {
  if (group.children.length > 0) return collect(world, group, (done) => done.map(({ value }) => value));
  const site = siteIn(world, group);
  const list = listOf(world, group, items);
  requireRoomFor(world, list.length * sizeOf(body));
  const nodes = sharing(list, (item, index) =>
    instance(world, group, site, body, { name: `${index + 1}`, frame: { values: { [as]: item, index } } }),
  );
  return nodes.length > 0 ? adding(world, site, nodes) : collect(world, group, () => []);
};

export const parallel: Policy<Parallel> = (world, group, task) => {
  const { body, repo } = task;
  if (repo) return inRepo(world, group, task, repo);
  if (group.children.length > 0 || body.length === 0) {
    return collect(world, group, (done) => Object.fromEntries(done.map(({ id, value }) => [id, value])));
  }
  const site = siteIn(world, group);
  return adding(world, site, lowerTasks(body, site));
};

/** The whole tree is added at once, so a call waits for its own batch and not for its level. */
export const reduce: Policy<Reduce> = (world, group, { items, batch = Infinity, body: [body] }) => {
  const top = group.children.at(-1);
  const through = top && standing(group);
  if (top) return through && end(world, group, { ...through, delivery: passedOn(world, top) });

  const site = siteIn(world, group);
  const nodes: NodeSpec[] = [];
  let below = listOf(world, group, items);
  if (below.length === 0) return end(world, group, { delivery: { text: '' } });
  requireRoomFor(world, (below.length / batch) * sizeOf(body));
  for (let level = 1; level === 1 || below.length > 1; level++) {
    below = batchesOf(below, batch).map((members, index) => {
      const gathers = level === 1 ? undefined : (members as string[]);
      const frame = { values: { level, index, ...(!gathers && { items: members }) }, gathers };
      const [call, ...inside] = instance(world, group, site, body, { name: `${level}.${index + 1}`, frame });
      nodes.push({ ...call, needs: (gathers ?? []).map((from) => ({ from })), join: gathers && 'all' }, ...inside);
      return call.id;
    });
  }
  return adding(world, site, nodes);
};

function batchesOf(items: unknown[], size: number): unknown[][] {
  if (items.length <= size) return [items];
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));
}

function listOf(world: Surroundings, group: Node, items: string | unknown[]): unknown[] {
  const list = typeof items === 'string' ? evaluate(items, scopeOf(world, group)) : items;
  const named = typeof items === 'string' ? quoted(items) : 'its list';
  if (!Array.isArray(list)) {
    const hint = typeof list === 'string' ? '. lines(TEXT) and json(TEXT) make one of text' : '';
    throw new Error(`${named} must be a list, but it is ${JSON.stringify(list)?.slice(0, 80)}${hint}`);
  }
  const most = subjectOf(group.spec).position?.depth ? MOST_GENERATED_ITEMS : MOST_ITEMS;
  if (list.length > most)
    throw new Error(`${named} has ${list.length} items, and the most is ${most}; put several into each item`);
  return list;
}

function collect(world: Surroundings, group: Node, resultFrom: (done: { id: string; value: unknown }[]) => unknown) {
  const through = standing(group);
  if (!through) return undefined;
  const done = group.children.filter(isDone).map((child) => {
    const { text, result, files } = passedOn(world, child);
    return { id: subjectOf(child.spec).name ?? child.spec.id, text, files, value: result ?? text };
  });
  const delivery: Delivery = {
    text: done.map(({ id, text }) => `## ${id}\n\n${text}`).join('\n\n'),
    result: resultFrom(done),
    files: unlessEmpty(done.flatMap(({ files }) => files ?? [])),
  };
  return end(world, group, { ...through, delivery });
}
