import { basename, dirname } from 'node:path';
import { measure, type Omission, type Origin, type Product, type Taken } from '../../agents/products.ts';
import { known, lineage, type Node, type Work } from '../../core/state.ts';
import type { Surroundings } from '../../plan/running/delivery.ts';
import { sourceOf } from '../../plan/running/scope.ts';
import { subjectOf } from '../../plan/subject.ts';
import type { Take } from '../../plan/task.ts';

export const localId = ({ spec }: Node): string => subjectOf(spec).name ?? spec.id;

/** The round of a task in a loop's body. */
export const roundOf = ({ parent }: Node) =>
  parent && (subjectOf(parent.spec).frame?.values?.round as number | undefined);

/** The products that `node` gets as things stand, and what it does not get. */
export async function takenBy(world: Surroundings, node: Work, takes: Take[]): Promise<Taken> {
  const omitted = new Map<unknown, Taken['omitted'][number]>();
  const isOmitted = (source: Node, previous?: boolean) => {
    const reason = whyOmitted(node, source);
    if (reason) omitted.set(source, { ...originOf(source, previous), reason });
    return reason !== undefined;
  };
  for (const { from } of node.spec.needs) isOmitted(known(world.state.nodes, from));

  const files = new Map<string, Taken['files'][number]>();
  for (const take of takes) {
    // The first round has none before it.
    const source = sourceOf(world, node, take);
    if (!source || isOmitted(source, take.previous)) continue;
    const origin = originOf(source, take.previous);
    const selected = await select(world, source, take);
    const selector = take.manifest ? 'manifest' : (take.name ?? take.path);
    if (selector !== undefined && selected.length === 0)
      omitted.set(take, { ...origin, reason: 'selector missed', selector });
    for (const product of selected) {
      const key = `${source.spec.id} ${product.path}`;
      if (!files.has(key)) files.set(key, { ...origin, ...product });
    }
  }
  return { files: [...files.values()], omitted: [...omitted.values()], sentBack: sentBack(world, node) };
}

function originOf(source: Node, previous?: boolean): Origin {
  return {
    from: localId(source),
    generation: source.generation,
    round: roundOf(source),
    previous: previous || undefined,
  };
}

async function select(
  world: Surroundings,
  source: Node,
  { name, path, manifest: wantsList }: Take,
): Promise<Product[]> {
  const { files = [], manifest } = world.load(source.output, source);
  if (!wantsList)
    return files.filter(
      (file) => (name ?? file.name) === file.name && (path ?? file.relativePath) === file.relativePath,
    );
  if (manifest === undefined) return [];
  const relativePath = basename(manifest);
  const measured = await measure(dirname(manifest), relativePath);
  if (typeof measured === 'string') throw new Error(`the manifest of ${source.spec.id}, ${manifest}, ${measured}`);
  return [{ name: 'manifest', path: manifest, relativePath, ...measured, kind: 'json' }];
}

function whyOmitted(node: Work, source: Node): Omission | undefined {
  switch (source.status) {
    case 'done': {
      const around = lineage(node);
      return source.dependents.some((edge) => edge.isUnmet && around.includes(edge.node)) ? 'edge inactive' : undefined;
    }
    case 'skipped':
      return 'source skipped';
    case 'failed':
      return 'source failed';
    case 'cancelled':
      return gaveWayTo(node, source) ? 'started early' : 'source cancelled';
    default:
      return 'started early';
  }
}

/** A source that nothing needs is cancelled just before the start that made it so. */
function gaveWayTo({ attemptAt = 0 }: Work, { dependents, settledAt = 0 }: Node): boolean {
  const starts = dependents.flatMap(({ node }) => node.startedAt ?? []).filter((at) => at >= settledAt);
  return starts.length > 0 && starts.every((at) => at >= attemptAt);
}

function sentBack(world: Surroundings, node: Work): Taken['sentBack'] {
  const target = lineage(node).find(({ feedback }) => feedback);
  if (!target?.feedback) return undefined;
  const { from, reason, output } = target.feedback;
  const sender = known(world.state.nodes, from);
  return {
    by: localId(sender),
    reason,
    files: world.load(output, sender).files ?? [],
    earlier: world.load((node.earlier ?? target.earlier)?.output, node).files ?? [],
  };
}
