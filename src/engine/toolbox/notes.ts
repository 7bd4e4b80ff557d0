import { createHash } from 'node:crypto';
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { isWork, known, lineage, type Node } from '../../core/state.ts';
import { namesIn, readJson, writeJson } from '../../system/files.ts';
import { RefusalError } from '../errors.ts';
import type { Run } from '../run/index.ts';
import type { Caller } from './caller.ts';

const MOST_KEYS = 256;

interface Note {
  key: string;
  value: unknown;
}

/** Each generation of a task has its own, which last through its attempts. */
const shelfName = (node: Node) => `${node.index}.${node.generation}`;
const shelfOf = (run: Run, node: Node) => join(run.layout.notes, shelfName(node));

/** A key is never a name itself: it may be `.`, or differ from another only in letter case. */
const fileName = (key: string) => `${createHash('sha256').update(key).digest('hex')}.json`;
const filesOn = (shelf: string) => namesIn(shelf).filter((name) => name.endsWith('.json'));

/** Whether it has written or read any. Its answer is then not all that it did, or not a matter of its prompt alone. */
export const usesNotes = (run: Run, node: Node): boolean => existsSync(shelfOf(run, node));

export function writeNote({ run, node }: Caller, note: Note): void {
  const shelf = shelfOf(run, node);
  const others = filesOn(shelf).filter((name) => name !== fileName(note.key));
  if (others.length >= MOST_KEYS)
    throw new RefusalError(`A task can write ${MOST_KEYS} notes, and this one has. Use one of its keys again.`);
  mkdirSync(shelf, { recursive: true });
  writeJson(join(shelf, fileName(note.key)), note);
}

/** The notes that the caller sees: all, or the one with this key. */
export function readNotes(caller: Caller, key?: string): Map<string, unknown> {
  // Even an empty shelf tells `usesNotes`.
  mkdirSync(shelfOf(caller.run, caller.node), { recursive: true });
  const notes = authorsFor(caller).flatMap((author) => {
    const shelf = shelfOf(caller.run, author);
    const names = key === undefined ? filesOn(shelf) : [fileName(key)];
    return names.flatMap((name) => readJson<Note>(join(shelf, name)) ?? []);
  });
  notes.sort((a, b) => Number(a.key > b.key) - Number(a.key < b.key));
  return new Map(notes.map((note) => [note.key, note.value]));
}

/** The tasks whose notes the caller sees. Each overrides those before it. */
function authorsFor({ run, node }: Caller): Node[] {
  const shelves = new Set(namesIn(run.layout.notes));
  const earlier = tasksBefore(run, node);
  const done = [...run.state.nodes.values()].filter(
    (one) =>
      shelves.has(shelfName(one)) &&
      one.status === 'done' &&
      !lineage(one).some(({ status, isRetired }) => isRetired || status === 'cancelled'),
  );
  done.sort((a, b) => Number(earlier.has(a)) - Number(earlier.has(b)) || (a.settledAt ?? 0) - (b.settledAt ?? 0));
  // The tasks around it that do work are those that spawned it.
  return [...done, ...lineage(node).filter(isWork).reverse()];
}

/** What the node and the groups around it need, directly or not, with all that is in those. */
function tasksBefore({ state }: Run, node: Node): Set<Node> {
  const sourcesOf = ({ spec }: Node) => spec.needs.map((edge) => known(state.nodes, edge.from));
  const found = new Set(lineage(node).flatMap(sourcesOf));
  for (const one of found) {
    for (const next of [...lineage(one).flatMap(sourcesOf), ...one.children]) found.add(next);
  }
  return found;
}
