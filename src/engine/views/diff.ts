import { ROOT } from '../../core/graph.ts';
import { isWork, lineage, type Node } from '../../core/state.ts';
import { git } from '../../git/git.ts';
import type { Run } from '../run.ts';

/** What the branch changes; or what one task landed, or has saved so far. Empty when there is nothing. */
export async function diffOf(run: Run, node: Node | undefined, form: 'patch' | 'stat'): Promise<string> {
  const diff = (range: string) =>
    git(run.landing.repository, ['diff', '--no-ext-diff', '--no-color', `--${form}`, range, '--']);
  const { base } = run.landing;
  if (!node) return diff(`${base}..${run.state.tips.get(ROOT)?.green ?? base}`);

  // Work on a tip of its own counts once, as the landing of that tip. Rivals' changes are not shown together.
  const inside = [...run.state.nodes.values()].filter((one) => lineage(one).includes(node));
  const ids = new Set(inside.map(({ spec }) => spec.id));
  const isRivals = (one: Node) => lineage(one).some((group) => group.spec.spare && !lineage(node).includes(group));
  const ranges = inside
    .filter((one) => !isRivals(one))
    .flatMap((one) => {
      const landed = one.landings.filter(({ commit, carrier }) => commit && !ids.has(carrier?.by ?? ''));
      const saved =
        isWork(one) && one.work && one.attempts > 0 && !one.landedAs && run.state.tips.get(one.spec.tip ?? '');
      return [...landed.map(({ commit }) => `${commit}^!`), ...(saved ? [`${saved.head}...${one.work}`] : [])];
    });
  const parts: string[] = [];
  for (const range of ranges) parts.push(await diff(range));
  return parts.filter(Boolean).join('\n');
}
