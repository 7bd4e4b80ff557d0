import assert from 'node:assert/strict';
import { test } from 'node:test';
import { numericColumns, pad } from '../src/columns.js';

const rows = [
  ['code', 'price'],
  ['007', '-1.5'],
  ['8', ''],
];

test('tells numbers from codes', () => {
  assert.deepEqual(numericColumns(rows), [false, true]);
});

test('aligns text left and numbers right', () => {
  assert.deepEqual(pad(rows)[1], ['007 ', ' -1.5']);
});
