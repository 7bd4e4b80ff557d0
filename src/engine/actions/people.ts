import { userInfo } from 'node:os';
import type { Signature } from '../../core/events.ts';
import type { Amounts } from '../../core/graph.ts';
import { isPassedOver, isStuck, lineage, type Node, soleWaiter, subtree } from '../../core/state.ts';
import { AGENTS, awaitedBy, holdOn, subjectOf } from '../../plan/subject.ts';
import { RULINGS } from '../attempt/denials.ts';
import { RefusalError } from '../errors.ts';
import type { Run } from '../run/index.ts';

// What a person can say to a run. Each resolves once it is on disk.

export async function answer(run: Run, task: string, text: string, signature?: Signature): Promise<void> {
  const node = asking(run, task);
  await run.send({ type: 'answer', id: node.spec.id, text, ...signed(node, signature) });
  if (node.choice?.commands) await answerAlike(run, signature?.by);
}

/** What was allowed or refused for the whole run is not asked again by the tasks that wait with the same commands. */
async function answerAlike(run: Run, by?: string): Promise<void> {
  const { text, commands = [] } = run.state.rulings.at(-1) ?? {};
  if (text === undefined || text === RULINGS.task) return;
  for (const node of [...run.state.nodes.values()]) {
    if (node.status === 'waiting' && node.choice?.commands?.every((command) => commands.includes(command)))
      await run.send({ type: 'answer', id: node.spec.id, text, ...signed(node, { by }) });
  }
}

export async function approve(run: Run, task: string, note?: string, signature?: Signature): Promise<void> {
  const { choice } = asking(run, task);
  const yes = choice?.commands ? RULINGS.task : choice?.approving?.[0];
  await answer(run, task, yes ?? (note?.trim() || 'approved'), signature);
}

export async function reject(run: Run, task: string, reason?: string, signature?: Signature): Promise<void> {
  const node = asking(run, task);
  if (node.choice?.commands) return answer(run, task, RULINGS.deny, signature);
  const text = reason ? `rejected: ${reason}` : 'rejected';
  await run.send({ type: 'reject', id: node.spec.id, reason: text, ...signed(node, signature) });
}

/** What a form gives: a decision with a remark, or a text alone. */
export async function respond(
  run: Run,
  task: string,
  { text, decision }: { text?: string; decision?: 'approve' | 'reject' },
  signature?: Signature,
): Promise<void> {
  if (decision) return (decision === 'approve' ? approve : reject)(run, task, text, signature);
  if (!text?.trim()) throw new RefusalError('The answer is empty. Give `text` or `decision`.');
  return answer(run, task, text, signature);
}

export const isYes = (text: string): boolean => /^y(es)?$/i.test(text);
export const isNo = (text: string): boolean => /^no?$/i.test(text);

/** Free words to a question, in which yes and no may be a decision. */
export function reply(run: Run, task: string, text: string, signature?: Signature): Promise<void> {
  const { choice, about } = run.task(task);
  // To an agent's own question, and among options that approve nothing, yes and no are answers like any other.
  const isDecision = about !== 'work' && (!choice?.options || choice.approving) && !choice?.options?.includes(text);
  const takesYesOrNo = isDecision || choice?.commands;
  if (takesYesOrNo && isYes(text)) return approve(run, task, undefined, signature);
  return takesYesOrNo && isNo(text) ? reject(run, task, undefined, signature) : answer(run, task, text, signature);
}

export const asksPerson = (node: Node): boolean => node.status === 'waiting' && awaitedBy(node) === undefined;

/** The task itself, or else the one task in it that asks. */
function asking(run: Run, task: string): Node {
  run.refresh();
  const node = unheld(run.task(task));
  return soleWaiter(node) ?? node;
}

function unheld(node: Node): Node {
  const hold = holdOn(node);
  if (hold) throw new RefusalError(`${node.spec.id} ${hold.reason}.`);
  return node;
}

