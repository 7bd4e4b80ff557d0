import { literal } from '../../plan/expressions/template.ts';
import type { Plan } from '../../plan/plan.ts';
import { fileError, PlanError, throwAny } from '../../plan/problem.ts';
import { Proposal } from '../checklist/proposal.ts';
import { convertPlan } from '../convert.ts';
import { planFromText } from '../read.ts';
import { jsonBlocks } from '../syntax/fences.ts';
import type { Findings } from '../syntax/findings.ts';
import { sourceOfJson } from '../syntax/json.ts';
import type { List } from './draft.ts';

// A draft is written down and not run, so its planner yields a plan with no tasks, whose output is the text of the file.

export async function draftedPlan(plan: Plan): Promise<Plan> {
  const { text } = convertPlan(plan, 'yaml');
  // The top of a file allows less than the inside of a construct does.
  await planFromText(text, plan.file, process.cwd());
  return holding(text, plan.file);
}

export async function draftedList(answer: string, list: List, findings: Findings): Promise<Plan> {
  const json = jsonBlocks(answer).at(-1)?.text ?? answer.slice(answer.indexOf('{'), answer.lastIndexOf('}') + 1);
  const root = sourceOfJson(json, findings);
  if (root?.kind !== 'mapping')
    throw fileError(
      findings.file,
      'the answer holds no JSON object; end it with a fenced json block that maps each id to its entry',
    );
  throwAny(findings.problems);
  const proposal = new Proposal(list.text, list.file);
  const text = proposal.annotated(root, findings);
  // Cycles and bad paths are found as they would be in the file.
  await planFromText(text, list.file, process.cwd()).catch((error) => {
    if (!(error instanceof PlanError)) throw error;
    for (const { line, message } of error.problems)
      findings.report('', root.entries.get(proposal.idAt(line)) ?? root, message);
  });
  throwAny(findings.problems);
  return holding(text, findings.file);
}

function holding(text: string, file: string): Plan {
  return { format: 'native', file, settings: {}, inputs: {}, tasks: [], output: literal(text), notes: [] };
}
