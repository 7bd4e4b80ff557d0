import { readFileSync } from 'node:fs';
import type { Verdict } from '../core/events.ts';
import type { Work } from '../core/state.ts';
import { violation } from '../plan/returns.ts';
import { type Action, agentPool, type Prompt, subjectOf } from '../plan/subject.ts';
import { jobFiles } from '../workers/folder.ts';
import type { AttemptReport, Saved } from '../workers/job.ts';
import { reportedOutcome } from './outcome.ts';
import type { Run } from './run.ts';

const OUTPUT_IN_JOURNAL = 4000;

/** Whether ending with no change takes a reported outcome. Outside a checklist, a command's exit status is its word. */
export function mustAccount(run: Run, node: Work, { agent }: Prompt): boolean {
  return (
    node.spec.landing !== undefined &&
    (run.landing.checklist !== undefined || run.agent(agent).agent.type === 'adapter')
  );
}

/** What an attempt's report means for its task. */
export function judge(run: Run, node: Work, action: Action, { verdict, saved }: AttemptReport): Verdict {
  const isAgent = 'agent' in action;
  if (verdict.type === 'unavailable' || verdict.type === 'unusable') {
    return isAgent ? { ...verdict, pool: agentPool(action.agent) } : { type: 'failed', reason: verdict.reason };
  }
  if (verdict.type !== 'answered') return verdict;

  const answer = readFileSync(jobFiles(run.layout.attempt(node, node.attempts)).answer, 'utf8');
  const outcome = isAgent ? reportedOutcome(answer) : undefined;
  if (outcome?.word === 'cannot do') return { type: 'blocked', reason: `the agent cannot do it: ${outcome.evidence}` };
  const unmerged = saved && whyUnmerged(saved, outcome?.word === 'supersedes');
  if (unmerged) return { type: 'objected', objection: { type: 'conflict', reason: unmerged } };

  const misfit = action.returns && violation(action.returns, answer);
  if (misfit) {
    const reason = `its result does not fit \`returns\`: ${misfit}`;
    return isAgent ? { type: 'objected', objection: { type: 'invalid', reason } } : { type: 'failed', reason };
  }

  const isRepair = node.spec.landing?.upFront !== undefined;
  const neededNoChange = (outcome?.word === 'verified' || outcome?.word === 'already done') && outcome.evidence !== '';
  if (isAgent && !saved?.changed && !neededNoChange && !isRepair && mustAccount(run, node, action)) {
    return {
      type: 'failed',
      reason: 'the agent changed nothing, and did not report the task as verified or already done, with evidence',
    };
  }
  const output =
    answer.length > OUTPUT_IN_JOURNAL ? { text: answer.slice(0, OUTPUT_IN_JOURNAL), cut: true } : { text: answer };
  return {
    type: 'succeeded',
    output,
    lands: isRepair || saved?.changed === true || subjectOf(node.spec).ticks !== undefined,
  };
}

function whyUnmerged({ marked, overwritten }: Saved, supersedes: boolean): string | undefined {
  if (marked.length > 0) return `conflict markers remain in ${marked.join(', ')}`;
  if (overwritten.length === 0 || supersedes) return undefined;
  return `the conflict in ${overwritten.join(', ')} was settled by throwing away one side's change, with no "OUTCOME: supersedes - why"`;
}
