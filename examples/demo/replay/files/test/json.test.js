import assert from 'node:assert/strict';
import { test } from 'node:test';
import { json } from '../src/formats/index.js';

test('gives numbers as numbers, and empty cells as null', () => {
  const rows = [
    ['name', 'count', 'note'],
    ['fig', '3', ''],
  ];
  assert.deepEqual(JSON.parse(json(rows)), [{ name: 'fig', count: 3, note: null }]);
});
