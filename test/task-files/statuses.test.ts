import { expect, test } from 'vitest';
import { setDone } from '../../src/git/statuses.ts';

const FIELD = { name: 'status', open: 'open', done: 'closed', stamps: [] };
const done = (text, ...spots) => setDone(Buffer.from(text), spots, FIELD).toString();

test.each([
  [
    '\ufeff{"é":"\\u00e9 😀","status" : "open",\r\n"n":1.10}',
    '\ufeff{"é":"\\u00e9 😀","status" : "closed",\r\n"n":1.10}',
  ],
  [
    '{"status":"a","x":{"status":"a"},"status":null} // so',
    '{"status":"a","x":{"status":"a"},"status":"closed"} // so',
  ],
  ['{\r\n\t"id": 1\r\n}', '{\r\n\t"id": 1,\r\n\t"status": "closed"\r\n}'],
  ['{"id": 1, "a": [],}', '{"id": 1, "a": [], "status": "closed",}'],
])('only the status changes in %j', (before, after) => {
  expect(done(before, [0])).toBe(after);
});

test('a spot counts values, not lines', () => {
  const file = (status) => `{"status":"open"}\n\n{"t":[{"status":"open"},{"status":"${status}"}]}\n`;
  expect(done(file('open'), [1, 't', 1])).toBe(file('closed'));
});
