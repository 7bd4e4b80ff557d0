import { TaskGraph } from '../../plan/graph.ts';
import type { Path } from '../../plan/source.ts';
import type { Task } from '../../plan/task.ts';
import { aboutCycle, nearestAmong, remedy, shown } from '../../plan/wording.ts';
import type { Sketch } from './nodes.ts';
import type { Predicate } from './schema.ts';

/** Finds the node that `owner` names at `path`, or reports that there is none. */
type Find = (id: string, owner: Sketch, path: Path) => Sketch | undefined;

/** Reports what is wrong between the fields and the nodes of the file, or of one loop's body. */
export function checkNodes(nodes: Sketch[], isBody = false): Find {
  const byId = new Map<string, Sketch>();
  for (const node of nodes) {
    if (node.id === undefined) continue;
    const first = byId.get(node.id);
    if (first) node.report(['id'], `the node at line ${first.source.line} has this id too; rename one`);
    else byId.set(node.id, node);
  }
  const nearest = nearestAmong([...byId.keys()]);
  const find: Find = (id, owner, path) => {
    const where = isBody ? " in the loop's body" : '';
    if (!byId.has(id))
      owner.report(path, `there is no node ${shown(id)}${where}; ${remedy(nearest(id), 'add it, or name another')}`);
    return byId.get(id);
  };

  for (const node of nodes) {
    checkEdges(node, find, isBody);
    checkLists(node);
    if (node.nodes) checkLoop(node, checkNodes(node.nodes, true));
    for (const { index } of node.id?.matchAll(/\./g) ?? []) {
      const loop = byId.get(node.id?.slice(0, index) ?? '');
      if (loop?.type === 'loop')
        node.report(['id'], `ids that start with ${shown(`${loop.id}.`)} are kept for that loop's body; rename it`);
    }
  }
  checkOrder(byId, find);
  return find;
}

function checkEdges(node: Sketch, find: Find, isBody: boolean): void {
  const { depends, inputs = [], triggerRule, report } = node;
  if (!depends) return;
  const sources = new Set<string>();
  for (const [index, { from, when }] of depends.entries()) {
    const path = ['depends', index];
    const source = find(from, node, path);
    if (from === node.id) report(path, 'it depends on itself; remove that edge');
    if (sources.has(from)) report(path, `it depends on ${shown(from)} twice; keep one edge`);
    sources.add(from);
    const fault =
      when && (isBody ? "an edge in a loop's body takes no `when`; remove it" : source && misfit(when, source));
    if (fault) report([...path, 'when'], fault);
  }
  for (const [index, { from }] of inputs.entries()) {
    if (!sources.has(from)) report(['inputs', index], `it has an input from ${shown(from)}; add that to \`depends\``);
  }
  if (triggerRule && depends.length === 0)
    report(['triggerRule'], 'a `triggerRule` needs edges; remove it, or add `depends`');
  else if (typeof triggerRule === 'object' && (triggerRule.quorum < 1 || triggerRule.quorum > depends.length)) {
    report(['triggerRule'], `the quorum must be from 1 to ${depends.length}, the number of its edges`);
  }
}

/** Why `predicate` cannot be asked of the result of `source`, if it cannot. */
function misfit({ key, operator, value }: Predicate, source: Sketch): string | undefined {
  const name = shown(source.id);
  if (source.type === 'loop') return `${name} is a loop, which has no result to test; test a goal node after it`;
  // It is at fault itself.
  if (!('resultSchema' in source)) return undefined;
  if (!source.resultSchema) return `the result of ${name} is tested, so give that node a \`resultSchema\``;
  const { properties, required = [] } = source.resultSchema;
  const field = Object.hasOwn(properties, key) ? properties[key] : undefined;
  if (!field || !required.includes(key))
    return `${shown(key)} is tested, so the \`resultSchema\` of ${name} must declare and require it`;
  if (typeof value !== field.type)
    return `${shown(key)} is of type ${field.type}, which \`${operator}\` cannot compare with ${shown(value)}`;
  if (field.enum && !field.enum.includes(String(value)))
    return `${shown(key)} is never ${shown(value)}; use one of ${field.enum.map(shown).join(', ')}`;
  return undefined;
}

function checkLists({ humanGate, resultSchema, report }: Sketch): void {
  for (const [index, option] of humanGate?.approveOptions?.entries() ?? []) {
    if (!humanGate?.options.includes(option))
      report(['humanGate', 'approveOptions', index], `${shown(option)} approves, so add it to the gate's \`options\``);
  }
  for (const [index, key] of resultSchema?.required?.entries() ?? []) {
    if (!Object.hasOwn(resultSchema?.properties ?? {}, key))
      report(['resultSchema', 'required', index], `${shown(key)} is required, so declare it in \`properties\``);
  }
}

function checkLoop(loop: Sketch, find: Find): void {
  const { exit, feedback = [], output, report } = loop;
  const judge = exit && find(exit.node, loop, ['exit', 'node']);
  const fault = judge && misfit(exit.when, judge);
  if (fault) report(['exit', 'when'], fault);
  if (output) find(output.from, loop, ['output', 'from']);
  for (const [index, { from, part }] of feedback.entries()) {
    const source = find(from, loop, ['feedback', index]);
    if (part === 'result' && source && 'resultSchema' in source && !source.resultSchema) {
      report(['feedback', index], `the result of ${shown(from)} is fed back, so give that node a \`resultSchema\``);
    }
  }
}

function checkOrder(byId: Map<string, Sketch>, find: Find): void {
  const tasks = new Map<string, Task>();
  for (const [id, { depends = [] }] of byId) {
    const needs = depends.filter(({ from }) => from !== id).map(({ from }) => ({ id: from }));
    tasks.set(id, { kind: 'checkpoint', id, title: id, needs });
  }
  const graph = new TaskGraph([...tasks.values()], tasks);
  for (const cycle of graph.cycles()) {
    const ids = cycle.map(({ id }) => id);
    byId.get(ids[0] ?? '')?.report(['depends'], aboutCycle(ids));
  }
  const revisits = [...byId].flatMap(([id, node]) =>
    (node.revisitTo ?? []).flatMap((target, index) => {
      const path = ['revisitTo', index];
      const [task, other] = [tasks.get(id), find(target, node, path) && tasks.get(target)];
      return task && other && node.depends ? { task, other, node, path } : [];
    }),
  );
  for (const { other, node, path } of graph.unordered(revisits)) {
    node.report(
      path,
      `it can revisit only a node that it depends on, directly or not; add ${shown(other.id)} to \`depends\`, or remove it here`,
    );
  }
}
