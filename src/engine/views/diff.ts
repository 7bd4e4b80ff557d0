import { ROOT } from '../../core/graph.ts';
import { isWork, known, type Node } from '../../core/state.ts';
import { git } from '../../git/git.ts';
import type { Run } from '../run.ts';

/** What the branch changes; or what one task landed, or has saved so far. Empty when there is nothing. */
export async function diffOf(run: Run, node: Node | undefined, form: 'patch' | 'stat'): Promise<string> {
  const diff = (range: string) =>
    git(run.landing.repository, ['diff', '--no-ext-diff', '--no-color', `--${form}`, range, '--']);
  const { base } = run.landing;
  if (!node) return diff(`${base}..${run.state.tips.get(ROOT)?.green ?? base}`);
  if (node.landedAs) return diff(`${node.landedAs}^!`);
  if (isWork(node)) return node.work ? diff(`${known(run.state.tips, node.spec.tip).head}...${node.work}`) : '';

  // Work on a tip of its own counts once, as the landing of that tip. Before that, rivals' changes are not shown together.
  const last = node.children.at(-1);
  const lander = last && isWork(last) && last.spec.landing?.upFront?.commit ? [last] : undefined;
  const members = lander ?? node.children.filter(({ spec }) => !spec.spare);
  const parts = await Promise.all(members.map((part) => diffOf(run, part, form)));
  return parts.filter(Boolean).join('\n');
}
