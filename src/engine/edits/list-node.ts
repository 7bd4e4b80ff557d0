import { type NodeSpec, ROOT } from '../../core/graph.ts';
import { numbered } from '../../core/state.ts';
import { own } from '../../plan/lowering/common.ts';
import { queuedWork } from '../../plan/lowering/work.ts';
import { LIST, PREFLIGHT, settingsOf } from '../../plan/subject.ts';
import type { Run } from '../run/index.ts';

/** A step that only lands, so that the branch gets the new list even if no task lands after the edit. */
export function listNode({ state }: Run): NodeSpec {
  const id = `${LIST}${numbered(state, LIST).length + 1}`;
  const settings = settingsOf(state);
  const common = { ...own(id, ROOT, 'The edited list'), needs: [{ from: PREFLIGHT }] };
  return queuedWork({ settings, tip: ROOT, pools: [], layers: [], depth: 0 }, common);
}
