import assert from 'node:assert/strict';
import { test } from 'node:test';
import { parseCsv } from '../src/csv.js';

test('reads quoted fields, CRLF and blank lines', () => {
  const [header, row] = parseCsv('a,b,c\r\n\r\n"1,\n2","say ""hi""",');
  assert.deepEqual(header, ['a', 'b', 'c']);
  assert.deepEqual(row, ['1,\n2', 'say "hi"', '']);
});

test('refuses broken input', () => {
  assert.throws(() => parseCsv('a\n"open'), /row 2 has an unclosed/);
  assert.throws(() => parseCsv('a,b\n1'), /row 2 does not have 2 fields/);
  assert.throws(() => parseCsv(''), /empty/);
});
