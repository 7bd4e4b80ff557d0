import { posix } from 'node:path';

/** Without a folder, only these tell a file from `job.status`. */
const EXTENSIONS = new Set(
  `astro bash c cc cfg cjs conf cpp cs csproj css csv dart ex exs go gradle graphql h hpp html ini java js json jsx kt
   kts lock lua md mdx mjs mod php prisma proto ps1 py rb rs rst scala scss sh sln sol sql svelte svg swift tf toml ts
   tsx txt vue xaml xml yaml yml zig`.split(/\s+/),
);
const WELL_KNOWN = /^(?:Makefile|Dockerfile|Gemfile|LICENSE|\.(?:\w+(?:ignore|rc|config)|env)(?:\.\w+)*)$/;
const NOT_IN_THE_REPOSITORY = /^[/~@-]|^\.\.\/|^[^/]+\.(?:com|org|net|io|dev)\/|\.{3}|[:<>{}$=]/;

/** Brackets belong to a path only as a whole segment, as in `app/(shop)/[id]/page.tsx`. */
const WORD = /(?:(?<=\/)(?:\[[\w.-]+\]|\([\w-]+\))|[\w\p{Script=Latin}./\\*@~:<>{}$=+-])+/gu;
const WHOLE_PATH = /^[\p{L}\p{N}_./-]+$/u;

/** The files, folders and globs that a text names, in order. */
export function pathsIn(markdown: string): string[] {
  // The slash in "either/`or`" does not end a folder's name.
  const paths = markdown
    .replace(/\/(?=`\w)/g, ' ')
    .split('`')
    .flatMap((part, index) => {
      const isCode = index % 2 === 1;
      const words = isCode && WHOLE_PATH.test(part) ? [part] : (part.match(WORD) ?? []);
      return words.filter((word) => word.length < 300).flatMap((word) => asPath(word, isCode) ?? []);
    });
  return [...new Set(paths)];
}

function asPath(word: string, isCode: boolean): string | undefined {
  const bare = isCode ? word : word.replace(/^(\*{1,2}|_(?=.*_[.:]*$))(?=\w)|(?<=\.\w+|\\_)[*_]+[.:]*$/g, '');
  const text = bare
    .replace(/\\_/g, '_')
    .replace(/\\/g, '/')
    .replace(/(?<=\.\w+):.*|(?<!\.)[.:]$/, '');
  if (NOT_IN_THE_REPOSITORY.test(text)) return undefined;
  const path = posix.normalize(text).replace(/\/$/, '');
  if (!/\p{L}/u.test(path) || path.startsWith('../')) return undefined;

  const extension = posix.extname(path).slice(1);
  if (WELL_KNOWN.test(posix.basename(path))) return path;
  // A slash alone proves nothing: "and/or", "tools/list".
  if (text.includes('/')) return /\/\**$/.test(text) || /^[a-z][a-z\d]*$/.test(extension) ? path : undefined;
  const isProductName = !isCode && /^[A-Z][a-z]+\.js$/.test(path);
  return EXTENSIONS.has(extension) && !isProductName && !path.startsWith('*') ? path : undefined;
}
