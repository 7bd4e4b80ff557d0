import { ROOT } from '../../core/graph.ts';
import { isPassedOver, isStuck, isWork, known, lineage, type Node, subtree } from '../../core/state.ts';
import { subjectOf } from '../../plan/subject.ts';
import { digest } from '../../system/digest.ts';
import { memoOf } from '../attempt/memo.ts';
import { RefusalError } from '../errors.ts';
import { sightingOf } from '../outside/github.ts';
import type { Run } from '../run/index.ts';
import { inboxOf } from '../views/inbox.ts';
import { briefStatusOf } from '../views/status.ts';
import type { RunStatus } from '../views/types.ts';
import type { Card } from './types.ts';

const MOST_APPROVED = 20;
const NO_WAY_ON =
  'That is the verdict of the plan itself. Add a task that mends it, or correct the plan and start a new run.';

/** All that needs a person: the inbox, and the tasks that have failed. */
export function cardsOf(run: Run, status: RunStatus): Card[] {
  const failed = [...run.state.stuck]
    .filter(isFailure)
    .map((node) => ({ task: namedFor(node).spec.id, kind: 'failed' as const, text: node.reason ?? '' }));
  const items = inboxOf(run, status).map(({ run: _, generation: __, ...item }) => item);
  return [...items, ...failed].map((item): Card => {
    if (item.task === undefined) {
      const text = item.text === known(run.state.nodes, ROOT).reason ? `${item.text}\n${NO_WAY_ON}` : item.text;
      return { ...item, text, resumes: isWorthResuming(run), stamp: digest([item.text, status.budget]).slice(0, 16) };
    }
    const node = run.task(item.task);
    const approves = item.kind === 'question' ? approvedBy(run, node) : [];
    const facts = [
      node.spec.id,
      item.kind,
      item.text,
      node.generation,
      node.attempts,
      node.answers.length,
      node.settledAt,
    ];
    return {
      ...item,
      task: node.spec.id,
      title: subjectOf(node.spec).title,
      about: item.kind === 'question' ? purposeOf(node) : undefined,
      approves: approves.length > 0 ? approves.map(({ spec }) => spec.id) : undefined,
      stamp: digest([facts, approves.map(({ work, landedAs }) => [work, landedAs])]).slice(0, 16),
    };
  });
}

/** Throws unless the run has a card with this stamp, so that nobody answers what they have not seen. */
export function requireCard(run: Run, stamp: string): Card {
  const card = cardsOf(run, briefStatusOf(run)).find((one) => one.stamp === stamp);
  if (card) return card;
  throw new RefusalError(
    'That card is out of date: it has been dealt with, or the work behind it has changed. Nothing was sent. Look at the inbox again.',
  );
}

/** Resuming tries again only what failed outside the plan: an agent's program or login, the branch, or GitHub. */
function isWorthResuming(run: Run): boolean {
  const { pools, published } = run.state;
  const isPaused = [...pools.values()].some(({ pause }) => pause && pause.until === undefined);
  return !run.isDriven && (isPaused || Boolean(published?.problem ?? sightingOf(run).problem));
}

/** A group counts if nothing in it is to blame. The run's own trouble is in the inbox, and an open contest can do without a competitor. */
const isFailure = (node: Node): boolean =>
  node.status === 'failed' &&
  node.spec.id !== ROOT &&
  !isPassedOver(node) &&
  !node.children.some((child) => (isStuck(child) || child.outcome === 'stuck') && !isPassedOver(child)) &&
  !lineage(node).some(({ spec, parent }) => spec.spare && parent && !isStuck(parent));

/** A group of Slipway's own goes by the task that it is part of. */
const namedFor = (node: Node): Node =>
  (node.children.length > 0 && lineage(node).find(({ spec }) => subjectOf(spec).authored)) || node;

function purposeOf(node: Node): Card['about'] {
  if (subjectOf(node.spec).aside?.kind === 'yours') return 'yours';
  return node.about === 'work' && !node.choice?.approving ? 'work' : 'decision';
}

/** Its own work if that changes protected files, and otherwise the nearest work that it comes after. */
function approvedBy({ state }: Run, node: Node): Node[] {
  if (node.about === 'work') return memoOf(node).guarded ? [node] : [];
  const earlier = new Set([node]);
  const found: Node[] = [];
  for (const one of earlier) {
    if (found.length === MOST_APPROVED) break;
    if (one !== node && subtree(one).some((part) => isWork(part) && part.landedAs)) found.push(one);
    for (const { from } of one.spec.needs) earlier.add(known(state.nodes, from));
  }
  return found.reverse();
}
