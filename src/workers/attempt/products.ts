import { cpSync, lstatSync, mkdirSync, readdirSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { measure, type Product, type Products } from '../../agents/products.ts';
import { isFolder, writeJson } from '../../system/files.ts';
import type { JobFiles } from '../folder.ts';
import type { Production } from '../job.ts';

const MOST_FILES = 10_000;
const MOST_FAULTS = 10;

/** Makes the attempt's folder, with a copy of what the latest earlier attempt left in its own. */
export function prepareProducts({ products }: JobFiles, { earlier }: Production): void {
  mkdirSync(products, { recursive: true });
  const latest = earlier.findLast(isFolder);
  if (latest === undefined) return;
  const canBeCopied = (path: string) => {
    const stats = lstatSync(path);
    return stats.isFile() || stats.isDirectory() || stats.isSymbolicLink();
  };
  cpSync(latest, products, { recursive: true, verbatimSymlinks: true, filter: canBeCopied });
}

/** Lists and hashes every file in the attempt's folder, and what the task had to leave there. */
export async function listProducts(
  { products: folder, manifest }: JobFiles,
  task: string,
  { required }: Production,
): Promise<Products> {
  const found = filesIn(folder);
  if (typeof found === 'string') return { fault: found };

  const names = new Set([...found, ...required.map((name) => relative(folder, resolve(folder, name)) || '.')]);
  const files: Product[] = [];
  const faults: string[] = [];
  for (const name of [...names].sort()) {
    const measured = await measure(folder, name);
    if (typeof measured === 'string') faults.push(`the product ${JSON.stringify(name)} ${measured}`);
    else files.push({ name, path: join(folder, name), relativePath: name, ...measured, task });
  }
  writeJson(manifest, { files });
  return { files, manifest, fault: faults.slice(0, MOST_FAULTS).join('; ') || undefined };
}

/** Links are not followed. Text says why they cannot be listed. */
function filesIn(folder: string): string[] | string {
  const files: string[] = [];
  const folders = isFolder(folder) ? [''] : [];
  for (const inner of folders) {
    try {
      for (const entry of readdirSync(join(folder, inner), { withFileTypes: true })) {
        (entry.isDirectory() ? folders : files).push(join(inner, entry.name));
      }
    } catch (error) {
      return `its products cannot be listed: ${(error as Error).message}`;
    }
    if (files.length > MOST_FILES)
      return `it left more than ${MOST_FILES.toLocaleString('en')} files as products; pack them into an archive`;
  }
  return files;
}
