import { fileError } from '../../plan/problem.ts';
import { isFreshStart } from './blocks.ts';

const LIMITS = {
  characters: 2_000_000,
  lines: 50_000,
  'boxes and headings': 10_000,
  'stated dependencies': 100_000,
};
const MAX_STRETCH = 3000;
const MAX_COLUMN = 100;
const MAX_MARKERS = 3;

const MARKERS = /^(?:[ \t]*(?:>|(?:[-+*]|\d{1,9}[.)])(?=[ \t])))+/;
const RULE = /^[>\s]{0,100}([-*])(?:\s*\1){2,100}\s*$/;
const BOX_OR_HEADING = /^\s*(?:#+ |\S+\s+\[.\])/;

export function checkLimit(count: number, unit: keyof typeof LIMITS, file: string): void {
  const limit = LIMITS[unit];
  if (count <= limit) return;
  throw fileError(file, `this list has more than ${limit.toLocaleString('en')} ${unit}; split it into several files`);
}

/** Refuses, before it is parsed, a file that would take the parser minutes or overflow its stack. */
export function checkShape(lines: string[], file: string): void {
  checkLimit(lines.length, 'lines', file);
  checkLimit(lines.filter((line) => BOX_OR_HEADING.test(line.slice(0, 200))).length, 'boxes and headings', file);
  let stretchStart = 0;
  for (const [index, line] of lines.entries()) {
    const [markers = ''] = RULE.test(line) ? [] : (MARKERS.exec(line.slice(0, 10_000)) ?? []);
    if (markers.length > MAX_COLUMN || (markers.match(/>|[^\s>]+/g)?.length ?? 0) > MAX_MARKERS) {
      const limit = `${MAX_COLUMN} columns, or ${MAX_MARKERS} markers on a line`;
      throw fileError(file, `this item is nested deeper than ${limit}; flatten the list`, index + 1);
    }
    if (isFreshStart(line)) stretchStart = index;
    if (index - stretchStart > MAX_STRETCH) {
      const lines = `${MAX_STRETCH.toLocaleString('en')} lines`;
      throw fileError(
        file,
        `more than ${lines} follow without a heading or an unindented box; add headings`,
        stretchStart + 1,
      );
    }
  }
}
