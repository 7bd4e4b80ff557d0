const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?$/;

/** For each column, whether the cells under its header are numbers. Empty cells do not count. */
export function numericColumns([header, ...body]) {
  return header.map((_, column) => {
    const cells = body.map((row) => row[column]).filter(Boolean);
    return cells.length > 0 && cells.every((cell) => NUMBER.test(cell));
  });
}

/** Pads each cell to the width of its column, so that numbers line up on the right. */
export function pad(rows) {
  const numeric = numericColumns(rows);
  const widths = rows[0].map((_, column) => rows.reduce((most, row) => Math.max(most, row[column].length), 1));
  return rows.map((row) =>
    row.map((cell, column) => (numeric[column] ? cell.padStart(widths[column]) : cell.padEnd(widths[column]))),
  );
}
