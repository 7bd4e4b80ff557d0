import { isRole } from '../defaults.ts';
import { type Plan, PRESETS, type Settings } from '../plan.ts';
import type { Problem } from '../problem.ts';
import { lineOf } from '../source.ts';
import { nearestAmong, remedy, shown } from '../wording.ts';
import { type Body, bodiesOf, isPlanTop, problemIn } from './bodies.ts';

/** Agents that are named and not defined. `settings` are the flags, the plan's and `slipway.yaml`'s, merged. */
export function agentProblems(plan: Plan, settings: Settings): Problem[] {
  const explain = (name: string, known: string[], origin = '') => {
    const define = `define it as a command: \`agents: { ${name}: { command: ... } }\``;
    const otherwise = `use one of ${known.join(', ')}, or ${define}`;
    return `unknown agent ${shown(name)}${origin}; ${remedy(nearestAmong(known)(name), otherwise)}`;
  };
  const known = [...new Set([...PRESETS, ...Object.keys(settings.agents ?? {})])];
  const { agent, fallback } = settings;
  const problems = unknownAgents(
    { ...plan, settings: agent === plan.settings.agent ? plan.settings : {} },
    known,
    explain,
  );
  if (fallback !== undefined && isRole(settings, fallback)) {
    const programs = known.filter((name) => !isRole(settings, name));
    problems.push({
      message: explain(fallback, programs, ' as `fallback`'),
      line: lineOf(plan.settings, ['fallback']),
      file: plan.file,
    });
  }
  if (agent === undefined || agent === plan.settings.agent || known.includes(agent)) return problems;
  return [{ message: explain(agent, known, ' (from --agent or slipway.yaml)'), line: 1, file: plan.file }, ...problems];
}

/** The agents that a plan names at any depth, and that neither it defines nor `given` holds. */
export function unknownAgents(
  plan: Plan,
  given: string[],
  explain: (name: string, known: string[]) => string,
): Problem[] {
  return namesByBody(plan, 'agents', given).flatMap(([body, known]) =>
    [...(isPlanTop(body) ? [undefined] : []), ...body.tasks.filter((task) => task.kind === 'prompt')].flatMap(
      (task) => {
        const owner = task ?? body.plan.settings;
        if (owner.agent === undefined || known.has(owner.agent)) return [];
        return problemIn(body, task, explain(owner.agent, [...known]), lineOf(owner, ['agent']));
      },
    ),
  );
}

/** Pools that are used and not defined, with the same merged `settings`. */
export function poolProblems(plan: Plan, settings: Settings): Problem[] {
  return namesByBody(plan, 'pools', Object.keys(settings.pools ?? {})).flatMap(([body, known]) =>
    body.tasks.flatMap((task) =>
      (('uses' in task && task.uses) || []).flatMap((name, index) => {
        if (known.has(name)) return [];
        const hint = remedy(nearestAmong([...known])(name), `give it a size: \`pools: { ${name}: 1 }\``);
        return problemIn(body, task, `it uses unknown pool ${shown(name)}; ${hint}`, lineOf(task, ['uses', index]));
      }),
    ),
  );
}

/** Repositories that are named, and that the merged `settings` give no path. */
export function repoProblems(plan: Plan, { repos = {} }: Settings): Problem[] {
  const nearest = nearestAmong(Object.keys(repos));
  return bodiesOf(plan).flatMap((body) =>
    body.tasks.flatMap((task) => {
      const name = task.kind === 'parallel' ? task.repo?.name : undefined;
      if (name === undefined || Object.hasOwn(repos, name)) return [];
      const likely = nearest(name);
      const remedy = `say where its clone is in slipway.yaml: \`repos: { ${JSON.stringify(name)}: PATH }\``;
      const message = `the repository ${shown(name)} has no path${likely ? ` (${shown(likely)} has)` : ''}; ${remedy}`;
      return problemIn(body, task, message, lineOf(task, ['repo']));
    }),
  );
}

/** Each body, with the names that the plans around it define. */
function namesByBody(plan: Plan, field: 'agents' | 'pools', given: string[]): [Body, Set<string>][] {
  const names = new Map<Body | undefined, Set<string>>();
  return bodiesOf(plan).map((body) => {
    const outer = names.get(body.holder?.body) ?? new Set(given);
    const own = isPlanTop(body) ? Object.keys(body.plan.settings[field] ?? {}) : [];
    const known = own.length > 0 ? new Set([...outer, ...own]) : outer;
    names.set(body, known);
    return [body, known];
  });
}
