import type { NodeSpec } from '../../core/graph.ts';
import { known, type Node } from '../../core/state.ts';
import { remade } from '../constructs/remake.ts';
import { fileUnder } from '../lists.ts';
import type { Surroundings } from '../running/delivery.ts';
import { subjectOf } from '../subject.ts';
import { CommandError, refuseIf } from './commands.ts';
import { isAlike } from './tasks.ts';

// A whole is a child of a construct with all that is in it. It takes a new definition entirely or not at all.

const ANEW = 'to start it anew, give it another id in the file, or use `slipway retry --as`';

/** The specs of each whole of a construct that has begun, as `spec` defines them. It has to have the same wholes as before. */
export function wholesOf(world: Surroundings, group: Node, spec: NodeSpec) {
  const { id } = spec;
  const [was, is] = [group.spec, spec].map((one) => subjectOf(one).construct);
  refuseIf(was?.kind !== is?.kind, `${id} has begun, so it cannot become another kind of task; ${ANEW}`);
  const [from, to] = [was, is].map((task) => (task?.kind === 'parallel' ? task.repo : undefined));
  refuseIf(!isAlike(from, to), `${id} has begun on its branch, which is settled; ${ANEW}`);

  const { holder, specs, pools } = remadeOrRefused(world, { ...group, spec });
  const wholes = new Map<string, NodeSpec[]>();
  const owners = new Map<string, string>();
  const outermost = specs.filter(({ parent }) => parent === holder.spec.id);
  for (const one of specs) {
    owners.set(one.id, one.parent === holder.spec.id ? one.id : known(owners, one.parent));
    fileUnder(wholes, known(owners, one.id), one);
  }
  // A policy counts on the children that it has added. Of a loop's, only the last is made anew.
  const isSame = isAlike(identities(holder.children.map((child) => child.spec)), identities(outermost));
  refuseIf(
    !isSame && is?.kind !== 'loop',
    is?.kind === 'forEach'
      ? `${id} has begun, so its list is settled; \`slipway drop ITEM\` or an \`if\` in its \`do\` leaves an item out, and further items take a new task`
      : `${id} has begun, so ${is?.kind === 'reduce' ? 'its list and batches' : 'the tasks directly in it'} are settled; ${ANEW}`,
  );
  return { wholes, pools };
}

function remadeOrRefused(world: Surroundings, group: Node) {
  try {
    return remade(world, group);
  } catch (error) {
    throw new CommandError(`${group.spec.id} cannot be made as it reads now: ${(error as Error).message}`);
  }
}

/** Slipway's own steps, such as the landing of a winner, have no name. */
const identities = (specs: NodeSpec[]): string[] =>
  specs
    .flatMap((spec) => {
      const { name, awaits, frame } = subjectOf(spec);
      return (name ?? awaits) ? JSON.stringify([spec.id, Object.values(frame?.values ?? {})]) : [];
    })
    .sort();
