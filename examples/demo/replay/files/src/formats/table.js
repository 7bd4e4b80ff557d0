import { pad } from '../columns.js';

export function table(rows) {
  const [header, ...body] = pad(rows.map((row) => row.map((cell) => cell.replace(/\r?\n/g, ' '))));
  const rule = header.map((cell) => '-'.repeat(cell.length));
  return [header, rule, ...body].map((row) => row.join('  ').trimEnd()).join('\n');
}
