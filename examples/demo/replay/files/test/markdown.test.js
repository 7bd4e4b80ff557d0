import assert from 'node:assert/strict';
import { test } from 'node:test';
import { markdown } from '../src/formats/index.js';

test('aligns numbers right, and escapes bars', () => {
  const rows = [
    ['name', 'count'],
    ['a|b', '3'],
  ];
  assert.equal(markdown(rows), '| name | count |\n| ---- | ----: |\n| a\\|b |     3 |');
});
