import { dirname } from 'node:path';
import type { InputValue, Plan, Settings } from '../plan/plan.ts';
import { fileError, PlanError, type Problem, throwAny } from '../plan/problem.ts';
import { plain, type Source } from '../plan/source.ts';
import type { Task } from '../plan/task.ts';
import { fieldFaults } from '../plan/validation/fields.ts';
import { planProblems } from '../plan/validation/index.ts';
import { detectFormat, looksLikeJson } from './detect.ts';
import type { ForeignFormat, NodeForm } from './foreign/format.ts';
import { formatNamed, formatOf, formatProblems } from './foreign/index.ts';
import { translatedPlan } from './foreign/translated.ts';
import { includeSubPlans, type Unchecked } from './include.ts';
import { nativePlan, notAPlan, signOfAnotherTool } from './native/plan.ts';
import { fileSettings } from './native/settings.ts';
import { type Block, jsonBlocks } from './syntax/fences.ts';
import { Findings } from './syntax/findings.ts';
import type { Json } from './syntax/json.ts';
import { sourceOfObject } from './syntax/object.ts';
import { readText, requireText, withoutBom } from './syntax/text.ts';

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
  const { plan, problems } = await readUnchecked({ file, cwd, isInner: false, inputs });
  return completed({ plan, problems: [...problems, ...((await further?.(plan)) ?? [])] }, cwd, file);
}

/** Reads `text` as though `file` held it. */
export async function planFromText(
  text: string,
  file: string,
  cwd: string,
  given?: Pick<Reading, 'ids' | 'inputs'>,
): Promise<Plan> {
  return completed(await readUnchecked({ file, cwd, isInner: false, text: withoutBom(text), ...given }), cwd, file);
}

/** Reads a native plan that was built in code, with the same checks. Its sub-plans' paths are relative to `cwd`. */
export async function planFromObject(value: unknown, cwd = process.cwd()): Promise<Plan> {
  const findings = new Findings('(plan)');
  const plan = nativePlan(sourceOfObject(value, findings.file), findings);
  return completed({ plan, problems: findings.problems }, cwd);
}

/** How the edits of a run of this format write their nodes. */
export async function nodeFormOf(format: string, cwd: string): Promise<NodeForm> {
  const own = (await formatNamed(format))?.nodes;
  const { writtenTask } = await import('./native/document.ts');
  return own ?? { read: (node) => nativeTask(node, cwd), write: (task) => ({ id: task.id, ...writtenTask(task) }) };
}

async function nativeTask({ id, ...fields }: Record<string, unknown>, cwd: string): Promise<Task> {
  if (typeof id !== 'string' || id.trim() === '')
    throw fileError('(edit)', 'the task needs an `id`; give it one, as text');
  const findings = new Findings('(edit)');
  const plan = nativePlan(sourceOfObject({ tasks: new Map([[id, fields]]) }, findings.file), findings);
  const included = await includeSubPlans(plan, { folder: cwd }, (file) => readUnchecked({ file, cwd, isInner: true }));
  throwAny([...findings.problems, ...included, ...(await formatProblems(plan))]);
  return plan.tasks[0] as Task;
}

/** The YAML or JSON of a file, or of `given` in its name, with its lines. Throws a PlanError. */
export async function readSource(file: string, given?: string): Promise<Source> {
  const findings = new Findings(file);
  const source = await parseYaml(withoutBom(given ?? (await requireText(file))), findings);
  throwAny(findings.problems);
  return source;
}

export const readValue = async (file: string, given?: string): Promise<unknown> => plain(await readSource(file, given));

/** Reads `slipway.yaml`, which may be absent or empty. */
export async function readSettings(file: string): Promise<Settings> {
  const text = await readText(file);
  if (text === undefined) return {};
  const findings = new Findings(file);
  const settings = fileSettings(await parseYaml(text, findings), findings);
  throwAny([...findings.problems, ...fieldFaults(settings).map((fault) => ({ ...fault, file }))]);
  return settings;
}

/** The parser is loaded on first use, as a plan that is built in code needs none. */
const parseYaml = async (text: string, findings: Findings): Promise<Source> =>
  (await import('./syntax/yaml.ts')).sourceOfYaml(text, findings);

async function completed({ plan, problems }: Unchecked, cwd: string, file?: string): Promise<Plan> {
  const place = { folder: file ? dirname(file) : cwd, file };
  const included = await includeSubPlans(plan, place, (inner) => readUnchecked({ file: inner, cwd, isInner: true }));
  throwAny([...problems, ...included, ...planProblems(plan), ...(await formatProblems(plan))]);
  return plan;
}

async function readUnchecked(reading: Reading): Promise<Unchecked> {
  const { file, isInner } = reading;
  const text = reading.text ?? (await requireText(file));
  if (text.trim() === '') throw fileError(file, 'this file is empty; write a Markdown checklist or a YAML plan in it');
  const lists = looksLikeJson(text) ? await import('./task-files/index.ts') : undefined;
  const beads = lists?.beadsPlan(text, reading);
  const json = lists && !beads ? await jsonIn({ text, line: 1 }, file) : undefined;
  const listed = beads ?? (json && (await lists?.taskMasterPlan(json, reading)));
  if (listed) return { plan: listed, problems: [] };
  const format = detectFormat(text);
  if (format === 'json-lines') throw notAPlan(file, 'it is JSON Lines, but has no Beads issue');
  const foreign = json && (await readForeignJson(json, reading));
  if (foreign) return foreign;
  try {
    if (format === 'checklist') {
      const { readChecklist } = await import('./checklist/index.ts');
      return { plan: readChecklist(text, file, reading.ids), problems: [] };
    }
    const findings = new Findings(file);
    const root = (json?.isAlsoYaml && json.root) || (await parseYaml(text, findings));
    const other = await formatOf(root);
    if (other?.readsYaml) return await translated(other, root, findings, reading);
    if (other && signOfAnotherTool(root))
      throw fileError(file, `this looks like a ${other.name} file; write it as JSON`);
    return { plan: nativePlan(root, findings, isInner), problems: findings.problems };
  } catch (error) {
    // Only a file that is no plan by itself may be the page around one.
    for (const block of error instanceof PlanError ? jsonBlocks(text) : []) {
      const fenced = await readForeignJson(await jsonIn(block, file), reading);
      if (fenced) return fenced;
    }
    throw error;
  }
}

const jsonIn = async ({ text, line }: Pick<Block, 'text' | 'line'>, file: string): Promise<Json> =>
  (await import('./syntax/json.ts')).parseJson(text, new Findings(file), line);

/** Nothing, if no format recognises the JSON. */
async function readForeignJson({ root, findings }: Json, reading: Reading): Promise<Unchecked | undefined> {
  const format = root && (await formatOf(root));
  // What is not JSON may yet be YAML.
  if (!format || (format.readsYaml && findings.problems.length > 0)) return undefined;
  return translated(format, root, findings, reading);
}

async function translated(
  format: ForeignFormat,
  root: Source,
  findings: Findings,
  reading: Reading,
): Promise<Unchecked> {
  throwAny(findings.problems);
  const translation = await format.translate(root, findings, reading.cwd);
  if (!translation) throw new PlanError(findings.problems);
  return { plan: translatedPlan(format.name, translation, findings, reading.isInner), problems: findings.problems };
}
