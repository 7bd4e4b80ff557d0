import { type Fault, nearestAmong, remedy, shown, taskFault } from './fault.ts';
import { allTasks, type Plan, type Settings } from './plan.ts';
import type { Problem } from './problem.ts';
import { lineOf } from './source.ts';

const BUILT_IN = ['claude', 'codex'];
const WITHOUT_ADAPTER = ['gemini', 'opencode'];

/** Agents that are named and not defined. `settings` are the flags, the plan's and `slipway.yaml`'s, merged. */
export function agentProblems(plan: Plan, settings: Settings): Problem[] {
  const known = new Set([...BUILT_IN, ...Object.keys(settings.agents ?? {})]);
  const nearest = nearestAmong([...known]);
  const explain = (name: string, origin = '') => {
    const define = `define it as a command: \`agents: { ${name}: { command: ... } }\``;
    if (WITHOUT_ADAPTER.includes(name)) return `agent ${shown(name)}${origin} has no adapter yet; ${define}`;
    const otherwise = `use one of ${[...known].join(', ')}, or ${define}`;
    return `unknown agent ${shown(name)}${origin}; ${remedy(nearest(name), otherwise)}`;
  };

  const faults: Fault[] = [];
  if (settings.agent !== undefined && !known.has(settings.agent)) {
    faults.push(
      settings.agent === plan.settings.agent
        ? { message: explain(settings.agent), line: lineOf(plan.settings, ['agent']) }
        : { message: explain(settings.agent, ' (from --agent or slipway.yaml)'), line: 1 },
    );
  }
  for (const task of allTasks(plan.tasks)) {
    if (task.kind !== 'prompt' || task.agent === undefined || known.has(task.agent)) continue;
    faults.push(taskFault(task, explain(task.agent), lineOf(task, ['agent'])));
  }
  return faults.map((fault) => ({ ...fault, file: plan.file }));
}
