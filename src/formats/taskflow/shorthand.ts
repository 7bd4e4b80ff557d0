import type { Mapping, Source } from '../../plan/source.ts';

const KEPT = ['name', 'description', 'concurrency', 'agentScope', 'args', 'budget', 'strictInterpolation'];
const STEP = ['task', 'agent', 'context', 'contextLimit', 'cwd'];

type Fields = Record<string, Source | undefined>;

const scalar = (value: string | boolean, { line }: Source): Source => ({
  kind: 'scalar',
  line,
  value,
  text: `${value}`,
});
const list = (items: Source[], { line }: Source): Source => ({ kind: 'list', line, items });
const itemsOf = (source?: Source) => (source?.kind === 'list' ? source.items : []);

function mapping(fields: Fields, { line }: Source): Mapping {
  const entries = Object.entries(fields).filter((entry): entry is [string, Source] => entry[1] !== undefined);
  return { kind: 'mapping', line, entries: new Map(entries) };
}

function pick(source: Source, names: string[]): Fields {
  if (source.kind !== 'mapping') return names.includes('task') ? { task: source } : {};
  return Object.fromEntries(
    names.filter((name) => source.entries.has(name)).map((name) => [name, source.entries.get(name)]),
  );
}

/** The full form of a flow, with each value on the line where its author wrote it. */
export function expandShorthand(root: Source): Source {
  if (root.kind !== 'mapping' || root.entries.get('phases')?.kind === 'list') return root;
  const [chain, tasks] = [itemsOf(root.entries.get('chain')), itemsOf(root.entries.get('tasks'))];
  const flow = (name: string, phases: Source[]) =>
    mapping({ name: scalar(name, root), ...pick(root, KEPT), phases: list(phases, root) }, root);

  if (chain.length > 0) {
    const phases = chain.map((step, index) => {
      const dependsOn = index > 0 ? list([scalar(`step${index}`, step)], step) : undefined;
      return mapping(
        { id: scalar(`step${index + 1}`, step), ...pick(root, ['cwd']), ...pick(step, STEP), dependsOn },
        step,
      );
    });
    return flow('chain', phases);
  }
  if (tasks.length > 0) return flow('parallel', [parallel(root, tasks)]);
  if (root.entries.has('task')) return flow('task', [mapping({ id: scalar('main', root), ...pick(root, STEP) }, root)]);
  return root;
}

function parallel(root: Mapping, steps: Source[]): Source {
  const all = [root, ...steps].map((source) => pick(source, ['context', 'contextLimit']));
  const context = all.flatMap((fields) => itemsOf(fields.context));
  const size = (limit: Source) => (limit.kind === 'scalar' ? Number(limit.value) : 0);
  const branches = steps.map((step) => mapping(pick(step, ['task', 'agent', 'cwd']), step));
  const fields = {
    id: scalar('parallel', root),
    type: scalar('parallel', root),
    ...pick(root, ['cwd']),
    branches: list(branches, root),
    context: context.length > 0 ? list(context, root) : undefined,
    contextLimit: all.flatMap(({ contextLimit }) => contextLimit ?? []).sort((a, b) => size(b) - size(a))[0],
  };
  return mapping(fields, root.entries.get('tasks') ?? root);
}
