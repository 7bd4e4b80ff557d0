import { lineage, type Node } from '../../core/state.ts';
import { subjectOf } from '../../plan/subject.ts';
import { memoOf } from './memo.ts';

const ADDITIONAL_INFO = /^## Additional info[ \t]*\r?$/im;

export const contextSection = (context: string): string =>
  `## Planner context\nThis is for your information, and adds nothing to what the task has to achieve.\n\n${context}`;

/** A task's text with its amendments, and the context that it has yet to hear. Those of its groups count too. */
export function steered(node: Node, text: string): string {
  const subjects = lineage(node)
    .reverse()
    .map(({ spec }) => subjectOf(spec));
  const { heardUntil = -1 } = memoOf(node);
  const amendments = subjects.flatMap(({ amendment }) => amendment ?? []);
  const contexts = subjects.flatMap(({ context, contextAt = 0 }) => (context && contextAt > heardUntil ? context : []));
  if (amendments.length + contexts.length === 0) return text;

  const place = ADDITIONAL_INFO.exec(text)?.index ?? text.length;
  const parts = [
    text.slice(0, place).trimEnd(),
    amendments.length > 0 &&
      `## Amendment\nWhere this differs from the rest of the task, this holds.\n\n${amendments.join('\n\n')}`,
    text.slice(place).trimEnd(),
    contexts.length > 0 && contextSection(contexts.join('\n\n')),
  ];
  return parts.filter(Boolean).join('\n\n');
}
