import { fileUnder, someOf } from '../../plan/lists.ts';
import { shown } from '../../plan/wording.ts';
import { idOf } from '../foreign/ids.ts';
import type { PlanNode } from './schema.ts';
import { awaitedReleases, inOrder, isLifecycle, type RepoOf } from './translate.ts';

const REPOSITORY_FIELDS = [
  'repo',
  'repo_type',
  'workflow',
  'merge_policy',
  'base_branch',
  'branch',
  'body',
  'execution_checkout',
  'resume',
  'adoption',
  'consumes',
] as const;
const MOST_NAMED = 5;

/** What Slipway does otherwise than these nodes ask. Nodes with the same remark share a line. */
export function notesOn(nodes: PlanNode[], repoOf: RepoOf): string[] {
  const named = new Map<string, string[]>();
  for (const node of nodes) for (const remark of remarks(node, repoOf)) fileUnder(named, remark, shown(node.id));
  return Array.from(
    named,
    ([remark, ids]) => `${ids.length > 1 ? 'Nodes' : 'Node'} ${someOf(ids, MOST_NAMED)}: ${remark}.`,
  );
}

function* remarks(node: PlanNode, repoOf: RepoOf): Generator<string> {
  const { steps = [], resume, merge_policy: policy } = node;
  const all = [node, ...steps];
  for (const { id } of all) if (idOf(id) !== id) yield `the id ${shown(id)} is ${idOf(id)} here`;
  if (all.some((one) => one.executor !== undefined))
    yield '`executor` has no effect, as Slipway decides where work runs';
  if (all.some((one) => one.agent_graph !== undefined))
    yield '`agent_graph` is not read; give the persona a program or instructions under `agents` in slipway.yaml';
  if (node.expects_no_diff && (node.context ?? node.amendment) !== undefined)
    yield 'no agent runs, so none reads `context` or `amendment`';
  if (!isLifecycle(node)) {
    const unused = REPOSITORY_FIELDS.filter((field) => node[field] !== undefined).map((field) => `\`${field}\``);
    if (unused.length > 0) yield `no branch is made, so there is no use for ${unused.join(', ')}`;
    return;
  }

  if (!inOrder(steps)) yield 'the steps depend on each other in a cycle, so it will fail';
  if (policy === undefined) yield 'with no `merge_policy`, the work is left on its branch, unmerged';
  else if (policy === 'local-direct')
    yield '`local-direct` moves the base branch only while that is not checked out; `git switch --detach` frees it';
  else yield `\`${policy}\` pushes the branch and opens a pull request only in a run with --pr`;
  if (node.body !== undefined && !policy?.startsWith('change'))
    yield '`body` is not used, as no change request is opened';
  if ((node.repo_type ?? node.workflow) !== undefined)
    yield '`repo_type` and `workflow` have no effect; `merge_policy` alone decides about merging';
  if (node.execution_checkout !== undefined)
    yield '`execution_checkout` has no effect; `repos` says which clone is used';
  if (resume && node.branch !== undefined && node.branch !== resume.branch)
    yield '`branch` and `resume.branch` differ, and the work goes on `resume.branch`';
  const stepIds = new Set(steps.map(({ id }) => id));
  for (const id of resume?.completed_steps ?? [])
    if (!stepIds.has(id)) yield `the completed step ${shown(id)} is not among its steps`;
  const releases = awaitedReleases(node, repoOf);
  if (releases.length > 0) yield 'releases are not looked up, so a person has to attest them before it starts';
  for (const dep of Object.keys(node.consumes ?? {}).filter((key) => !releases.includes(key)))
    yield `\`consumes\` has no effect for ${shown(dep)}: only \`adoption: published\` waits, and only for another repository`;
}
