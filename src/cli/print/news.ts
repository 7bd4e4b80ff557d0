import type { News } from '../../engine/views/news.ts';
import { formatDuration } from '../../system/duration.ts';
import { clip, type Paint, plain } from './terminal.ts';
import { cost, joined, mark } from './words.ts';

export function newsLine({ kind, task, text, result }: News, paint: Paint): string {
  const start = `${mark(paint, kind)} ${task === undefined ? '' : `${plain(task)} `}`;
  if (!result) return start + clip(text, kind === 'running' ? 100 : 500);
  const facts = joined(formatDuration(result.took), result.usage.knownUsd > 0 && cost(result.usage), result.landing);
  return `${start}${clip(text, 60)}  ${paint('dim', plain(facts))}`;
}
