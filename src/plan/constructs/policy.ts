import type { NodeSpec } from '../../core/graph.ts';
import type { GroupStep } from '../../core/ports.ts';
import type { Node } from '../../core/state.ts';
import { type FullSettings, mergeAgents, mergeSettings } from '../defaults.ts';
import { render } from '../expressions/template.ts';
import type { Site } from '../lowering/common.ts';
import { patchOf } from '../lowering/index.ts';
import { lowerBody } from '../lowering/nodes.ts';
import type { Surroundings } from '../running/delivery.ts';
import { scopeOf } from '../running/scope.ts';
import { type Frame, type Position, prefixOf, type Subject, settingsOf, subjectOf } from '../subject.ts';
import type { Construct, Task } from '../task.ts';
import { MOST_TASKS, TOO_MANY } from '../validation/growth.ts';

/** It keeps no state of its own: all that it needs to know is in the group's children. */
export type Policy<Kind extends Construct> = (world: Surroundings, group: Node, task: Kind) => GroupStep | undefined;

/** Where the children that `node` adds will stand. */
export function siteIn(world: Surroundings, node: Node, change: Partial<Position> = {}): Site {
  const position = { ...(subjectOf(node.spec).position as Position), ...change };
  return {
    ...position,
    parent: node.spec.id,
    prefix: prefixOf(node),
    settings: settingsAt(world, position),
    render: (template) => render(template, scopeOf(world, node)),
  };
}

export function settingsAt({ state }: Surroundings, { layers }: Pick<Position, 'layers'>): FullSettings {
  const outermost = settingsOf(state);
  if (layers.length === 0) return outermost;
  const merged = mergeSettings(outermost, ...layers);
  return { ...merged, agents: mergeAgents(merged.agents, outermost.agents) };
}

/** One making of a body, as the child `name` of `group`. */
export function instance(
  world: Surroundings,
  group: Node,
  site: Site,
  body: Task,
  subject: Partial<Subject> & { name: string; frame?: Frame },
  names = `${site.prefix}${subject.name}/`,
): [NodeSpec, ...NodeSpec[]] {
  const inside: Site = {
    ...site,
    prefix: names,
    render: (template) => render(template, scopeOf(world, group, subject.frame)),
  };
  return lowerBody(body, inside, site.prefix + subject.name, subject);
}

/** Constructs multiply one another, and no budget counts the tasks that call no agent. */
export function requireRoomFor({ state }: Surroundings, tasks: number): void {
  if (state.nodes.size + tasks > MOST_TASKS) throw new Error(`the run would grow to ${TOO_MANY}`);
}

export function adding(world: Surroundings, { settings }: Site, nodes: NodeSpec[]): GroupStep {
  requireRoomFor(world, nodes.length);
  const { pools } = patchOf(nodes, settings, world.state);
  return { add: nodes, pools };
}
