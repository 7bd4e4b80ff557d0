import type { Ending, Verdict } from '../../core/events.ts';
import type { Work } from '../../core/state.ts';
import { render } from '../../plan/expressions/template.ts';
import { extended } from '../../plan/extended.ts';
import { unlessEmpty } from '../../plan/lists.ts';
import type { Delivery } from '../../plan/running/delivery.ts';
import { scopeOf } from '../../plan/running/scope.ts';
import { actionOf, subjectOf } from '../../plan/subject.ts';
import { readFrom, readJson } from '../../system/files.ts';
import { jobFiles } from '../../workers/folder.ts';
import type { AttemptJob } from '../../workers/job.ts';
import { inheritNotes } from '../../workers/notes.ts';
import { recall } from '../cache/index.ts';
import { examined, repairOf } from '../cheats/repairs.ts';
import type { Workforce } from '../drive/workforce.ts';
import { runErrand } from '../outside/repos/errands.ts';
import type { Run } from '../run/index.ts';
import { withTools } from '../toolbox/equip.ts';
import { judgeAnswer } from './conclusion.ts';
import { jobFor } from './job.ts';
import { conversationOf, isCutShort, type Memo, memoOf } from './memo.ts';
import { afterRuling, guarded } from './protection.ts';
import { ridersDone } from './riders.ts';
import { judge } from './verdict.ts';

/** Has a worker run the node's current attempt, and says what came of it. */
export async function attemptEnding(run: Run, node: Work, workforce: Workforce): Promise<Ending> {
  return (await afterRuling(run, node)) ?? guarded(run, node, await unguardedEnding(run, node, workforce));
}

async function unguardedEnding(run: Run, node: Work, workforce: Workforce): Promise<Ending> {
  const [action, { errand }] = [actionOf(node), subjectOf(node.spec)];
  if (!action) throw new Error(`Broken invariant: ${node.spec.id} has nothing to run`);
  const { world } = run;
  const atOnce = async (verdict: () => Promise<Verdict>): Promise<Ending> =>
    extended(await orFailure(verdict), { free: true });
  if (errand) return atOnce(() => runErrand(run, node, errand, workforce));
  if ('value' in action) {
    return atOnce(() => judgeAnswer(run, node, action, { text: render(action.value, scopeOf(world, node)) }));
  }
  const last = node.ending;
  if (last?.type === 'delegated' && 'agent' in action && action.afterSpawn === 'finish') {
    return atOnce(() => judgeAnswer(run, node, action, world.load(last.output, node), memoOf(node).changed));
  }

  const folder = run.layout.attempt(node, node.attempts);
  // A job that has begun is joined as it is, whatever has changed around it since.
  let job = readJson<AttemptJob>(jobFiles(folder).job);
  const judgeAnew = (delivery: Delivery, changed: boolean) =>
    atOnce(() => judgeAnswer(run, node, action, delivery, changed));
  const cached = job ? undefined : await recall(run, node, action, judgeAnew);
  if (cached) return cached;
  try {
    job ??= await jobFor(run, node, action);
  } catch (error) {
    return { type: 'failed', reason: (error as Error).message, free: true };
  }

  const repair = repairOf(node);
  if (node.attempts > 1) inheritNotes(run.layout.attempt(node, node.attempts - 1), folder);
  const { agentFunction } = workforce;
  const report = await workforce.perform(folder, job, agentFunction && withTools(run, node, agentFunction));
  const { usage, saved } = report;
  const verdict = node.isRecalled
    ? ({ type: 'interrupted' } as const)
    : await orFailure(() => judge(run, node, action, report));
  const before = memoOf(node);
  const wasCutShort = isCutShort(verdict);
  const memo: Memo = {
    heardUntil: wasCutShort ? before.heardUntil : (readJson<number>(jobFiles(folder).heard) ?? node.attemptAt),
    conversation:
      report.conversation && 'agent' in action ? { ...report.conversation, agent: action.agent } : conversationOf(node),
    conflicts: verdict.type === 'succeeded' ? undefined : (saved?.conflicts ?? before.conflicts),
    repair: repair && (await examined(run, node, repair, saved?.work)),
    denied: unlessEmpty([...new Set([...(before.denied ?? []), ...(report.denied ?? [])])].slice(-10)),
    riders: job.riders && ridersDone(job, readFrom(jobFiles(folder).answer, 0).toString(), saved?.changed),
    approved: before.approved,
    changed: verdict.type === 'delegated' ? saved?.changed : undefined,
  };
  return extended(verdict, { usage, work: saved?.work, memo });
}

/** A fault in the plan's own expressions would be there for a retry too. */
async function orFailure(verdict: () => Promise<Verdict>): Promise<Verdict> {
  try {
    return await verdict();
  } catch (error) {
    return { type: 'failed', reason: (error as Error).message, final: true };
  }
}
