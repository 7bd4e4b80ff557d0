const FIELD = /(?:"((?:[^"]|"")*)"|(?!")([^,\r\n]*))(,|\r?\n|$)/y;

/** The rows as arrays of strings, the header first. */
export function parseCsv(text) {
  const rows = [];
  let row = [];
  FIELD.lastIndex = 0;
  while (FIELD.lastIndex < text.length || row.length > 0) {
    const field = FIELD.exec(text);
    if (!field) throw new Error(`row ${rows.length + 1} has an unclosed or misplaced quote`);
    const [, quoted, bare, end] = field;
    row.push(bare ?? quoted.replaceAll('""', '"'));
    if (end === ',') continue;
    if (row.length > 1 || bare !== '') rows.push(row);
    row = [];
  }

  if (rows.length === 0) throw new Error('the input is empty');
  const ragged = rows.findIndex(({ length }) => length !== rows[0].length);
  if (ragged >= 0) throw new Error(`row ${ragged + 1} does not have ${rows[0].length} fields`);
  return rows;
}
