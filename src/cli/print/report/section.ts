import type { Paint } from '../terminal.ts';

/** How much is listed: at a run's end, by `status`, or by `status --all`. */
export type Detail = 'summary' | 'tasks' | 'all';

export interface Look {
  paint: Paint;
  detail: Detail;
}

/** The most rows that `status` gives a section that may be cut. */
export const MOST_ROWS = 40;

/** Nothing if it has no rows. A summary has at most `most` of them, and without that none is ever left out. */
export function section({ paint, detail }: Look, title: string, rows: string[], most = Infinity): string | false {
  const shown = rows.slice(0, { summary: most, tasks: Math.max(most, MOST_ROWS), all: Infinity }[detail]);
  const rest = rows.length - shown.length;
  const command = rows.length > MOST_ROWS ? 'slipway status --all' : 'slipway status';
  const more = rest > 0 ? [`  and ${rest} more, which \`${command}\` lists`] : [];
  return rows.length > 0 && [paint('bold', title), ...shown, ...more].join('\n');
}
