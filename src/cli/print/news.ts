import type { News } from '../../engine/views/news.ts';
import { formatDuration } from '../../system/duration.ts';
import { clip, indent, type Paint, plain } from './terminal.ts';
import { cost, joined, mark } from './words.ts';

export function newsLine({ kind, task, text, result }: News, paint: Paint): string {
  const start = `${mark(paint, kind)} ${task === undefined ? '' : `${plain(task)} `}`;
  if (kind === 'warning') return start + indent(plain(text), 2).trimStart();
  // The summary has the rest of a long reason.
  if (!result)
    return start + clip(kind === 'waiting' ? text : text.replace(/\n.*/s, ''), kind === 'running' ? 100 : 500);
  const facts = joined(formatDuration(result.took), result.usage.knownUsd > 0 && cost(result.usage), result.landing);
  return `${start}${text === task ? '' : clip(text, 60)}  ${paint('dim', plain(facts))}`;
}
