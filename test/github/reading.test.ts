import { describe, expect, test } from 'vitest';
import { footprintOf } from '../../src/formats/mandrel/footprint.ts';
import {
  checklistOf,
  dependenciesIn,
  parentsOf,
  parseIssueName,
  shortName,
} from '../../src/formats/mandrel/references.ts';

const HOME = 'acme/shop';
const SAVINGS = [
  ['as it is', (text) => text],
  ['with CRLF', (text) => text.replaceAll('\n', '\r\n')],
  ['with spaces at the ends of lines', (text) => text.replaceAll('\n', '  \n')],
  ['under a title', (text) => `\uFEFF# Title\n\n${text}\n\n`],
];

describe.each(SAVINGS)('a body %s', (_, saved) => {
  const found = (read, text) =>
    read(saved(text), HOME)
      .map((name) => shortName(name, HOME))
      .join(' ');

  test.each([
    ['blocked by #1', '#1'],
    ['This DEPENDS ON: #1.\nBlocked by #2', '#1 #2'],
    ['blocked by #1, #2 and #3, and #4 & #5', '#1 #2 #3 #4 #5'],
    ['blocked by #1,\n#2', '#1 #2'],
    ['blocked by\n#1', '#1'],
    ['depends on #1 (the schema), #2 (the API)', '#1 #2'],
    ['**Blocked by:** #1, **#2**', '#1 #2'],
    ['_Depends on_: [#1](https://github.com/acme/shop/issues/1), #2', '#1 #2'],
    ['Depends on:\n- #1 the schema\n\n- [x] #2, #3\n- a decision\n- #4\n\nSee #9', '#1 #2 #3 #4'],
    ['## Blocked by\n\n* #1\n* #2\n\n## Notes\n* #9', '#1 #2'],
    ['**Blocked by**\n1. #1\n2. #2', '#1 #2'],
    ['blocked by Acme/Shop#1, acme/api#2, https://github.com/acme/web/pull/3', '#1 acme/api#2 acme/web#3'],
    ['blocked by #1. See #9', '#1'],
    ['blocked by #1\n#9 is related', '#1'],
    ['- blocked by #1\n- #9 is related', '#1'],
    ['unblocked by #9', ''],
    ['It depends on the weather, see #9', ''],
    ['depends on #3a3a3a', ''],
  ])('%j needs %j', (text, expected) => expect(found(dependenciesIn, text)).toBe(expected));

  test('an epic lists the issues that its boxes begin with', () => {
    const text = '- [ ] #1\n  * [X] #2 export\n1. [ ] acme/api#3\n- [ ] Ask about #9\n- #9';
    expect(found(checklistOf, text)).toBe('#1 #2 acme/api#3');
  });

  test('a story names its parent', () =>
    expect(found(parentsOf, 'parent: #1\n**Epic:** #20\ngrandparent: #9')).toBe('#1 #20'));

  test('the paths are those of the Changes section', () => {
    const body = `## Goal
Edit src/goal.ts
## CHANGES
- {"path":" src/__init__.py ","assumption":"creates"}
- \`{"assumption":"deletes", "path":"old/*.{ts,js}"}\`
- src/plain.ts: add the export
- lib/**
### Tests
* [ ] Cover it in \`test/export.test.ts\`
## References
- {"path":"src/invoice.ts","assumption":"exists"}`;
    expect(footprintOf(saved(body))).toEqual({
      paths: ['src/__init__.py', 'old/*.{ts,js}', 'src/plain.ts', 'lib/**', 'test/export.test.ts'],
      faults: [],
    });
  });
});

test('a faulty change is told with its line, and keeps what path it has', () => {
  const body = '## Changes\n- {"path":"a.ts","assumption":"edits"}\n- {"path":"src/b.ts",\n- tidy up';
  expect(footprintOf(body)).toEqual({
    paths: ['a.ts', 'src/b.ts'],
    faults: [
      { line: 2, message: '"assumption" must be one of creates, refactors-existing, exists, deletes' },
      { line: 3, message: 'this is not JSON with a "path"' },
      { line: 4, message: 'this change names no path' },
    ],
  });
});

test('a rule right under the last change ends the section', () => {
  const body = '## Changes\n- {"path":"a.ts","assumption":"creates"}\n---\nparent: #100\n- src/other.ts';
  expect(footprintOf(body).paths).toEqual(['a.ts']);
});

test.each([
  ['Acme/Shop#100', { repo: HOME, number: 100 }],
  ['https://github.com/acme/shop/issues/100', { repo: HOME, number: 100 }],
  ['#100', undefined],
  ['acme/shop#0', undefined],
  ['acme/shop#100 now', undefined],
])('the name %s', (text, name) => expect(parseIssueName(text)).toEqual(name));
