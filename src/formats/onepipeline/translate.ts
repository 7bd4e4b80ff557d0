import { literal } from '../../plan/expressions/template.ts';
import { unlessEmpty } from '../../plan/lists.ts';
import { LONGEST_TITLE } from '../../plan/task.ts';
import { clipped } from '../../plan/wording.ts';
import { idOf } from '../foreign/ids.ts';
import { inNeededOrder } from '../foreign/order.ts';
import type { Written } from '../native/document.ts';
import { factOf, isCrossRun } from './ids.ts';
import type { PlanNode, Step } from './schema.ts';

/** The repository of the node with this id, if it has one. */
export type RepoOf = (id: string) => string | undefined;

const PULL_REQUESTS = {
  'local-direct': undefined,
  'change-open': 'open',
  'change-auto': 'auto',
  'change-direct': 'direct',
};

export const isLifecycle = (node: PlanNode): boolean => node.repo !== undefined && !node.expects_no_diff;

export const personasOf = (node: PlanNode): string[] =>
  [node, ...(node.steps ?? [])].flatMap(({ persona }) => persona ?? []);

/** The native task that runs as onepipeline would run this node. */
export function translateNode(node: PlanNode, repoOf: RepoOf): Written {
  const releases = awaitedReleases(node, repoOf).map((dep) => {
    const target = node.consumes && Object.hasOwn(node.consumes, dep) ? node.consumes[dep] : undefined;
    return target ? `${dep} (${target})` : dep;
  });
  const title = node.title?.trim() || headline(node);
  return {
    title,
    needs: unlessEmpty([...new Set(node.deps.filter((dep) => !isCrossRun(dep)).map(idOf))]),
    waitsFor: unlessEmpty([...new Set(node.deps.flatMap((dep) => factOf(dep) ?? []))]),
    approval: releases.length > 0 ? literal(`Has this been released: ${releases.join(', ')}?`) : undefined,
    parked: node.parked || undefined,
    context: node.context?.trim() ? node.context : undefined,
    amendment: node.amendment,
    ...(isLifecycle(node) ? lifecycle(node, title) : work(node)),
  };
}

/** Which repository a node of another run has is not known, so it counts as another. */
export function awaitedReleases(node: PlanNode, repoOf: RepoOf): string[] {
  const isElsewhere = (dep: string) => isCrossRun(dep) || (repoOf(dep) ?? node.repo) !== node.repo;
  return node.adoption === 'published' && isLifecycle(node) ? [...new Set(node.deps.filter(isElsewhere))] : [];
}

/** Tasks tend to open with a heading such as "## What". */
function headline({ id, task = '' }: Step): string {
  const line = task.split(/[\r\n]/).find((one) => one.trim() !== '' && !/^\s*#/.test(one));
  return clipped((line ?? id).trim(), LONGEST_TITLE);
}

function work({ kind, expects_no_diff, task = '', persona, max_turns }: Step): Written {
  if (kind === 'human') return { ask: literal(task) };
  if (expects_no_diff) return { value: 'no-changes' };
  return {
    agent: persona,
    instructions: `Your role in this work: ${persona}.`,
    verbatim: true,
    retries: 2,
    // The reason for a failure ends with the agent's last words, if it had any.
    retryIf: 'self.error.matches("^the agent exited [0-9]+$")',
    // A turn is one whole answer, so each one after the first is a repair.
    repairs: max_turns && max_turns - 1,
    prompt: literal(task),
  };
}

function lifecycle(node: PlanNode, title: string): Written {
  const { resume } = node;
  const steps = node.steps ? inOrder(node.steps) : [{ ...node, id: 'work' }];
  if (!steps)
    return { value: '', expect: { pass: 'false', reason: 'invalid-node: its steps depend on each other in a cycle' } };
  const pullRequest = node.merge_policy && PULL_REQUESTS[node.merge_policy];
  const completed = new Set(node.steps && resume?.completed_steps);
  return {
    repo: {
      name: node.repo,
      base: node.base_branch,
      branch: resume?.branch ?? node.branch,
      resume: resume && (resume.checkpoint ?? true),
      merge: node.merge_policy === 'local-direct' || undefined,
      pullRequest,
      description: pullRequest && (node.body?.trim() || undefined),
    },
    parallel: new Map(
      steps.map((step, index) => {
        const before = steps[index - 1];
        const task = {
          title: literal(node.steps ? headline(step) : title),
          needs: before && [idOf(before.id)],
          ...(completed.has(step.id) ? { value: 'completed before' } : work(step)),
        };
        return [idOf(step.id), task];
      }),
    ),
  };
}

/** In list order as far as their deps allow. Nothing, if they have a cycle. */
export function inOrder(steps: Step[]): Step[] | undefined {
  const ordered = inNeededOrder(steps, ({ deps }) => deps);
  return ordered.length === steps.length ? ordered : undefined;
}