function signed(node: Node, { by = userName(), generation = node.generation }: Signature = {}): Signature {
  return { by, generation };
}

function userName(): string | undefined {
  try {
    return userInfo().username;
  } catch {
    // A container's user may have no name.
    return undefined;
  }
}

export async function retry(run: Run, task: string): Promise<void> {
  run.refresh();
  const named = unheld(run.task(task));
  const { id } = named.spec;
  if (subjectOf(named.spec).aside?.byAgent && named.spec.aside && !named.isAttested)
    return (await import('../attempt/discoveries.ts')).handBack(run, id);
  // A group that is still open stands for what is stuck in it.
  if (named.status === 'running' && (await retryAll(run, named)) > 0) return;
  await run.send({ type: 'retry', id });
  const node = run.task(id);
  if (
    node.wasOpened &&
    isStuck(node) &&
    !subtree(node)
      .slice(1)
      .some((one) => isStuck(one) && !isPassedOver(one))
  ) {
    throw new RefusalError(
      `${id} has nothing to run again, and is still ${node.status}: ${node.reason}\nCorrect the plan, and start a new run.`,
    );
  }
}

/** Every task that failed or is blocked, apart from those where a person said no, and those that wait for a grant. */
export async function retryAll(run: Run, within?: Node): Promise<number> {
  // A pull request that is still closed fails its wait again, at no cost.
  const wasRejected = ({ spec, wasRejected: saidNo }: Node) =>
    (spec.kind === 'wait' || saidNo) && !subjectOf(spec).proposal;
  const isOwnTrouble = (node: Node) => !node.children.some((child) => isStuck(child) || child.outcome === 'stuck');
  const isWorthIt = (node: Node) =>
    isStuck(node) && !isPassedOver(node) && !node.wants && !wasRejected(node) && isOwnTrouble(node);
  // A contest that is still open can do without a competitor that is out.
  const isSpare = (node: Node) => lineage(node).some(({ spec, parent }) => spec.spare && parent && !isStuck(parent));
  const stuck = (within ? subtree(within) : [...run.state.stuck]).filter((node) => isWorthIt(node) && !isSpare(node));
  for (const node of stuck.sort((a, b) => a.index - b.index))
    if (isStuck(node)) await run.send({ type: 'retry', id: node.spec.id });
  return stuck.length;
}

export interface Grant extends Amounts {
  rounds?: number;
  sendBacks?: number;
  /** The one to give rounds or send-backs to. By default, each that waits for them. */
  task?: string;
}

/** Lets the run use this much more. With no amount, each task that waits for a round or a send-back gets one. */
export async function grant(run: Run, { task, rounds, sendBacks, ...given }: Grant): Promise<void> {
  const amounts = Object.fromEntries(Object.entries(given).filter(([, amount]) => amount !== undefined));
  const hasCaps = Object.keys(amounts).length > 0;
  const allowances =
    hasCaps || (rounds ?? sendBacks) !== undefined ? { rounds, sendBacks } : { rounds: 1, sendBacks: 1 };
  run.refresh();
  const amountFor = ({ wants }: Node) => wants && allowances[wants.allowance];
  const wanting = (task === undefined ? [...run.state.stuck] : subtree(run.task(task))).filter(
    (node) => amountFor(node) !== undefined && !isPassedOver(node),
  );
  if (wanting.length === 0 && (allowances.rounds ?? allowances.sendBacks) !== undefined) {
    const what = rounds === undefined && sendBacks === undefined ? 'rounds or send-backs' : 'that';
    throw new RefusalError(
      `${task ?? 'No task'} ${task ? 'does not wait' : 'waits'} for ${what}. For the budget, say how much more, with --usd, --tokens or --calls.`,
    );
  }
  if (hasCaps) await run.send({ type: 'grant', pool: AGENTS, amounts });
  for (const node of wanting) {
    const amount = amountFor(node);
    if (amount !== undefined) await run.send({ type: 'extend', id: node.spec.id, amount });
  }
}
