import { createReadStream, existsSync, realpathSync, statSync } from 'node:fs';
import { sep } from 'node:path';
import { buffer } from 'node:stream/consumers';
import type { Product } from '../../agents/products.ts';
import type { Node } from '../../core/state.ts';
import { subjectOf } from '../../plan/subject.ts';
import { RefusalError } from '../errors.ts';
import type { Run } from '../run/index.ts';
import { diffOf } from '../views/diff.ts';
import { logReader, promptOf } from '../views/logs.ts';
import { statusOf } from '../views/status.ts';
import { why } from '../views/why.ts';
import type { Chronicle } from './chronicle.ts';
import type { Dossier, LogLine } from './types.ts';
import { isOrphan, whyOrphan } from './whereabouts.ts';

const LONGEST_TEXT = 200_000;
const LONGEST_DIFF = 1_000_000;
const LONGEST_PREVIEW = 20_000;
const MOST_PREVIEWS = 50;
const MOST_PROMPTS = 20;
const MOST_LINES = 2000;

const cut = (text: string, longest = LONGEST_TEXT) =>
  text.length > longest ? `${text.slice(0, longest)}\n[The rest is left out.]` : text;

export async function dossierOf(chronicle: Chronicle, node: Node, whole = statusOf(chronicle.run)): Promise<Dossier> {
  const { run } = chronicle;
  const { id } = node.spec;
  const listed = subjectOf(node.spec).listedAs ?? id;
  const { text, files = [] } = run.world.load(node.output, node);
  return {
    id,
    status: [whole.tasks, whole.parts, whole.checks, whole.dropped]
      .flat()
      .find((task) => [id, listed].includes(task.id)),
    why: why(run, node),
    output: cut(text),
    attempts: (chronicle.catchUp().attempts.get(id) ?? []).map((attempt) => {
      const prompt = attempt.attempt > node.attempts - MOST_PROMPTS ? promptOf(run, node, attempt.attempt) : undefined;
      return { ...attempt, prompt: prompt && cut(prompt) };
    }),
    products: await Promise.all(
      files.map(async (product, index) => {
        const { name, kind, bytes } = product;
        return { name, kind, bytes, text: index < MOST_PREVIEWS ? await previewOf(fileOf(run, product)) : undefined };
      }),
    ),
  };
}

/** The file of the task's product at this place in its list. */
export function productOf(run: Run, node: Node, index: number): string | undefined {
  const product = run.world.load(node.output, node).files?.[index];
  return product && fileOf(run, product);
}

/** Only if it lies in the run's own folder, whatever has been put in its place since. */
function fileOf({ layout }: Run, { path }: Product): string | undefined {
  const real = existsSync(path) ? realpathSync(path) : '';
  return real.startsWith(realpathSync(layout.folder) + sep) && statSync(real).isFile() ? real : undefined;
}

async function previewOf(file: string | undefined): Promise<string | undefined> {
  const start = file === undefined ? undefined : await buffer(createReadStream(file, { end: LONGEST_PREVIEW }));
  return start && !start.includes(0) ? cut(start.toString(), LONGEST_PREVIEW) : undefined;
}

/** What these tasks change, or with none what the branch does. */
export async function changesOf(run: Run, nodes: Node[]): Promise<string> {
  const isInGit = run.record.landing !== undefined;
  if (isInGit && isOrphan(run.record)) throw new RefusalError(whyOrphan(run.record));
  const diffs: string[] = [];
  for (const node of nodes.length > 0 ? nodes : [undefined]) {
    // Without a branch, only a task in another repository has any.
    diffs.push(await diffOf(run, node, 'patch').catch((error) => (isInGit ? Promise.reject(error) : '')));
  }
  return cut(diffs.filter(Boolean).join('\n'), LONGEST_DIFF);
}

/** Each call gives the task's further lines, or of very many the last. */
export function linesReader(run: Run, node: Node): () => LogLine[] {
  const read = logReader(run, node);
  return () =>
    read()
      .flatMap((entry) => ('text' in entry ? entry : []))
      .slice(-MOST_LINES);
}
