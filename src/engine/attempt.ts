import type { Conversation } from '../agents/agent.ts';
import type { AgentFunction } from '../agents/function.ts';
import type { Ending } from '../core/events.ts';
import { known, type Node, type Work } from '../core/state.ts';
import type { Conflict } from '../git/conflicts.ts';
import { type Action, type Prompt, subjectOf } from '../plan/subject.ts';
import { render } from '../plan/template.ts';
import type { AttemptJob } from '../workers/job.ts';
import { runJob } from '../workers/local.ts';
import { shellLine } from '../workers/process.ts';
import { benchOf } from './bench.ts';
import { promptFor } from './prompt.ts';
import type { Run } from './run.ts';
import { scopeOf } from './scope.ts';
import { judge, mustAccount } from './verdict.ts';

/** What one attempt of a task leaves for the next. */
interface Memo {
  conversation?: Conversation;
  conflicts?: Conflict[];
  denied?: string[];
}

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

function agentAction(run: Run, node: Work, action: Action & Prompt): AttemptJob['action'] {
  const { agent, model, effort } = run.agent(action.agent);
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
