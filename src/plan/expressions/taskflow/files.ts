import { readFileSync, realpathSync, statSync } from 'node:fs';
import { extname, isAbsolute, relative, resolve, sep } from 'node:path';
import { jsonIn } from './json.ts';

const LARGEST_FILE = 10 * 2 ** 20;
const LONGEST_PREFIX = 200_000;

/** The files of a phase's `context`, as they stand before its task. */
export function contextFiles(root: string, entries: string[], limit: number): string {
  const paths = entries.flatMap((entry) => {
    // A path such as `pages/[1].md` is no list.
    const list = /^\s*\[|\n/.test(entry) && jsonIn(entry);
    return Array.isArray(list) ? list.filter((path) => typeof path === 'string') : entry;
  });
  const blocks = [...new Set(paths.map((path) => path.trim()))].flatMap((path) => {
    const text = path.startsWith('{') ? undefined : contentOf(resolve(root, path));
    if (text === undefined) return [];
    return `## File: ${path}\n\n\`\`\`${extname(path).slice(1) || 'txt'}\n${cut(text, limit)}\n\`\`\``;
  });
  return `${cut(blocks.join('\n\n'), LONGEST_PREFIX)}\n\n`;
}

function contentOf(file: string): string | undefined {
  try {
    const stats = statSync(file);
    return stats.isFile() && stats.size <= LARGEST_FILE ? readFileSync(file, 'utf8') : undefined;
  } catch {
    return undefined;
  }
}

function cut(text: string, limit: number): string {
  return text.length > limit ? `${text.slice(0, limit)}\n... [truncated ${text.length - limit} chars]` : text;
}

/** A folder that an argument chose. It has to lie inside `root`, wherever links lead. */
export function folderInside(root: string, path: string): string {
  if (process.env.TASKFLOW_CWD_BRIDGE_MODE !== 'resolve-only') {
    throw new Error('an argument may choose the folder only if TASKFLOW_CWD_BRIDGE_MODE=resolve-only is set');
  }
  const folder = resolve(root, path);
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) throw new Error(`there is no folder ${folder}`);
  const way = relative(realpathSync(root), realpathSync(folder));
  if (way.split(sep)[0] === '..' || isAbsolute(way)) throw new Error(`${path} leads out of ${root}`);
  return folder;
}
