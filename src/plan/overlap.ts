import { posix } from 'node:path';
import picomatch from 'picomatch';

/** The folders and file that a pattern names before its first wildcard. */
export const stemOf = (pattern: string): string[] => segments(picomatch.scan(canonical(pattern)).base);

/** A backslash is Windows' separator, unless it makes a bracket literal. */
const canonical = (path: string): string => path.trim().replace(/\\(?![[\](){}])/g, '/');

const segments = (path: string) =>
  posix
    .normalize(path.toLowerCase())
    .split('/')
    .filter((part) => part !== '' && part !== '.');

/**
 * Whether two files, folders or globs can name the same file. When in doubt they do, which only costs parallelism.
 * Letter case is ignored, as some file systems ignore it.
 */
export function overlap(one: string, other: string): boolean {
  const [a, b] = [stemOf(one), stemOf(other)];
  if (a.some((part, depth) => depth < b.length && part !== b[depth])) return false;
  return one === other || !(excludes(canonical(one), canonical(other)) || excludes(canonical(other), canonical(one)));
}

export const anyOverlap = (some: string[], others: string[]): boolean =>
  some.some((one) => others.some((other) => overlap(one, other)));

/** A glob and a plain file that it does not match. A name with no extension may be a folder. */
function excludes(glob: string, file: string): boolean {
  if (!picomatch.scan(glob).isGlob || picomatch.scan(file).isGlob || posix.extname(file) === '' || file.endsWith('/'))
    return false;
  const path = segments(file);
  const matches = picomatch(segments(glob).join('/'), { dot: true });
  return path.length > stemOf(glob).length && !path.some((_, depth) => matches(path.slice(0, depth + 1).join('/')));
}
