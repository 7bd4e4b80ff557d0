import type { Plan } from '../../plan/plan.ts';
import type { Problem } from '../../plan/problem.ts';
import { lineOf, type Source } from '../../plan/source.ts';
import { bodiesOf, problemIn } from '../../plan/validation/bodies.ts';
import { shown } from '../../plan/wording.ts';
import type { ForeignFormat } from './format.ts';

/** Other tools' formats by name, in the order that they are tried. None is loaded for a native plan. */
const FOREIGN: Record<string, () => Promise<ForeignFormat>> = {
  interlock: async () => (await import('../interlock/index.ts')).interlock,
  onepipeline: async () => (await import('../onepipeline/index.ts')).onepipeline,
  botmux: async () => (await import('../botmux/index.ts')).botmux,
  taskflow: async () => (await import('../taskflow/index.ts')).taskflow,
};

export const formatNamed = async (name: string): Promise<ForeignFormat | undefined> =>
  Object.hasOwn(FOREIGN, name) ? FOREIGN[name]?.() : undefined;

/** The tool whose file this is, if it is not native. */
export async function formatOf(root: Source): Promise<ForeignFormat | undefined> {
  if (root.kind === 'mapping' && root.entries.get('tasks')?.kind === 'mapping') return undefined;
  for (const load of Object.values(FOREIGN)) {
    const format = await load();
    if (format.recognises(root)) return format;
  }
  return undefined;
}

/** The reader of plans that an agent writes in the format of this name. */
export async function generatedReader(name: string): Promise<ForeignFormat | undefined> {
  const format = await formatNamed(name);
  return format?.translateGenerated && format;
}

/** The foreign format that a generated plan is plainly written in, if any. */
export async function generatedFormat(answer: string): Promise<string | undefined> {
  const formats = await Promise.all(Object.values(FOREIGN).map((load) => load()));
  return formats.find((format) => format.recognisesGenerated?.(answer))?.name;
}

/** Planners that are to answer in a format that cannot be read. */
export async function formatProblems(plan: Plan): Promise<Problem[]> {
  const problems: Problem[] = [];
  for (const body of bodiesOf(plan)) {
    for (const task of body.tasks) {
      const name = (task.kind === 'planner' && task.format) || 'native';
      if (name === 'native' || (await generatedReader(name))) continue;
      const others = await Promise.all(Object.keys(FOREIGN).map(generatedReader));
      const names = ['native', ...others.flatMap((format) => format?.name ?? [])].join(' or ');
      const message = `a planner cannot answer in the format ${shown(name)}; use ${names}`;
      problems.push(problemIn(body, task, message, lineOf(task, ['format'])));
    }
  }
  return problems;
}
