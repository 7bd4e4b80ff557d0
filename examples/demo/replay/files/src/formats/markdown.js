import { numericColumns, pad } from '../columns.js';

const escaped = (cell) => cell.replaceAll('|', '\\|').replace(/\r?\n/g, '<br>');

export function markdown(rows) {
  const numeric = numericColumns(rows);
  const [header, ...body] = pad(rows.map((row) => row.map(escaped)));
  const rule = header.map((cell, column) => (numeric[column] ? '-:' : '-').padStart(cell.length, '-'));
  return [header, rule, ...body].map((row) => `| ${row.join(' | ')} |`).join('\n');
}
