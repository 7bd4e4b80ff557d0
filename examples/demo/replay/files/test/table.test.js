import assert from 'node:assert/strict';
import { test } from 'node:test';
import { table } from '../src/formats/table.js';

test('rules off the header, and leaves no trailing space', () => {
  const rows = [
    ['count', 'name'],
    ['3', 'fig'],
  ];
  assert.equal(table(rows), 'count  name\n-----  ----\n    3  fig');
});
