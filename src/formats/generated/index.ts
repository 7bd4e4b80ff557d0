import type { Plan } from '../../plan/plan.ts';
import { fileError, throwAny } from '../../plan/problem.ts';
import { deepTasks } from '../../plan/task.ts';
import { planProblems } from '../../plan/validation/index.ts';
import { shown } from '../../plan/wording.ts';
import { formatProblems, generatedReader } from '../foreign/index.ts';
import { translatedPlan } from '../foreign/translated.ts';
import { nativePlan } from '../native/plan.ts';
import { fencedBlocks } from '../syntax/fences.ts';
import { Findings } from '../syntax/findings.ts';
import { DRAFT, type List } from './draft.ts';
import {
  FORBIDDEN,
  type GeneratedLimits,
  hasInputPatterns,
  MOST,
  MOST_DEPTH,
  restrictionProblems,
} from './restrictions.ts';

export type { GeneratedLimits };

const FILE = '(generated plan)';
const MOST_CHARACTERS = 1_000_000;

/** Reads a plan that an agent wrote, to run as a sub-plan. Throws a PlanError with faults that the agent can mend. */
export async function readGenerated(answer: string, limits: GeneratedLimits): Promise<Plan> {
  const { format = 'native', maxTasks } = limits;
  if (answer.length > MOST_CHARACTERS)
    throw fileError(FILE, `the answer has over ${MOST_CHARACTERS} characters; shorten it`);
  const findings = new Findings(FILE);
  if (format === DRAFT) return drafted(answer, limits, findings);
  const plan = format === 'native' ? await native(answer, findings) : await foreign(answer, format, limits, findings);
  // A translation makes several tasks of some that the author wrote.
  const { length } = format === 'native' ? deepTasks(plan.tasks) : plan.tasks;
  if (length > maxTasks)
    findings.report('', {}, `the plan has ${length} tasks, and may have ${maxTasks}; merge or drop some`);
  if (format === 'native') giveInputs(plan, limits.inputs ?? [], findings);
  const invalid = hasInputPatterns(plan) ? [] : [...planProblems(plan, true), ...(await formatProblems(plan))];
  throwAny([...findings.problems, ...restrictionProblems(plan, limits), ...invalid]);
  return plan;
}

async function drafted(answer: string, limits: GeneratedLimits, findings: Findings): Promise<Plan> {
  const { draftedList, draftedPlan } = await import('./drafted.ts');
  const list = limits.formatOptions?.list as List | undefined;
  if (list) return draftedList(answer, list, findings);
  return draftedPlan(await readGenerated(answer, { ...limits, format: 'native' }));
}

/** The author need not declare what it is given, and cannot ask for more. */
function giveInputs(plan: Plan, given: string[], findings: Findings): void {
  for (const [name, input] of Object.entries(plan.inputs)) {
    if (given.includes(name) || input.default !== undefined || input.required === false) continue;
    findings.report(
      `input ${shown(name)}`,
      input,
      'nobody gives it a value; give it a `default`, or write the value out',
    );
  }
  plan.inputs = { ...Object.fromEntries(given.map((name) => [name, { type: 'any' } as const])), ...plan.inputs };
}

async function native(answer: string, findings: Findings): Promise<Plan> {
  const { sourceOfYaml } = await import('../syntax/yaml.ts');
  const blocks = fencedBlocks(answer);
  const block =
    blocks.findLast(({ language }) => ['yaml', 'yml', 'json'].includes(language)) ??
    blocks.findLast(({ language }) => language === '');
  const text = block?.text ?? answer;
  if (!/\btasks["']?\s*:/.test(text)) {
    throw fileError(
      FILE,
      'the answer holds no plan; end it with a fenced yaml block whose `tasks` maps each id to a task',
    );
  }
  return nativePlan(sourceOfYaml(text, findings), findings, true);
}

async function foreign(
  answer: string,
  name: string,
  { formatOptions = {}, cwd = process.cwd() }: GeneratedLimits,
  findings: Findings,
): Promise<Plan> {
  const translation = await (await generatedReader(name))?.translateGenerated?.(answer, formatOptions, cwd);
  if (!translation) throw fileError(FILE, `a planner cannot answer in the format ${shown(name)}; leave \`format\` out`);
  return translatedPlan(name, translation, findings, true);
}

/** What a planner is told besides its own prompt. */
export function planningGuide(limits: GeneratedLimits): string {
  const { format = 'native', maxTasks, depth, agents, pools, inputs = [] } = limits;
  if (format === DRAFT) return '';
  if (format !== 'native') {
    return `End your answer with the plan in the ${format} format, as one fenced json block. It may have ${maxTasks} tasks at most, and cannot run commands or name folders.`;
  }
  const lines = [
    `End your answer with the plan, as one fenced yaml block of ${maxTasks} tasks at most. Other agents will carry it out. For example:`,
    '',
    EXAMPLE,
    '',
    '- Each task goes to a new agent that knows only its prompt, so say all that it needs.',
    '- Tasks run at the same time unless `needs` orders them. Those whose `paths` overlap take turns.',
    '- `${{ }}` holds a CEL expression. It can read `tasks.ID.output` (text) and `tasks.ID.result` (JSON) of the tasks that its task needs. Use ids of letters, digits and _.',
    '- A task may also have `if` (a bare expression), `readonly: true`, `optional: true`, `retries`, and `sendBack` (earlier tasks that it may have done again).',
    '- In place of `prompt`, a task may have `ask` (a question for a person), or `loop` (tasks by id) with `until` and `rounds`.',
    "- The plan's output is that of its last task.",
    inputs.length > 0 && `- These inputs are given, to read as \`inputs.NAME\`: ${inputs.join(', ')}.`,
    agents.length > 0 && `- \`agent\` on a prompt may be one of: ${agents.join(', ')}. Leave it out for the usual one.`,
    pools.length > 0 && `- \`uses\` on a prompt may list these shared resources: ${pools.join(', ')}.`,
    `- Not allowed: \`run\`, \`checkpoint\`, plan files,${depth >= MOST_DEPTH ? ' `planner`,' : ''} regular expressions, \`$ref\`, \`jobs\` above ${MOST.jobs}, and the fields ${FORBIDDEN.join(', ')}.`,
  ];
  return lines.filter((line) => line !== false).join('\n');
}

const EXAMPLE = `\`\`\`yaml
tasks:
  survey:
    readonly: true
    prompt: |
      List the modules in src/ that have no tests.
    returns: { type: array, items: { type: string } }
  cover:
    needs: [survey]
    forEach: tasks.survey.result
    do:
      prompt: |
        Write tests for \${{ item }}.
  describe:
    needs: [cover]
    paths: [docs/testing.md]
    prompt: |
      Describe the new tests in docs/testing.md. Their authors said: \${{ tasks.cover.result }}
\`\`\``;
