import { existsSync, mkdirSync } from 'node:fs';
import type { Ending } from '../../core/events.ts';
import { known, lineage, type Node, type Work } from '../../core/state.ts';
import { commitWithPatch, patchOf } from '../../git/objects.ts';
import { setRef } from '../../git/refs.ts';
import type { Delivery } from '../../plan/running/delivery.ts';
import { type Action, subjectOf } from '../../plan/subject.ts';
import { CacheStore } from '../../store/cache.ts';
import { digest } from '../../system/digest.ts';
import { formatDuration } from '../../system/duration.ts';
import { readJson, writeJson } from '../../system/files.ts';
import { jobFiles } from '../../workers/folder.ts';
import type { Saved } from '../../workers/job.ts';
import { memoOf } from '../attempt/memo.ts';
import type { Run } from '../run/index.ts';
import { usesNotes } from '../toolbox/notes.ts';
import { contentOf } from './fingerprints.ts';
import { type Ingredients, ingredientsOf, slotOf } from './key.ts';

interface Entry {
  run: { id: string; createdAt: number };
  ingredients: Ingredients;
  /** The answer as it was given. A hit is judged anew. */
  delivery: Delivery;
}

/** Kept in the attempt's folder. The ingredients are those from before it, which it may itself change. */
interface Lookup {
  ingredients?: Ingredients;
  /** What came of it, for `why`. */
  account?: string;
}

const lookupFile = ({ layout }: Run, node: Node, attempt = node.attempts) =>
  jobFiles(layout.attempt(node, attempt)).lookup;

/** An outcome that depends on a person, on other tasks' answers or on being sent back is not a matter of the key alone. */
const isCacheable = (node: Node): boolean =>
  subjectOf(node.spec).action?.cache !== undefined &&
  !subjectOf(node.spec).judges &&
  node.children.length === 0 &&
  !node.answers.some(({ about }) => about === 'work') &&
  lineage(node).every(({ generation }) => generation === 1);

/** The ending of an attempt that need not run. `judge` says what the cached answer means today. */
export async function recall(
  run: Run,
  node: Work,
  action: Action,
  judge: (delivery: Delivery, changed: boolean) => Promise<Ending>,
): Promise<Ending | undefined> {
  if (!isCacheable(node)) return undefined;
  const lookup: Lookup = {};
  try {
    lookup.ingredients = await ingredientsOf(run, node, action);
    if (node.attempts > 1) return undefined;
    const { entry, work } = await find(run, node, action, lookup.ingredients);
    const ending = await judge(entry.delivery, work !== undefined);
    if (ending.type !== 'succeeded') throw new Error('the cached answer no longer passes');
    lookup.account = `came from the cache, where run ${entry.run.id} left it`;
    return { ...ending, work, memo: { cached: entry.run.createdAt } };
  } catch (miss) {
    lookup.account = `was not taken from the cache: ${(miss as Error).message}`;
    return undefined;
  } finally {
    mkdirSync(run.layout.attempt(node, node.attempts), { recursive: true });
    writeJson(lookupFile(run, node), lookup);
  }
}

/** Throws the reason for a miss. */
async function find(run: Run, node: Work, { cache }: Action, ingredients: Ingredients) {
  if (run.record.ignoresCache) throw new Error('the run was started with --no-cache');
  const found = withStore(run, (store) => store.closest(slotOf(run, node), keyOf(run, node, ingredients)));
  if (!found || found.entry.run.createdAt === run.record.createdAt) throw new Error('no earlier run has left it there');
  const { entry, at, patch } = found;
  const names = Object.keys({ ...ingredients, ...entry.ingredients });
  const changed = names.filter((name) => ingredients[name] !== entry.ingredients[name]);
  if (changed.length > 0) throw new Error(`${changed.join(' and ')} changed since run ${entry.run.id}`);
  const age = Date.now() - at;
  if (age > (cache?.ttl ?? Infinity)) throw new Error(`its entry is ${formatDuration(age)} old, past its \`ttl\``);
  for (const { name, path, sha256 } of entry.delivery.files ?? []) {
    const isIntact = sha256 ? (await contentOf(path)) === sha256 : existsSync(path);
    if (!isIntact) throw new Error(`its product ${name} is gone or has changed`);
  }
  if (!patch || !node.spec.landing) return { entry };

  const { repository } = run.landing;
  const { head } = known(run.state.tips, node.spec.tip);
  const work = await commitWithPatch(repository, head, Buffer.from(patch), `Work of ${node.spec.id}`).catch(() => {
    throw new Error('its change no longer applies');
  });
  await setRef(repository, run.layout.workRef(node), work);
  return { entry, work };
}

/** Keeps a good answer for later runs. The run does not depend on that, so a cache that cannot be written is let be. */
export async function remember(run: Run, node: Work, delivery: Delivery, saved: Saved | undefined): Promise<void> {
  const ingredients = isCacheable(node) ? readJson<Lookup>(lookupFile(run, node))?.ingredients : undefined;
  const wasTold = () => existsSync(jobFiles(run.layout.attempt(node, node.attempts)).heard);
  if (!ingredients || wasTold() || usesNotes(run, node)) return;
  try {
    const work = node.spec.landing && saved?.changed ? saved.work : undefined;
    const patch = work === undefined ? undefined : await patchOf(run.landing.repository, work);
    const { id, createdAt } = run.record;
    const cached = { at: Date.now(), entry: { run: { id, createdAt }, ingredients, delivery }, patch };
    withStore(run, (store) => store.put(slotOf(run, node), keyOf(run, node, ingredients), cached));
  } catch (error) {
    writeJson(lookupFile(run, node), { account: `could not be cached: ${(error as Error).message}` } satisfies Lookup);
  }
}

/** Why a task did or did not come from the cache. Undefined for one that has no use for it. */
export const cacheAccount = (run: Run, node: Node): string | undefined =>
  node.generation === 1 ? readJson<Lookup>(lookupFile(run, node, 1))?.account : undefined;

/** Whether a hit has given `run` files that lie in the folder of `maker`. */
export const hasProductsOf = (run: Run, maker: Run): boolean =>
  [...run.state.nodes.values()].some(
    (node) => memoOf(node).cached === maker.record.createdAt && run.world.load(node.output, node).files?.length,
  );

const keyOf = (run: Run, node: Node, ingredients: Ingredients) => digest([slotOf(run, node), ingredients]);

function withStore<T>({ layout }: Run, use: (store: CacheStore<Entry>) => T): T {
  const store = new CacheStore<Entry>(layout.cache);
  try {
    return use(store);
  } finally {
    store.close();
  }
}
