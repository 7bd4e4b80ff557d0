import { relative, resolve } from 'node:path';
import { isWork, lineage, type Node, type Work } from '../../core/state.ts';
import { render } from '../../plan/expressions/template.ts';
import { scopeOf } from '../../plan/running/scope.ts';
import { type Action, subjectOf } from '../../plan/subject.ts';
import { digest } from '../../system/digest.ts';
import { reportsFor } from '../attempt/handoff.ts';
import { steered } from '../attempt/steering.ts';
import { takenBy } from '../attempt/taken.ts';
import type { Run } from '../run/index.ts';
import { committedFiles, contentOf, fingerprint, type View } from './fingerprints.ts';
import { workBefore } from './upstream.ts';

/** Digests of all that a task's outcome depends on, each under the words that `why` uses for it. */
export type Ingredients = Record<string, string>;

/** Which task it is, from one run to the next. An item is known by its value, so it may move in its list. */
export function slotOf({ record }: Run, node: Node): string {
  const path = lineage(node).map((one) => {
    const isItem = one.parent && subjectOf(one.parent.spec).construct?.kind === 'forEach';
    return isItem ? itemName(one, one.parent?.children ?? []) : (subjectOf(one.spec).name ?? one.spec.id);
  });
  return digest([resolve(record.cwd, record.plan), path]);
}

const itemNames = new WeakMap<Node, string>();

/** Its value, and how many equal ones stand before it. */
function itemName(item: Node, items: Node[]): string | undefined {
  const seen = new Map<string, number>();
  for (const one of itemNames.has(item) ? [] : items) {
    const { index: _, ...named } = subjectOf(one.spec).frame?.values ?? {};
    const value = digest(named);
    seen.set(value, (seen.get(value) ?? 0) + 1);
    itemNames.set(one, `${value} ${seen.get(value)}`);
  }
  return itemNames.get(item);
}

export async function ingredientsOf(run: Run, node: Work, action: Action): Promise<Ingredients> {
  const named = action.cache?.fingerprint;
  const folder = render(action.folder ?? '.', scopeOf(run.world, node));
  const landing = action.workspace === 'worktree' ? run.landing : undefined;
  const view: View = landing
    ? { repository: landing.repository, commit: landing.first, folder }
    : { folder: resolve(run.record.cwd, folder) };
  const taken = action.takes && (await takenBy(run.world, node, action.takes)).files;
  // An author who names what the task depends on has said which files matter.
  const trace = named ? (source: Node, its: Action) => digest(requestOf(run, source, its)) : undefined;
  const copied = await Promise.all(
    landing?.copy.map((file) => contentOf(resolve(landing.repository.root, file))) ?? [],
  );
  const reports = 'agent' in action && !action.verbatim && reportsFor(run, node);
  return {
    ...requestOf(run, node, action),
    ...(reports && { 'what the tasks before it reported': digest(reports) }),
    'the products that it takes': digest(
      taken?.map(({ name, relativePath, sha256, path }) => [name, relativePath, sha256 || path]),
    ),
    'the work before it': await workBefore(run, node, trace),
    ...(landing && { '`setup` or `copy`': digest([landing.setup?.command, landing.copy, copied]) }),
    ...(landing && !named && { 'the repository': await repositoryStamp(run) }),
    ...Object.fromEntries(await Promise.all((named ?? []).map(async (one) => [one, await fingerprint(one, view)]))),
  };
}

/** What the task is asked, of whom and where. Limits such as retries make no difference to an answer. */
function requestOf(run: Run, node: Node, action: Action): Ingredients {
  const scope = scopeOf(run.world, node);
  const filled = (template = '') => render(template, scope);
  const { workspace, folder, env, returns, produces } = action;
  const shared = {
    'its `env`': digest(Object.entries(env).map(([name, value]) => [name, filled(value)])),
    'its workspace': digest([
      workspace,
      workspace === 'here' && run.record.cwd,
      filled(folder),
      isWork(node) && !node.spec.landing,
    ]),
    'what it has to deliver': digest([
      returns,
      produces,
      subjectOf(node.spec).conclusion?.gate === 'agent',
      subjectOf(node.spec).plans,
    ]),
  };
  if ('value' in action) return shared;
  if ('run' in action) {
    const command = typeof action.run === 'string' ? action.run : action.run.map(filled);
    return { 'its command': digest([command, filled(action.stdin)]), ...shared };
  }
  const { agent, model, effort } = run.agent(action.agent);
  const { instructions, access, verbatim, protocol } = action;
  return {
    'its prompt': digest([steered(node, filled(action.prompt)), instructions, verbatim, protocol]),
    ...(action.handoff && { 'its `handoff`': digest(true) }),
    'its agent': digest([agent, action.model ?? model, action.effort ?? effort, access]),
    ...shared,
  };
}

const repositories = new WeakMap<Run, Promise<string>>();

/** The files that the run started from, but for the plan itself. */
function repositoryStamp(run: Run): Promise<string> {
  const { repository, first } = run.landing;
  const stamp =
    repositories.get(run) ?? committedFiles(repository, first, (path) => path !== planPath(run)).then(digest);
  repositories.set(run, stamp);
  return stamp;
}

const planPath = ({ record, landing }: Run): string =>
  relative(landing.repository.root, resolve(record.cwd, record.plan));
