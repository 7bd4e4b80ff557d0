import { ROOT } from '../../core/graph.ts';
import { isWork, lineage, type Node } from '../../core/state.ts';
import { git } from '../../git/git.ts';
import { subjectOf } from '../../plan/subject.ts';
import { groundOf } from '../run/bench.ts';
import type { Run } from '../run/index.ts';

/** What the branch changes; or what one task landed, or has saved so far. Empty when there is nothing. */
export async function diffOf(run: Run, node: Node | undefined, form: 'patch' | 'stat'): Promise<string> {
  const diff = (range: string, of?: Node) =>
    git(groundOf(run, of).repository, ['diff', '--no-ext-diff', '--no-color', `--${form}`, range, '--']);
  if (!node) return diff(`${run.landing.base}..${run.state.tips.get(ROOT)?.green ?? run.landing.base}`);
  const branch = [node, ...node.children].find(({ spec }) => subjectOf(spec).isBranch);
  const tip = branch && run.state.tips.get(branch.spec.id);
  if (tip) return diff(`${tip.start}..${tip.head}`, branch);
  // With no repository at all, this refuses.
  groundOf(run, node);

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
      const own = [...landed.map(({ commit }) => `${commit}^!`), ...(saved ? [`${saved.head}...${one.work}`] : [])];
      return own.map((range) => ({ range, one }));
    });
  const parts: string[] = [];
  for (const { range, one } of ranges) parts.push(await diff(range, one));
  return parts.filter(Boolean).join('\n');
}
