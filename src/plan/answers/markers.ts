/** The lines that an agent says for itself: not those that it quotes, in a fence or after `>`. */
export function ownLines(answer: string): string[] {
  let fence: string | undefined;
  return answer.split(/\r?\n/).map((line) => {
    const [, marks] = /^\s*(`{3,}|~{3,})/.exec(line) ?? [];
    const wasFenced = fence !== undefined;
    if (marks && !wasFenced) fence = marks;
    else if (marks && fence && line.trim().startsWith(fence)) fence = undefined;
    return marks || wasFenced || /^\s*>/.test(line) ? '' : line;
  });
}

/**
 * The last line of the form `LABEL: value`, and its number. Agents like to dress it in Markdown. One in a list is an echo
 * of the prompt, and does not count.
 */
export function lastMarker(answer: string, label: string): { value: string; line: number } | undefined {
  const pattern = new RegExp(`^[ \\t*_\`#]*${label}[ *_\`]*:[ *_\`]*(.*)$`, 'is');
  const lines = ownLines(answer);
  const line = lines.findLastIndex((text) => pattern.test(text));
  return line < 0 ? undefined : { value: pattern.exec(lines[line] ?? '')?.[1] ?? '', line };
}

/** The first word of a marker's value, without the dress around it, and what follows. */
export function firstWord(value: string): [word: string, rest: string] {
  const [, dressed = '', rest = ''] = /^[#"']*(\S*)\s*[-–—:]?\s*(.*)$/s.exec(value.trim()) ?? [];
  // The look-behind keeps a long run of marks from being tried at each of them.
  return [dressed.replace(/(?<!["'*_`:,.])["'*_`:,.]+$/, ''), rest];
}
