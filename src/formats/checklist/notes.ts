import type { Nodes } from 'mdast';
import { descendants, fenceOf, firstLine, lastLine } from './blocks.ts';
import { type Markdown, span } from './markdown.ts';

export interface Note {
  line: number;
  message: string;
}

const LOOKS_LIKE_A_BOX = /^[\s>]*(?:(?:[-+*•–]|\d+[.)])\s*\[ ?(?:[^\w\]]{0,2}|x ?)\]|\[[ x]\] )(?!\()/iu;

/** Fenced code and comments: samples, which say nothing about the tasks. */
export function sampleLines(source: Markdown): Set<number> {
  const isSample = (node: Nodes) => fence(node, source) || (node.type === 'html' && /^\s*<!--/.test(node.value));
  const samples = descendants(source.root).filter(isSample);
  return new Set(samples.flatMap((node) => span(firstLine(node), lastLine(node))));
}

export function unclosedFences(source: Markdown): Note[] {
  return descendants(source.root)
    .filter((node) => fence(node, source) === 'unclosed')
    .map((node) => ({
      line: firstLine(node),
      message: `This code fence is never closed, so no box is read from here to line ${lastLine(node)}. Close it.`,
    }));
}

/** Work must not go missing in silence because of a typing slip. `known` lines are boxes or samples. */
export function unreadBoxes(source: Markdown, known: Set<number>): Note[] {
  const lines = span(1, source.lines.length).filter(
    (line) => !known.has(line) && LOOKS_LIKE_A_BOX.test(source.line(line)),
  );
  const [line] = lines;
  if (!line) return [];
  const others = lines.length > 1 ? ` The same holds for ${lines.length - 1} more, up to line ${lines.at(-1)}.` : '';
  const remedy = 'Write "- [ ] text", indented as a list item.';
  return [{ line, message: `This looks like a box but is not one, so it does not run.${others} ${remedy}` }];
}

function fence(node: Nodes, source: Markdown): ReturnType<typeof fenceOf> {
  return node.type === 'code' ? fenceOf(source.of(node)) : undefined;
}
