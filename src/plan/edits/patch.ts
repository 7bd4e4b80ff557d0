import { type NodeSpec, type Patch, ROOT } from '../../core/graph.ts';
import { isWork, known, lineage, type Node, numbered, subtree } from '../../core/state.ts';
import type { FullSettings } from '../defaults.ts';
import { literal } from '../expressions/template.ts';
import { alsoNeeding, own } from '../lowering/common.ts';
import { lower } from '../lowering/index.ts';
import { FINDING, LIST, PREFLIGHT, type Prompt, subjectOf } from '../subject.ts';
import { refuseIf } from './commands.ts';
import type { Draft } from './draft.ts';
import type { Excerpt } from './excerpt.ts';
import { heldBy, openFindings } from './findings.ts';
import { withReplanners } from './replanners.ts';

/**
 * What takes the run's graph to the draft's plan. The plan, or the excerpt that holds all that has changed, is lowered as at the
 * start, so no edit needs rules of its own.
 */
export function patchFor(draft: Draft, settings: FullSettings, start: string | undefined, excerpt?: Excerpt): Patch {
  const { state, dropped } = draft;
  const lowered = lower((excerpt ?? draft).plan, settings, start);
  const specs = new Map(lowered.nodes.map((spec) => [spec.id, spec]));
  for (const id of excerpt ? [ROOT, PREFLIGHT, ...excerpt.standIns] : []) specs.delete(id);
  for (const spec of withReplanners(draft, specs, settings, start)) specs.set(spec.id, spec);
  const nodes = Array.from(specs.values(), (spec) => keepingLane(draft.node(spec.id), spec));
  const standing = (id: string) =>
    dropped.has(id) || state.nodes.get(id)?.isDropped ? undefined : state.nodes.get(id);
  const raised = numbered(state, FINDING).length;
  const findings = draft.findings.map(({ message, about }, index): NodeSpec => {
    const common = own(`${FINDING}${raised + index + 1}`, ROOT, 'A finding');
    return { ...common, kind: 'wait', question: literal(message), task: { ...common.task, about } };
  });
  for (const finding of [...openFindings(draft).map(({ spec }) => spec), ...findings]) {
    for (const id of heldBy(draft, subjectOf(finding).about).held) alsoNeeding(specs.get(id), finding.id);
  }

  const changed = nodes.filter((spec) => {
    const node = standing(spec.id);
    if (!node || JSON.stringify(node.spec) === JSON.stringify(spec)) return false;
    const [was, is] = [node.spec, spec].map((one) =>
      JSON.stringify([one.kind, one.parent, one.kind === 'wait' ? null : one.tip]),
    );
    refuseIf(
      was !== is && draft.see(node).isStarted,
      `${spec.id} has started, so it cannot move to another group or workspace; give it another id, which makes it a new task`,
    );
    return true;
  });
  for (const [id, words] of draft.told) {
    const { spec } = known(state.nodes, id);
    changed.push({ ...spec, task: { ...subjectOf(spec), ...words } });
  }
  const candidates = excerpt
    ? [...new Set([...dropped].flatMap((id) => state.nodes.get(id) ?? []).flatMap(subtree))]
    : [...state.nodes.values()];
  const gone = candidates.filter(
    (node) => (dropped.has(node.spec.id) || !specs.has(node.spec.id)) && isOfThePlan(node),
  );
  return {
    nodes: [...nodes.filter(({ id }) => !standing(id)), ...findings],
    changed,
    dropped: [...gone.sort((a, b) => a.index - b.index).map(({ spec }) => spec.id), ...new Set(draft.retaken)],
    pools: lowered.pools?.filter(({ name }) => !state.pools.has(name)),
  };
}

const isOfThePlan = (node: Node): boolean =>
  !lineage(node).some(({ isAdded }) => isAdded) &&
  !node.isDropped &&
  ![FINDING, LIST].some((own) => node.spec.id.startsWith(own)) &&
  subjectOf(node.spec).name === undefined;

/**
 * A task stays in the lanes once it has worked in one, even if it would now start fresh, as when work can be sent back to it.
 * Other tasks go on with its conversation, and by itself it would count their turns again.
 */
export function keepingLane(node: Node | undefined, spec: NodeSpec): NodeSpec {
  if (!node?.lane || !isWork(node) || spec.kind !== 'work' || spec.lane) return spec;
  const [was, is] = [node.spec, spec].map((one) => (subjectOf(one).action as Partial<Prompt>).agent);
  return was === is ? { ...spec, lane: node.spec.lane } : spec;
}
