import { fieldFaults } from '../plan/fields.ts';
import type { Plan, Settings } from '../plan/plan.ts';
import { PlanError, type Problem } from '../plan/problem.ts';
import { planProblems } from '../plan/validate.ts';
import { detectFormat } from './detect.ts';
import { Findings } from './native/findings.ts';
import { sourceOfObject } from './native/object.ts';
import { nativePlan, notAPlan } from './native/plan.ts';
import { fileSettings } from './native/settings.ts';
import { fileError, readText } from './text.ts';

/** Reads a plan of any format, told by its content. Throws a PlanError that holds every fault. */
export async function readPlan(file: string): Promise<Plan> {
  const text = await readText(file);
  if (text === undefined) throw fileError(file, 'there is no such file; check the path');
  if (text.trim() === '') throw fileError(file, 'this file is empty; write a Markdown checklist or a YAML plan in it');
  switch (detectFormat(text)) {
    case 'json-lines':
      throw notAPlan(file, 'it is JSON Lines');
    case 'checklist': {
      const { readChecklist } = await import('./checklist/index.ts');
      return validated(readChecklist(text, file), []);
    }
    case 'native': {
      const { sourceOfYaml } = await import('./native/yaml.ts');
      const findings = new Findings(file);
      return validated(nativePlan(sourceOfYaml(text, findings), findings), findings.problems);
    }
  }
}

/** Reads a native plan that was built in code, with the same checks. */
export function planFromObject(value: unknown): Plan {
  const findings = new Findings('(plan)');
  return validated(nativePlan(sourceOfObject(value, findings.file), findings), findings.problems);
}

/** Reads `slipway.yaml`, which may be absent or empty. */
export async function readSettings(file: string): Promise<Settings> {
  const text = await readText(file);
  if (text === undefined) return {};
  const { sourceOfYaml } = await import('./native/yaml.ts');
  const findings = new Findings(file);
  const settings = fileSettings(sourceOfYaml(text, findings), findings);
  throwAny([...findings.problems, ...fieldFaults(settings).map((fault) => ({ ...fault, file }))]);
  return settings;
}

function validated(plan: Plan, found: Problem[]): Plan {
  throwAny([...found, ...planProblems(plan)]);
  return plan;
}

function throwAny(problems: Problem[]): void {
  // An alias, or a name used twice on a line, finds one fault several times.
  const distinct = new Map(problems.map((problem) => [`${problem.line} ${problem.message}`, problem]));
  if (distinct.size > 0) throw new PlanError([...distinct.values()]);
}
