import { relative, resolve } from 'node:path';
import { isWork, known, lineage, type Node, type Work } from '../../core/state.ts';
import { git } from '../../git/git.ts';
import { scopeOf, sourceOf } from '../../plan/scope.ts';
import { type Action, subjectOf } from '../../plan/subject.ts';
import { render } from '../../plan/template.ts';
import type { Run } from '../run.ts';
import { committedFiles, digest, fingerprint, type View } from './fingerprints.ts';

/** Digests of all that a task's outcome depends on, each under the words that `why` uses for it. */
export type Ingredients = Record<string, string>;

/** Which task it is, from one run to the next. An item is known by its value, so it may move in its list. */
export function slotOf({ record }: Run, node: Node): string {
  const path = lineage(node).map(({ spec, parent }) => {
    const { name = spec.id, frame } = subjectOf(spec);
    const { index: _, ...item } = frame?.values ?? {};
    return parent && subjectOf(parent.spec).construct?.kind === 'forEach' ? item : name;
  });
  return digest([resolve(record.cwd, record.plan), path]);
}

export async function ingredientsOf(run: Run, node: Work, action: Action): Promise<Ingredients> {
  const { fingerprint: named = [] } = action.cache ?? {};
  const folder = render(action.folder ?? '.', scopeOf(run.world, node));
  const landing = action.workspace === 'worktree' ? run.landing : undefined;
  const view: View = landing
    ? { repository: landing.repository, commit: landing.first, folder }
    : { folder: resolve(run.record.cwd, folder) };
  const taken = action.takes?.map((take) => {
    const source = sourceOf(run.world, node, take);
    return [
      take,
      source &&
        run.world
          .load(source.output, source)
          .files?.map(({ name, relativePath, sha256, path }) => [name, relativePath, sha256 || path]),
    ];
  });
  return {
    ...requestOf(run, node, action),
    'the products that it takes': digest(taken),
    'the work before it': together(await Promise.all(before(run, node).map((source) => stampOf(run, source)))),
    ...(landing && named.length === 0 && { 'the repository': await repositoryStamp(run) }),
    ...Object.fromEntries(await Promise.all(named.map(async (one) => [one, await fingerprint(one, view)]))),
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
    'its prompt': digest([filled(action.prompt), instructions, verbatim, protocol]),
    'its agent': digest([agent, action.model ?? model, action.effort ?? effort, access]),
    ...shared,
  };
}

/** The nodes that end before this one starts, one step back. */
function before({ state }: Run, node: Node): Node[] {
  return lineage(node).flatMap((one) => {
    const { spec, parent } = one;
    const kind = parent && subjectOf(parent.spec).construct?.kind;
    const followsSiblings = kind === 'loop' || kind === 'planner' || subjectOf(spec).judges !== undefined;
    const siblings = followsSiblings ? (parent?.children ?? []).filter(({ index }) => index < one.index) : [];
    return [...spec.needs.map(({ from }) => known(state.nodes, from)), ...siblings].filter(
      ({ outcome }) => outcome === 'done' || outcome === 'failed',
    );
  });
}

/** They hold for as long as the node stays as it has ended. */
const stamps = new WeakMap<Node, { endedAt?: number; stamp: string }>();

/** A digest of what a node that has ended, and all before it, may have done to files. What they said is in the prompt. */
async function stampOf(run: Run, last: Node): Promise<string> {
  const stamped = (node: Node) => (stamps.get(node)?.endedAt === node.settledAt ? stamps.get(node)?.stamp : undefined);
  for (const path = [last]; path.length > 0; ) {
    const node = path.at(-1) as Node;
    const sources = stamped(node) ? [] : [...before(run, node), ...node.children];
    const unstamped = sources.filter((source) => !stamped(source));
    for (const source of unstamped) path.push(source);
    if (unstamped.length > 0) continue;
    path.pop();
    if (stamped(node)) continue;
    const stamp = together([await traceOf(run, node), ...sources.map((source) => stamped(source) ?? NOTHING)]);
    stamps.set(node, { endedAt: node.settledAt, stamp });
  }
  return stamped(last) ?? NOTHING;
}

const NOTHING = 'nothing';

/** A task that leaves no trace passes on the stamp before it, so adding or changing one costs those after it nothing. */
function together(some: string[]): string {
  const traces = [...new Set(some)].filter((stamp) => stamp !== NOTHING).sort();
  return traces.length > 1 ? digest(traces) : (traces[0] ?? NOTHING);
}

async function traceOf(run: Run, node: Node): Promise<string> {
  const { action, readonly } = subjectOf(node.spec);
  if (!action || !isWork(node) || node.attempts === 0 || 'value' in action) return NOTHING;
  // What it did in a folder is not known, so what it was asked to do stands for that.
  if (action.workspace === 'here') return readonly ? NOTHING : digest(requestOf(run, node, action));
  if (!node.spec.landing || !node.work || node.status !== 'done') return NOTHING;
  return digest(await git(run.landing.repository, ['diff-tree', '-r', '--no-commit-id', '--no-renames', node.work]));
}

const repositories = new WeakMap<Run, Promise<string>>();

/** The files that the run started from, but for the plan itself. */
function repositoryStamp(run: Run): Promise<string> {
  const { repository, first } = run.landing;
  const stamp = repositories.get(run) ?? committedFiles(repository, first, (path) => path !== planPath(run));
  repositories.set(run, stamp);
  return stamp;
}

const planPath = ({ record, landing }: Run): string =>
  relative(landing.repository.root, resolve(record.cwd, record.plan));
