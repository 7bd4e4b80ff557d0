const LONGEST_LINE = 160;
const LONGEST_BLOCK = 8000;

// Other people's words, as code. In that form they cannot mention anyone, close an issue or pass for a marker.

/** Some tools look for their markers anywhere in a comment, code included. */
export const unmarked = (text: string): string => text.replaceAll('<!--', '<! --');

/** On one line. */
export function quoted(text: string): string {
  const letters = [
    ...text
      .replace(/[\s\p{Cc}\p{Cf}]+/gu, ' ')
      .replaceAll('`', "'")
      .trim(),
  ];
  const more = letters.length > LONGEST_LINE || letters.length === 0 ? '…' : '';
  return `\`${unmarked(letters.slice(0, LONGEST_LINE).join(''))}${more}\``;
}

export function fenced(text: string): string {
  const kept = text.length > LONGEST_BLOCK ? `${text.slice(0, LONGEST_BLOCK)}…` : text;
  const plain = kept.replace(/[^\P{Cc}\n\t]|\p{Cf}/gu, '').replace(/`{3,}/g, "'''");
  return `\`\`\`text\n${unmarked(plain).trim()}\n\`\`\``;
}

export const paragraphs = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join('\n\n');

export const numbered = (numbers: (number | string)[], between = ', '): string =>
  numbers.map((number) => `#${number}`).join(between);

export const standing = (status: string): string => `${status === 'failed' ? 'has' : 'is'} ${status}`;
