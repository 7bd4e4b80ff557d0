import { dirname } from 'node:path';
import type { InputValue, Plan, Settings } from '../plan/plan.ts';
import { fileError, PlanError, type Problem, throwAny } from '../plan/problem.ts';
import { lineOf, plain, type Source } from '../plan/source.ts';
import type { Task } from '../plan/task.ts';
import { bodiesOf, problemIn } from '../plan/validation/bodies.ts';
import { fieldFaults } from '../plan/validation/fields.ts';
import { planProblems } from '../plan/validation/index.ts';
import { shown } from '../plan/wording.ts';
import { detectFormat, jsonBlocks, looksLikeJson } from './detect.ts';
import type { ForeignFormat, NodeForm } from './foreign/format.ts';
import { translatedPlan } from './foreign/translated.ts';
import { type Draft, includeSubPlans } from './include.ts';
import { nativePlan, notAPlan } from './native/plan.ts';
import { fileSettings } from './native/settings.ts';
import { Findings } from './syntax/findings.ts';
import { sourceOfObject } from './syntax/object.ts';
import { readText } from './syntax/text.ts';

/** Other tools' formats by name, in the order that they are tried. None is loaded for a native plan. */
const FOREIGN: Record<string, () => Promise<ForeignFormat>> = {
  interlock: async () => (await import('./interlock/index.ts')).interlock,
  onepipeline: async () => (await import('./onepipeline/index.ts')).onepipeline,
  botmux: async () => (await import('./botmux/index.ts')).botmux,
  taskflow: async () => (await import('./taskflow/index.ts')).taskflow,
};

interface Reading {
  file: string;
  /** The folder that the plan is to run in. */
  cwd: string;
  isInner: boolean;
  /** Stands for the file's content. */
  text?: string;
  /** Other ids for a checklist's tasks, by those that it would give them. */
  ids?: Map<string, string>;
  /** Those that were given. They may choose which part of a file is read. */
  inputs?: Record<string, InputValue>;
}

type FurtherProblems = (plan: Plan) => Promise<Problem[]>;

/**
 * Reads a plan of any format, told by its content, to run in `cwd`. Throws a PlanError that holds every fault, with those
 * that `further` finds in as much of the plan as could be read.
 */
export async function readPlan(
  file: string,
  cwd = process.cwd(),
  further?: FurtherProblems,
  inputs?: Reading['inputs'],
): Promise<Plan> {
  const { plan, problems } = await readDraft({ file, cwd, isInner: false, inputs });
  return completed({ plan, problems: [...problems, ...((await further?.(plan)) ?? [])] }, cwd, file);
}

/** Reads `text` as though `file` held it. */
export async function planFromText(
  text: string,
  file: string,
  cwd: string,
  given?: Pick<Reading, 'ids' | 'inputs'>,
): Promise<Plan> {
  return completed(
    await readDraft({ file, cwd, isInner: false, text: text.replace(/^\ufeff/, ''), ...given }),
    cwd,
    file,
  );
}

/** Reads a native plan that was built in code, with the same checks. Its sub-plans' paths are relative to `cwd`. */
export async function planFromObject(value: unknown, cwd = process.cwd()): Promise<Plan> {
  const findings = new Findings('(plan)');
  const plan = nativePlan(sourceOfObject(value, findings.file), findings);
  return completed({ plan, problems: findings.problems }, cwd);
}

/** How the edits of a run of this format write their nodes. */
export async function nodeFormOf(format: string, cwd: string): Promise<NodeForm> {
  const own = Object.hasOwn(FOREIGN, format) ? (await FOREIGN[format]?.())?.nodes : undefined;
  const { writtenTask } = await import('./native/document.ts');
  return own ?? { read: (node) => nativeTask(node, cwd), write: (task) => ({ id: task.id, ...writtenTask(task) }) };
}

async function nativeTask({ id, ...fields }: Record<string, unknown>, cwd: string): Promise<Task> {
  if (typeof id !== 'string' || id.trim() === '') throw fileError('(edit)', 'the task needs an `id`');
  const findings = new Findings('(edit)');
  const plan = nativePlan(sourceOfObject({ tasks: new Map([[id, fields]]) }, findings.file), findings);
  const included = await includeSubPlans(plan, { folder: cwd }, (file) => readDraft({ file, cwd, isInner: true }));
  throwAny([...findings.problems, ...included, ...(await formatProblems(plan))]);
  return plan.tasks[0] as Task;
}

