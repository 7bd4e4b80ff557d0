export interface Block {
  language: string;
  text: string;
  /** Of its first line of text. */
  line: number;
}

/** The fenced blocks of some Markdown. A fence that is indented further than the opening one is part of the block. */
export function fencedBlocks(markdown: string): Block[] {
  const blocks: Block[] = [];
  const lines = markdown.split(/\r\n?|\n/);
  let open: { fence: string; indent: string; language: string; line: number } | undefined;
  for (const [index, line] of lines.entries()) {
    const [, indent = '', fence = '', language = ''] = /^( {0,3})(`{3,}|~{3,})\s*(\S*)/.exec(line) ?? [];
    // Code within a line of prose may start with three backticks too.
    if (line.includes('`', indent.length + fence.length)) continue;
    if (!open) open = fence ? { fence, indent, language: language.toLowerCase(), line: index + 2 } : undefined;
    else if (fence.startsWith(open.fence) && !language && indent.length <= open.indent.length) {
      blocks.push({ language: open.language, line: open.line, text: lines.slice(open.line - 1, index).join('\n') });
      open = undefined;
    }
  }
  return blocks;
}

export const jsonBlocks = (markdown: string): Block[] =>
  fencedBlocks(markdown).filter(({ language }) => language === 'json' || language === 'jsonc');
