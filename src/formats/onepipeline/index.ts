import { hasAny, itemsAt, plain, type Source, sourceAt } from '../../plan/source.ts';
import { nearestAmong, remedy, shown } from '../../plan/wording.ts';
import type { ForeignFormat } from '../foreign/format.ts';
import { idOf } from '../foreign/ids.ts';
import type { Findings } from '../syntax/findings.ts';
import { nodeForm } from './edits.ts';
import { isCrossRun } from './ids.ts';
import { nameOf, readNode, readStrictly } from './nodes.ts';
import { notesOn } from './notes.ts';
import { PLAN } from './schema.ts';
import { personasOf, translateNode } from './translate.ts';

const TELLING = ['persona', 'deps', 'repo', 'expects_no_diff'];

/** The plan file of onepipeline. */
export const onepipeline: ForeignFormat = {
  name: 'onepipeline',
  readsYaml: true,
  nodes: nodeForm,

  recognises(root) {
    if (root.kind !== 'mapping' || hasAny(root, ['nodes', 'phases', 'chain'])) return false;
    // With a `prompt` or a `run`, it is a native task in a list.
    const isNode = (node: Source) => hasAny(node, TELLING) && !hasAny(node, ['prompt', 'run']);
    return root.entries.has('schema_version') || itemsAt(root, 'tasks').some(isNode);
  },

  async translate(root, findings) {
    const plan = readStrictly(root, PLAN, findings.about('', root));
    const sources = itemsAt(root, 'tasks');
    const nodes = sources.flatMap(
      (source, index) => readNode(source, nameOf(source, index), findings, plan?.schema_version) ?? [],
    );
    checkIds(sources, findings);
    if (!plan || findings.problems.length > 0) return undefined;

    const repos = new Map(nodes.map(({ id, repo }) => [id, repo]));
    const repoOf = (id: string) => repos.get(id);
    if (plan.goal) findings.notes.push(`Goal: ${plan.goal.text.trim()}`);
    findings.notes.push(...notesOn(nodes, repoOf));
    const personas = nodes.flatMap(personasOf);
    return {
      document: {
        name: plan.name?.trim() || undefined,
        workspace: 'here',
        jobs: plan.concurrency ?? 4,
        priority: 'written',
        failFast: false,
        agents: personas.length > 0 ? new Map(personas.map((persona) => [persona, {}])) : undefined,
        tasks: new Map(nodes.map((node) => [idOf(node.id), translateNode(node, repoOf)])),
      },
      written: new Map(nodes.map((node) => [idOf(node.id), node])),
      lines: new Map(nodes.map(({ id }, index) => [idOf(id), sources[index]?.line ?? 1])),
    };
  },
};

/** Of faulty nodes too, so that one fault does not bring others. Cycles are found in the translation. */
function checkIds(sources: Source[], findings: Findings): void {
  const first = new Map<string, Source>();
  const written = new Set<string>();
  for (const source of sources) {
    const id = plain(sourceAt(source, ['id']));
    if (typeof id !== 'string') continue;
    const twin = first.get(idOf(id));
    if (twin)
      findings.report(
        `node ${shown(id)}`,
        source,
        `the node at line ${twin.line} has the id ${shown(idOf(id))} too; rename one`,
      );
    else first.set(idOf(id), source);
    written.add(id);
  }
  const nearest = nearestAmong([...written]);
  for (const [index, source] of sources.entries()) {
    for (const item of itemsAt(source, 'deps')) {
      const dep = plain(item);
      if (typeof dep !== 'string' || isCrossRun(dep) || written.has(dep)) continue;
      const hint = remedy(nearest(dep), 'add it, or name another');
      findings.report(`node ${nameOf(source, index)}`, item, `there is no node ${shown(dep)}; ${hint}`);
    }
  }
}
