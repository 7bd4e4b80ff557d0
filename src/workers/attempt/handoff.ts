import type { Usage } from '../../agents/agent.ts';
import { type HandoffTerms, handoffIn, howToHandOff } from '../../agents/handoff.ts';
import { readFrom, writeJson, writeWhole } from '../../system/files.ts';
import type { AgentAction, AttemptReport } from '../job.ts';
import { type Shift, withDeadline } from '../process.ts';
import { runAgent, type Stage } from './turn.ts';

const LONGEST_SECOND_TURN = 5 * 60_000;
/** In dollars. It buys one request. */
const LEAST_ALLOWANCE = 0.01;
const MOST_QUOTED = 20_000;

/** Takes the packet out of an answer, and asks once more for one that is refused. That can fail nothing. */
export async function takeHandoff(
  stage: Omit<Stage, 'halt'>,
  action: AgentAction,
  terms: HandoffTerms,
  acted: AttemptReport,
): Promise<AttemptReport> {
  const { shift, job } = stage;
  const found = handoffIn(readFrom(shift.files.answer, 0).toString(), terms);
  if (!found) return acted;
  const { written, rest, ...first } = found;
  // Without the packet, the last JSON of the answer is its result again.
  writeWhole(shift.files.answer, rest || (first.packet?.summary ?? ''));
  if (first.refused === undefined || first.failure !== undefined) return { ...acted, handoff: first };

  // If the supervisor dies from here on, the work is finished all the same.
  writeJson(shift.files.acted, { ...acted, handoff: first });
  shift.log({ type: 'notice', text: `The handoff packet is asked for again: ${first.refused}.` });
  const log: Shift['log'] = (activity) =>
    shift.log(activity.type === 'usage' ? { ...activity, usage: sum(acted.usage, activity.usage) } : activity);
  const allowance = action.allowance && Math.max(action.allowance - (acted.usage?.usd ?? 0), LEAST_ALLOWANCE);
  const turn = {
    ...action,
    allowance,
    conversation: acted.conversation,
    prompt: request(job.task, first.refused, written),
  };
  const { result } = await withDeadline(shift, Math.min(job.timeout, LONGEST_SECOND_TURN), (halt) =>
    runAgent({ ...stage, shift: { ...shift, log }, halt }, turn),
  );
  const second = result.verdict.type === 'answered' ? handoffIn(result.verdict.answer, terms) : undefined;
  const { packet, blocker, filesChanged = first.filesChanged, replan = first.replan } = second ?? {};
  return {
    ...acted,
    usage: sum(acted.usage, result.usage),
    conversation: result.conversation ?? acted.conversation,
    handoff: packet
      ? { packet, blocker, filesChanged, replan }
      : { ...first, refused: second?.refused ?? first.refused },
  };
}

/** It holds all that is needed, as a command remembers nothing of its first turn. */
const request = (task: string, fault: string, written: string): string =>
  `Your work on task ${task} is kept. Change no file, and do not do the task again.

Its handoff packet was refused: ${fault}. You wrote:
${written.trim().slice(0, MOST_QUOTED).replace(/^/gm, '> ')}

${howToHandOff(task)}
Answer with that block alone.`;

function sum(first: Usage | undefined, second: Usage): Usage {
  if (!first) return second;
  return {
    inputTokens: first.inputTokens + second.inputTokens,
    outputTokens: first.outputTokens + second.outputTokens,
    usd: first.usd === null || second.usd === null ? null : first.usd + second.usd,
    settles: first.settles,
  };
}
