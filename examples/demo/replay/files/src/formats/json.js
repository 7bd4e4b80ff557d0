import { numericColumns } from '../columns.js';

export function json(rows) {
  const [header, ...body] = rows;
  const numeric = numericColumns(rows);
  const typed = (cell, column) => (cell === '' ? null : numeric[column] ? Number(cell) : cell);
  const records = body.map((row) =>
    Object.fromEntries(row.map((cell, column) => [header[column], typed(cell, column)])),
  );
  return JSON.stringify(records, null, 2);
}
