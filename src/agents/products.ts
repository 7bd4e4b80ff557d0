import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { realpath, stat } from 'node:fs/promises';
import { basename, dirname, join, sep } from 'node:path';

/** A file or a folder that a task has left for later ones. */
export interface Product {
  name: string;
  /** Absolute. */
  path: string;
  /** Within the folder of the attempt's products. */
  relativePath: string;
  /** `file` or `directory`, unless a protocol tells more. */
  kind: string;
  bytes: number;
  /** Empty for a folder. */
  sha256: string;
  preview?: string;
  /** The id in the run of the task that made it, which tells apart those of a construct. */
  task?: string;
}

/** What an attempt has left. With a `fault`, its answer is invalid. */
export interface Products {
  files?: Product[];
  /** The file that lists them. */
  manifest?: string;
  fault?: string;
}

/** What a task is handed of the products of others. */
export interface Taken {
  files: (Origin & Product)[];
  omitted: (Origin & { reason: Omission; selector?: string })[];
  /** Present when this generation of the task exists because another sent it back. */
  sentBack?: { by: string; reason: string; files: Product[]; earlier: Product[] };
}

export interface Origin {
  /** The source's id, as the plan has it. */
  from: string;
  generation: number;
  /** For a source in a loop's body. */
  round?: number;
  previous?: true;
}

export type Omission =
  'edge inactive' | 'source skipped' | 'source cancelled' | 'source failed' | 'started early' | 'selector missed';

/** Measures what `relativePath` names, or says why it can be no product of `folder`. */
export async function measure(
  folder: string,
  relativePath: string,
): Promise<Pick<Product, 'kind' | 'bytes' | 'sha256'> | string> {
  try {
    // The folder's own name is not followed, since it could have been swapped for a link too.
    const root = join(await realpath(dirname(folder)), basename(folder));
    const real = await realpath(join(folder, relativePath));
    if (real !== root && !real.startsWith(root + sep)) return 'leads out of the folder of products';
    const stats = await stat(real);
    if (stats.isDirectory()) return { kind: 'directory', bytes: 0, sha256: '' };
    if (!stats.isFile()) return 'is neither a file nor a folder';
    const hash = createHash('sha256');
    for await (const chunk of createReadStream(real)) hash.update(chunk);
    return { kind: 'file', bytes: stats.size, sha256: hash.digest('hex') };
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    return code === 'ENOENT' || code === 'ENOTDIR' ? 'does not exist' : `cannot be read (${code})`;
  }
}
