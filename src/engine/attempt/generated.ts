import { lineage, type Node } from '../../core/state.ts';
import { settingsAt } from '../../plan/constructs/policy.ts';
import { isPreset, type Plan, PRESETS } from '../../plan/plan.ts';
import { PlanError } from '../../plan/problem.ts';
import { subjectOf } from '../../plan/subject.ts';
import type { Run } from '../run/index.ts';

const MOST_TASKS = 50;

/** What a plan that this node writes has to keep to. */
export function planningLimits(run: Run, node: Node) {
  const { format, formatOptions, inputs, maxTasks = MOST_TASKS } = subjectOf(node.spec).plans ?? {};
  const { depth = 0, layers = [] } = lineage(node).flatMap(({ spec }) => subjectOf(spec).position ?? [])[0] ?? {};
  const { agents = {}, pools = {}, hasStandIn, tools } = settingsAt(run.world, { layers });
  const { action } = subjectOf(node.spec);
  const ownTools = (action && 'agent' in action && action.tools) || [];
  const running = run.agents.map(({ name }) => name);
  const isUsable = (name: string) => hasStandIn || running.includes(name) || !isPreset(name);
  const names = [...(hasStandIn ? PRESETS : running), ...Object.keys(agents).filter(isUsable)];
  return {
    format,
    formatOptions,
    inputs,
    maxTasks,
    depth: depth + 1,
    agents: [...new Set(names)],
    pools: Object.keys(pools),
    tools: tools && [...tools, ...ownTools],
    cwd: run.record.cwd,
  };
}

/** The plan in a planner's answer, or all that is wrong with it. */
export async function planIn(run: Run, node: Node, answer: string): Promise<Plan | string> {
  const { readGenerated } = await import('../../formats/generated/index.ts');
  try {
    return await readGenerated(answer, planningLimits(run, node));
  } catch (error) {
    if (!(error instanceof PlanError)) throw error;
    return `its plan is not valid:\n${error.problems.map(({ line, message }) => `line ${line}: ${message}`).join('\n')}`;
  }
}
