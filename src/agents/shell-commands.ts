const QUOTED = String.raw`'[^']*'|"(?:\\.|[^"\\])*"|\\.`;
const SUBSTITUTION = /\$\((?:[^()]|\([^()]*\))*\)|`[^`]*`/.source;
const WORD = String.raw`(?:${QUOTED}|${SUBSTITUTION}|[<>]&|&>|[^\s;&|()])+`;
const TOKEN = new RegExp(String.raw`#[^\n]*|${WORD}|[;&|()\n]`, 'gs');

const ENDS_COMMAND = /^([;&|()\n]$|#)/;
const KEYWORD = /^(if|then|elif|else|fi|while|until|do|done|[!{}])$/;
const ASSIGNMENT = /^[A-Za-z_]\w*=/;
const REDIRECTION = /^(\d*|&)[<>]/;

/**
 * The simple commands of a shell line, as written but for redirections. One with leading assignments is given
 * both with and without them: `CI=1 npm test > log && ls` has `CI=1 npm test`, `npm test` and `ls`.
 */
export function commandsIn(line: string): string[] {
  const tokens = line.replaceAll('\\\n', ' ').match(TOKEN) ?? [];
  // The text of a here-document and the patterns of a `case` would pass for commands.
  if (tokens.some((token) => /^(\d*<<|esac$)/.test(token))) return [];

  const commands: string[][] = [[]];
  for (const token of tokens) {
    if (ENDS_COMMAND.test(token)) commands.push([]);
    else commands.at(-1)?.push(token);
  }
  return commands.flatMap(spellings);
}

function spellings(tokens: string[]): string[] {
  const words = withoutRedirections(dropLeading(KEYWORD, tokens));
  const bare = dropLeading(ASSIGNMENT, words);
  if (bare.length === 0 || bare[0] === 'for') return [];
  return [...new Set([words.join(' '), bare.join(' ')])];
}

function dropLeading(pattern: RegExp, words: string[]): string[] {
  const first = words.findIndex((word) => !pattern.test(word));
  return first < 0 ? [] : words.slice(first);
}

function withoutRedirections(words: string[]): string[] {
  const isTarget = (index: number) => /^(\d*|&)[<>]+$/.test(words[index - 1] ?? '');
  return words.filter((word, index) => !REDIRECTION.test(word) && !isTarget(index));
}

/** As one word of a shell line. */
export const quoted = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;
