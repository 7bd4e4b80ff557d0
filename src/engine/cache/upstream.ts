import { sourcesOf } from '../../core/graph.ts';
import { known, lineage, type Node } from '../../core/state.ts';
import { git } from '../../git/git.ts';
import { type Action, subjectOf } from '../../plan/subject.ts';
import { digest } from '../../system/digest.ts';
import { memoOf } from '../attempt/memo.ts';
import type { Run } from '../run/index.ts';

/** Stands for what a task did in the user's folder, which is not known. */
type FolderTrace = (node: Node, action: Action) => string;

const NOTHING = 'nothing';

/** For each kind of trace. A stamp holds for as long as its node stays as it has ended. */
const memories = [0, 1].map(() => new WeakMap<Node, { endedAt?: number; stamp: string }>());

/**
 * A digest of what all that comes before a node may have done to files. What those tasks said is in its prompt. Without
 * `inFolder`, a task that really ran in the user's folder is taken to have changed something.
 */
export async function workBefore(run: Run, last: Node, inFolder?: FolderTrace): Promise<string> {
  const stamps = memories[Number(inFolder !== undefined)];
  const stamped = (node: Node) =>
    stamps?.get(node)?.endedAt === node.settledAt ? stamps?.get(node)?.stamp : undefined;
  const path = before(run, last);
  for (let node = path.at(-1); node; node = path.at(-1)) {
    // What a competitor changed counts through the winner's landing.
    const inside = node.children.filter(({ spec }) => !subjectOf(spec).wraps);
    const sources = stamped(node) ? [] : [...before(run, node), ...inside];
    const unstamped = sources.filter((source) => !stamped(source));
    for (const source of unstamped) path.push(source);
    if (unstamped.length > 0) continue;
    path.pop();
    if (stamped(node)) continue;
    const earlier = sources.map(stamped);
    stamps?.set(node, { endedAt: node.settledAt, stamp: together([await traceOf(run, node, inFolder), ...earlier]) });
  }
  return together(before(run, last).map(stamped));
}

/** The nodes that go before this one, one step back. */
function before({ state }: Run, node: Node): Node[] {
  return lineage(node).flatMap(({ spec, parent, index }) => {
    const kind = parent && subjectOf(parent.spec).construct?.kind;
    const followsSiblings = kind === 'loop' || kind === 'planner';
    const siblings = followsSiblings ? (parent?.children ?? []).filter((sibling) => sibling.index < index) : [];
    return [...sourcesOf(spec).map((id) => known(state.nodes, id)), ...siblings];
  });
}

/** A task that leaves no trace passes on the stamp before it, so adding or changing one costs those after it nothing. */
function together(stamps: (string | undefined)[]): string {
  const traces = [...new Set(stamps)].filter((stamp) => stamp !== undefined && stamp !== NOTHING).sort();
  return traces.length > 1 ? digest(traces) : (traces[0] ?? NOTHING);
}

async function traceOf(run: Run, node: Node, inFolder?: FolderTrace): Promise<string> {
  const { action, readonly } = subjectOf(node.spec);
  const { createdAt } = run.record;
  // Its earlier generations have left their mark too.
  if (node.generation > 1) return digest(createdAt);
  if (node.landedAs) {
    return digest(
      await git(run.landing.repository, ['diff-tree', '-r', '--no-commit-id', '--no-renames', node.landedAs]),
    );
  }
  if (action?.workspace !== 'here' || 'value' in action || readonly || node.attempts === 0) return NOTHING;
  return inFolder?.(node, action) ?? digest(memoOf(node).cached ?? createdAt);
}
