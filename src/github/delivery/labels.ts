import { isPassedOver, isStuck, isWork, type Node, subtree } from '../../core/state.ts';
import { asksPerson, retryAll } from '../../engine/actions/people.ts';
import type { Run } from '../../engine/run/index.ts';
import { whereabouts } from '../../engine/views/status.ts';
import { LABELS, stageOf } from '../../formats/mandrel/labels.ts';
import { holdOn, subjectOf } from '../../plan/subject.ts';
import { nothingOn } from '../api/errors.ts';
import { at, type Issue, type Issues } from '../api/issues.ts';
import { type Memory, remember } from './memory.ts';

const STATES = Object.values(LABELS);

/** The label that says where the run has got with a story. None, while the run has nothing to say of it. */
export function labelFor({ state }: Run, node: Node | undefined, isOthers: boolean): string | undefined {
  if (!node || node.isDropped || node.spec.done) return undefined;
  if (node.status === 'done') {
    if (node.isAttested && isOthers) return undefined;
    return whereabouts(state, node).onBranch === false ? LABELS.closing : LABELS.done;
  }
  const parts = subtree(node).filter((part) => !isPassedOver(part));
  const hasBegun = subtree(node).some((part) => part.attempts > 0 && subjectOf(part.spec).authored);
  if (isOthers || parts.length === 0) return undefined;
  if (holdOn(node)) return hasBegun ? LABELS.executing : undefined;
  if (parts.some((part) => isStuck(part) || asksPerson(part) || part.status === 'parked')) return LABELS.blocked;
  const isLanding = (part: Node) => isWork(part) && part.status === 'running' && !state.attempting.has(part);
  if (!hasBegun) return undefined;
  return parts.some((part) => isLanding(part) || part.status === 'waiting') ? LABELS.closing : LABELS.executing;
}

/** Taking the run's `agent::blocked` off a story, or labelling it ready, asks for another attempt. */
export async function retryIfUnblocked(run: Run, memory: Memory, { number, labels }: Issue): Promise<void> {
  const mark = memory.labels[number];
  if (mark?.seen !== LABELS.blocked || (labels.includes(LABELS.blocked) && !labels.includes(LABELS.ready))) return;
  mark.seen = undefined;
  const node = run.state.nodes.get(String(number));
  if (node && !node.isDropped) await retryAll(run, node);
  remember(run, memory);
}

/** Adds and removes single labels, so that none which a person sets meanwhile is lost. It says whether it wrote. */
export async function relabel(run: Run, issues: Issues, memory: Memory, issue: Issue): Promise<boolean> {
  const { number, labels } = issue;
  const before = memory.labels[number]?.own;
  const theirs = labels.filter((label) => !before?.includes(label));
  const isOthers = stageOf(theirs, issue.state !== 'open') !== 'ready';
  const wanted = labelFor(run, run.state.nodes.get(String(number)), isOthers);
  if (!wanted && !before) return false;

  const isMissing = wanted !== undefined && !labels.includes(wanted);
  const own = (before ?? []).filter((label) => labels.includes(label));
  const outdated = [...own, ...(wanted ? [LABELS.ready, LABELS.review] : [])];
  const stale = labels.filter((label) => label !== wanted && outdated.includes(label));
  const isShown = labels.filter((label) => STATES.includes(label)).join() === wanted;
  // First, so that after a crash the run does not take its own label for someone else's.
  memory.labels[number] = { own: isMissing ? [...own, wanted] : own, seen: isShown ? wanted : undefined };
  remember(run, memory);

  const { api } = issues.github;
  if (isMissing)
    await api.request('POST /repos/{owner}/{repo}/issues/{issue_number}/labels', { ...at(issue), labels: [wanted] });
  for (const name of stale) {
    const route = 'DELETE /repos/{owner}/{repo}/issues/{issue_number}/labels/{name}';
    await api.request(route, { ...at(issue), name }).catch(nothingOn(404));
  }
  return isMissing || stale.length > 0;
}
