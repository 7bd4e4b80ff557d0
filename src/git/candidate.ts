import type { Spot, StatusField } from '../plan/plan.ts';
import type { Place } from './git.ts';
import { markerOf } from './marker.ts';
import { blobAt, commitTree, mergeTrees, readBlob, treeOf, withBlobs, writeBlob } from './objects.ts';

/** One task in the landing queue. */
export interface Offer {
  id: string;
  /** Absent when it changed nothing. */
  work?: string;
  message: string;
  /** A commit that becomes its second parent. */
  merges?: string;
  /** Shell lines that have to pass for it, besides the check. */
  verify?: string[];
  /** The further tasks that its work does. */
  riders?: string[];
  /** Entries of the checklist to tick with it, each provided that the tasks in `with` are in the candidate too. */
  ticks: { line: Spot; with: string[] }[];
}

/** The checklist as it has been edited, with the entries of all that is finished. */
export interface Revision {
  text: string;
  ticks: Spot[];
  message: string;
}

/** The list that is marked as work lands, if there is one. */
interface Listing {
  checklist?: string;
  status?: StatusField;
  revision?: Revision;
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
  { checklist, status, revision }: Listing,
): Promise<Candidate> {
  const candidate: Candidate = { head: tip, tree: await treeOf(place, tip), merged: [], conflicts: [] };
  if (checklist && revision) await revise(place, candidate, checklist, revision, status);
  const done = new Set<string>();
  for (const { id, work, message, merges, ticks, riders = [] } of offers) {
    const merge = work ? await mergeTrees(place, candidate.head, work) : { tree: candidate.tree, conflicts: [] };
    if (merge.conflicts.length > 0) {
      candidate.conflicts.push({ id, files: merge.conflicts });
      continue;
    }
    for (const finished of [id, ...riders]) done.add(finished);
    const lines = ticks.filter((tick) => tick.with.every((other) => done.has(other))).map((tick) => tick.line);
    const tree =
      checklist && lines.length > 0 ? await tickInTree(place, merge.tree, checklist, lines, status) : merge.tree;
    const parents = merges ? [candidate.head, merges] : [candidate.head];
    const commit =
      tree === candidate.tree && !merges ? undefined : await commitTree(place, tree, parents, message, place.signs);
    candidate.merged.push({ id, commit });
    candidate.head = commit ?? candidate.head;
    candidate.tree = tree;
  }
  return candidate;
}

/** Puts a commit below the offers, whose ticks are spots in the new text. Mostly the tip has that text already. */
async function revise(
  place: Place,
  candidate: Candidate,
  file: string,
  revision: Revision,
  status?: StatusField,
): Promise<void> {
  const present = await blobAt(place, candidate.tree, file);
  const earlier = status && present && (await readBlob(place, present));
  const content = markerOf(status).mark(Buffer.from(revision.text), revision.ticks, earlier);
  const blob = await writeBlob(place, content, present?.mode, file);
  if (blob.id === present?.id) return;
  candidate.tree = await withBlobs(place, candidate.tree, [[file, blob]]);
  candidate.head = await commitTree(place, candidate.tree, [candidate.head], revision.message, place.signs);
}

async function tickInTree(
  place: Place,
  tree: string,
  file: string,
  spots: Spot[],
  status?: StatusField,
): Promise<string> {
  const blob = await blobAt(place, tree, file);
  if (!blob)
    throw new Error(
      `${file} is missing from the run's tip, so nothing can be marked as done in it. Run the plan again from the run's branch.`,
    );
  const content = markerOf(status).mark(await readBlob(place, blob), spots);
  return withBlobs(place, tree, [[file, await writeBlob(place, content, blob.mode)]]);
}
