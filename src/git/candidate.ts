import type { Place } from './git.ts';
import { blobAt, commitTree, mergeTrees, readBlob, treeOf, withBlobs, writeBlob } from './objects.ts';
import { tick } from './ticks.ts';

/** One task in the landing queue. */
export interface Offer {
  id: string;
  /** Absent when it changed nothing. */
  work?: string;
  message: string;
  /** Lines of the checklist to tick with it, each provided that the tasks in `with` are in the candidate too. */
  ticks: { line: number; with: string[] }[];
}

/** The checklist as it has been edited, with the lines of all that is finished. */
export interface Revision {
  text: string;
  ticks: number[];
  message: string;
}

export interface Candidate {
  head: string;
  tree: string;
  merged: { id: string; commit?: string }[];
  conflicts: { id: string; files: string[] }[];
}

/** Stacks the offers on `tip`, one commit each, leaving out those that conflict. No ref moves. */
export async function buildCandidate(
  place: Place,
  tip: string,
  offers: Offer[],
  checklist?: string,
  revision?: Revision,
): Promise<Candidate> {
  const candidate: Candidate = { head: tip, tree: await treeOf(place, tip), merged: [], conflicts: [] };
  if (checklist && revision) await revise(place, candidate, checklist, revision);
  for (const { id, work, message, ticks } of offers) {
    const merge = work ? await mergeTrees(place, candidate.head, work) : { tree: candidate.tree, conflicts: [] };
    if (merge.conflicts.length > 0) {
      candidate.conflicts.push({ id, files: merge.conflicts });
      continue;
    }
    const isIn = (other: string) => candidate.merged.some((one) => one.id === other);
    const lines = ticks.filter((tick) => tick.with.every(isIn)).map((tick) => tick.line);
    const tree = checklist && lines.length > 0 ? await tickInTree(place, merge.tree, checklist, lines) : merge.tree;
    const commit = tree === candidate.tree ? undefined : await commitTree(place, tree, [candidate.head], message);
    candidate.merged.push({ id, commit });
    candidate.head = commit ?? candidate.head;
    candidate.tree = tree;
  }
  return candidate;
}

/** Puts a commit below the offers, whose ticks count the lines of the new text. Mostly the tip has that text already. */
async function revise(place: Place, candidate: Candidate, file: string, revision: Revision): Promise<void> {
  const present = await blobAt(place, candidate.tree, file);
  const blob = await writeBlob(place, tick(Buffer.from(revision.text), revision.ticks), present?.mode, file);
  if (blob.id === present?.id) return;
  candidate.tree = await withBlobs(place, candidate.tree, [[file, blob]]);
  candidate.head = await commitTree(place, candidate.tree, [candidate.head], revision.message);
}

async function tickInTree(place: Place, tree: string, file: string, lines: number[]): Promise<string> {
  const blob = await blobAt(place, tree, file);
  if (!blob) throw new Error(`${file} is missing from the run's tip, so its boxes cannot be ticked.`);
  return withBlobs(place, tree, [[file, await writeBlob(place, tick(await readBlob(place, blob), lines), blob.mode)]]);
}