/** The YAML or JSON value of a file, or of `text` in its name. */
export async function readValue(file: string, given?: string): Promise<unknown> {
  const text = given?.replace(/^\ufeff/, '') ?? (await readText(file));
  if (text === undefined) throw fileError(file, 'there is no such file; check the path');
  const { sourceOfYaml } = await import('./syntax/yaml.ts');
  const findings = new Findings(file);
  const source = sourceOfYaml(text, findings);
  throwAny(findings.problems);
  return plain(source);
}

/** Reads `slipway.yaml`, which may be absent or empty. */
export async function readSettings(file: string): Promise<Settings> {
  const text = await readText(file);
  if (text === undefined) return {};
  const { sourceOfYaml } = await import('./syntax/yaml.ts');
  const findings = new Findings(file);
  const settings = fileSettings(sourceOfYaml(text, findings), findings);
  throwAny([...findings.problems, ...fieldFaults(settings).map((fault) => ({ ...fault, file }))]);
  return settings;
}

async function completed({ plan, problems }: Draft, cwd: string, file?: string): Promise<Plan> {
  const place = { folder: file ? dirname(file) : cwd, file };
  const included = await includeSubPlans(plan, place, (inner) => readDraft({ file: inner, cwd, isInner: true }));
  throwAny([...problems, ...included, ...planProblems(plan), ...(await formatProblems(plan))]);
  return plan;
}

async function readDraft(reading: Reading): Promise<Draft> {
  const { file, isInner } = reading;
  const text = reading.text ?? (await readText(file));
  if (text === undefined) throw fileError(file, 'there is no such file; check the path');
  if (text.trim() === '') throw fileError(file, 'this file is empty; write a Markdown checklist or a YAML plan in it');
  const listed = looksLikeJson(text) && (await (await import('./task-files/index.ts')).readTaskFile(text, reading));
  if (listed) return { plan: listed, problems: [] };
  const format = detectFormat(text);
  if (format === 'json-lines') throw notAPlan(file, 'it is JSON Lines, but has no Beads issue');
  const foreign = looksLikeJson(text) && (await foreignDraft({ text, line: 1 }, reading));
  if (foreign) return foreign;
  try {
    if (format === 'checklist') {
      const { readChecklist } = await import('./checklist/index.ts');
      return { plan: readChecklist(text, file, reading.ids), problems: [] };
    }
    const { sourceOfYaml } = await import('./syntax/yaml.ts');
    const findings = new Findings(file);
    const root = sourceOfYaml(text, findings);
    const other = await formatOf(root);
    if (other?.readsYaml) return await translated(other, root, findings, reading);
    return { plan: nativePlan(root, findings, isInner), problems: findings.problems };
  } catch (error) {
    // Only a file that is no plan by itself may be the page around one.
    for (const block of error instanceof PlanError ? jsonBlocks(text) : []) {
      const fenced = await foreignDraft(block, reading);
      if (fenced) return fenced;
    }
    throw error;
  }
}

/** Nothing, if no format recognises the JSON. */
async function foreignDraft(json: { text: string; line: number }, reading: Reading): Promise<Draft | undefined> {
  const { sourceOfJson } = await import('./syntax/json.ts');
  const findings = new Findings(reading.file);
  const root = sourceOfJson(json.text, findings, json.line);
  const format = root && (await formatOf(root));
  // What is not JSON may yet be YAML.
  if (!format || (format.readsYaml && findings.problems.length > 0)) return undefined;
  return translated(format, root, findings, reading);
}

async function formatOf(root: Source): Promise<ForeignFormat | undefined> {
  if (root.kind === 'mapping' && root.entries.get('tasks')?.kind === 'mapping') return undefined;
  for (const load of Object.values(FOREIGN)) {
    const format = await load();
    if (format.recognises(root)) return format;
  }
  return undefined;
}

async function translated(format: ForeignFormat, root: Source, findings: Findings, reading: Reading): Promise<Draft> {
  throwAny(findings.problems);
  const translation = await format.translate(root, findings, reading.cwd);
  if (!translation) throw new PlanError(findings.problems);
  return { plan: translatedPlan(format.name, translation, findings, reading.isInner), problems: findings.problems };
}

/** The reader of plans that an agent writes in the format of this name. */
export async function generatedReader(name: string): Promise<ForeignFormat | undefined> {
  const format = Object.hasOwn(FOREIGN, name) ? await FOREIGN[name]?.() : undefined;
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
