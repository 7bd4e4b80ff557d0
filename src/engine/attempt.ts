import { readFileSync } from 'node:fs';
import type { Conversation } from '../agents/agent.ts';
import type { AgentFunction } from '../agents/function.ts';
import type { Ending, Verdict } from '../core/events.ts';
import { known, type Node, type Work } from '../core/state.ts';
import type { Conflict } from '../git/conflicts.ts';
import { type Action, agentPool, type Prompt, subjectOf } from '../plan/subject.ts';
import { render } from '../plan/template.ts';
import { jobFiles } from '../workers/folder.ts';
import type { AttemptJob, AttemptReport, Saved } from '../workers/job.ts';
import { runJob } from '../workers/local.ts';
import { shellLine } from '../workers/process.ts';
import { benchOf } from './bench.ts';
import { reportedOutcome } from './outcome.ts';
import { promptFor } from './prompt.ts';
import type { Run } from './run.ts';
import { scopeOf } from './scope.ts';

/** What one attempt of a task leaves for the next. */
interface Memo {
  conversation?: Conversation;
  conflicts?: Conflict[];
  denied?: string[];
}

const OUTPUT_IN_JOURNAL = 4000;

export const memoOf = (node: Node): Memo => node.memo ?? {};

/** Has a worker run the node's current attempt, and says what came of it. */
export async function attemptEnding(run: Run, node: Work, agentFunction?: AgentFunction): Promise<Ending> {
  const { action } = subjectOf(node.spec);
  if (!action) throw new Error(`Broken invariant: ${node.spec.id} has nothing to run`);
  let job: AttemptJob;
  try {
    job = describe(run, node, action);
  } catch (error) {
    return { type: 'failed', reason: (error as Error).message };
  }

  const report = await runJob(run.layout.attempt(node, node.attempts), job, agentFunction);
  const { usage, saved } = report;
  const verdict = judge(run, node, action, report);
  const before = memoOf(node);
  const memo: Memo = {
    conversation: report.conversation ?? before.conversation,
    conflicts: verdict.type === 'succeeded' ? undefined : (saved?.conflicts ?? before.conflicts),
    denied: [...new Set([...(before.denied ?? []), ...(report.denied ?? [])])].slice(-10),
  };
  return { ...verdict, usage, work: saved?.work, memo };
}

function describe(run: Run, node: Work, action: Action): AttemptJob {
  const scope = scopeOf(run.layout, run.record.inputs, run.state);
  const env = Object.fromEntries(Object.entries(action.env).map(([name, value]) => [name, render(value, scope)]));
  const argvOf = (command: string | string[]) =>
    typeof command === 'string' ? shellLine(command) : command.map((word) => render(word, scope));
  return {
    type: 'attempt',
    task: node.spec.id,
    action: 'run' in action ? { argv: argvOf(action.run) } : agentAction(run, node, action),
    env: { ...env, SLIPWAY_TASK: node.spec.id, SLIPWAY_RUN: run.record.id, SLIPWAY_ATTEMPT: String(node.attempts) },
    timeout: action.timeout,
    workspace: workspaceOf(run, node, action),
  };
}

function agentOf({ record }: Run, { agent: name }: Prompt) {
  const chosen = record.agents.find((one) => one.name === name);
  if (!chosen) throw new Error(`Broken invariant: the run has no agent ${name}`);
  return chosen;
}

function agentAction(run: Run, node: Work, action: Prompt): AttemptJob['action'] {
  const { agent, model, effort } = agentOf(run, action);
  return {
    agent,
    prompt: promptFor(run, node, action, mustAccount(run, node, action)),
    model: action.model ?? model,
    effort: action.effort ?? effort,
    access: action.access,
    allow: action.allow,
    conversation: memoOf(node).conversation,
  };
}

/** Whether ending with no change takes a reported outcome. Outside a checklist, a command's exit status is its word. */
function mustAccount(run: Run, node: Work, action: Action | Prompt): boolean {
  if (!node.spec.landing || 'run' in action) return false;
  return run.landing.checklist !== undefined || agentOf(run, action).agent.type === 'adapter';
}

function workspaceOf(run: Run, node: Work, action: Action): AttemptJob['workspace'] {
  if (action.workspace !== 'worktree')
    return { folder: action.workspace === 'here' ? run.record.cwd : run.layout.tempOf(node) };
  const { head, green } = known(run.state.tips, node.spec.tip);
  // An agent's earlier work was paid for. A command starts afresh, as it does under make.
  const goOn = 'prompt' in action && node.spec.landing !== undefined;
  return {
    ...benchOf(run, `seat-${node.seat}`),
    tenant: goOn ? node.spec.id : undefined,
    tip: head,
    isGreen: head === green && (run.record.check !== undefined || head === run.landing.first),
    earlier: node.work ? { work: node.work, goOn, conflicts: memoOf(node).conflicts ?? [] } : undefined,
    ref: run.layout.workRef(node),
    checklist: run.landing.checklist?.file,
  };
}

function judge(run: Run, node: Work, action: Action, { verdict, saved }: AttemptReport): Verdict {
  if (verdict.type === 'unavailable' || verdict.type === 'unusable') {
    return 'agent' in action
      ? { ...verdict, pool: agentPool(action.agent) }
      : { type: 'failed', reason: verdict.reason };
  }
  if (verdict.type !== 'answered') return verdict;

  const answer = readFileSync(jobFiles(run.layout.attempt(node, node.attempts)).answer, 'utf8');
  const outcome = 'prompt' in action ? reportedOutcome(answer) : undefined;
  if (outcome?.word === 'cannot do') return { type: 'blocked', reason: `the agent cannot do it: ${outcome.evidence}` };
  const unmerged = saved && whyUnmerged(saved, outcome?.word === 'supersedes');
  if (unmerged) return { type: 'objected', objection: { type: 'conflict', reason: unmerged } };

  const isRepair = node.spec.landing?.upFront !== undefined;
  const neededNoChange = (outcome?.word === 'verified' || outcome?.word === 'already done') && outcome.evidence !== '';
  if (!saved?.changed && !neededNoChange && !isRepair && mustAccount(run, node, action)) {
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
