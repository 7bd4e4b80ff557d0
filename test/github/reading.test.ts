import { describe, expect, test } from 'vitest';
import { dependenciesIn } from '../../src/formats/mandrel/dependencies.ts';
import { footprintOf } from '../../src/formats/mandrel/footprint.ts';
import { Markdown } from '../../src/formats/mandrel/markdown.ts';
import { checklistOf, parentsOf, parseIssueName, shortName } from '../../src/formats/mandrel/references.ts';
import { verifyOf } from '../../src/formats/mandrel/verify.ts';

const HOME = 'acme/shop';
const short = (names) => names.map((name) => shortName(name, HOME)).join(' ');
const changesOf = (text) => footprintOf(new Markdown(text, '#1'));
const SAVINGS = [
  ['as it is', (text) => text],
  ['with CRLF', (text) => text.replaceAll('\n', '\r\n')],
  ['with spaces at the ends of lines', (text) => text.replaceAll('\n', '  \n')],
  ['under a title', (text) => `\uFEFF# Title\n\n${text}\n\n`],
];

describe.each(SAVINGS)('a body %s', (_, saved) => {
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
    ['### Depends on\n\n#1\n#2\n\n### Notes\n#9', '#1 #2'],
    ['Blocked by\n- #1 schema\n  wrapped line\n- Export work (#2)', '#1 #2'],
    ['blocked by #1,\n#2 and\n#3', '#1 #2 #3'],
    ['blocked by #1 / #2 + #3', '#1 #2 #3'],
    ['Blocked by — #1: schema, #2: API', '#1 #2'],
    ['Depends on https://github.com/acme/shop/issues/1#issuecomment-5, #2', '#1 #2'],
    ['Depends on issue #1 and PR #2', '#1 #2'],
    ['Depends on the following:\n- #1', '#1'],
    [
      'Depends on [#1](https://github.com/acme/api/issues/1) and [the schema](https://github.com/acme/shop/pull/2)',
      'acme/api#1 #2',
    ],
  ])('%j needs %j', (text, expected) => expect(short(dependenciesIn(saved(text), HOME).names)).toBe(expected));

  test('another issue in such a sentence is a doubt', () => {
    const { names, doubts } = dependenciesIn(saved('blocked by #1, which blocks #8\nDepends on the work in #9'), HOME);
    expect([short(names), short(doubts)]).toEqual(['#1', '#8 #9']);
  });

  test('an epic lists the issues that its boxes begin with, or end with in brackets', () => {
    const text = `- [ ] #1
  * [X] #2 export
1. [ ] acme/api#3
- [ ] Credit notes (#4)
- [ ] [Export](https://github.com/acme/shop/issues/5)
- [ ] Ask about #9
- #8

<!--
- [ ] #123
-->`;
    const { names, doubts } = checklistOf(new Markdown(saved(text), '#100'), HOME);
    expect([short(names), short(doubts)]).toEqual(['#1 #2 acme/api#3 #4 #5', '#9']);
  });

  test('a story names its parent', () => {
    const text = 'parent: #1\n**Epic:** #20\ngrandparent: #9\nRelated epic: #9\n- Parent epic: #3';
    expect(short(parentsOf(saved(text), HOME))).toBe('#1 #20 #3');
  });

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
    expect(changesOf(saved(body))).toEqual({
      paths: ['src/__init__.py', 'old/*.{ts,js}', 'src/plain.ts', 'lib/**', 'test/export.test.ts'],
      remarks: [],
    });
  });
});

test('a faulty change is told with its line, and keeps what path it has', () => {
  const body = '## Changes\n- {"path":"a.ts","assumption":"edits"}\n- {"path":"src/b.ts",\n- tidy up';
  expect(changesOf(body)).toEqual({
    paths: ['a.ts', 'src/b.ts'],
    remarks: [
      { line: 2, message: '"assumption" must be one of creates, refactors-existing, exists, deletes' },
      { line: 3, message: 'this is not JSON with a "path"' },
    ],
  });
});

test.each([
  ['- src/a.ts:12', ['src/a.ts']],
  ['- src/a.ts:\n  - add the export', ['src/a.ts']],
  ['- [the export](src/a.ts),', ['src/a.ts']],
  ['- src/api\n- src/*.{ts,js}', ['src/api', 'src/*.{ts,js}']],
])('the plain change %j', (text, paths) => expect(changesOf(`## Changes\n${text}`)).toEqual({ paths, remarks: [] }));

test.each(['- N/A', 'Only src/a.ts'])('a section with just %j is remarked on', (text) =>
  expect(changesOf(`## Changes\n${text}`)).toEqual({
    paths: [],
    remarks: [{ line: 1, message: 'no bullet of this section names a path' }],
  }),
);

test('a rule right under the last change ends the section', () => {
  const body = '## Changes\n- {"path":"a.ts","assumption":"creates"}\n---\nparent: #100\n- src/other.ts';
  expect(changesOf(body).paths).toEqual(['a.ts']);
});

test.each([
  ['Acme/Shop#100', { repo: HOME, number: 100 }],
  ['https://github.com/acme/shop/issues/100', { repo: HOME, number: 100 }],
  ['https://github.com/acme/shop/issues/100#issue-2', { repo: HOME, number: 100 }],
  ['#100', undefined],
  ['acme/shop#0', undefined],
  ['acme/shop#100 now', undefined],
])('the name %s', (text, name) => expect(parseIssueName(text)).toEqual(name));

describe.each(SAVINGS.slice(0, 2))('what GitHub hides, saved %s', (_, saved) => {
  const read = (text) => new Markdown(saved(text), '#1');

  test.each([
    ['Do it<!-- and\nleak -->.', 'Do it\n.'],
    ['## Goal<!-- leak -->\n> - a<!-- leak --> b', '## Goal\n> - a b'],
    ['\\`a<!-- leak -->`', '\\`a`'],
    ['a\n\n<!-- leak', 'a'],
    ['`<!-- a -->` ``<!-- ` -->`` <!-- b', '`<!-- a -->` ``<!-- ` -->`` <!-- b'],
    ['```\n<!-- a -->\n```', '```\n<!-- a -->\n```'],
    ['1. [x] a\n> - [X] b\n-   [x] c', '1. [ ] a\n> - [ ] b\n-   [ ] c'],
  ])('%j reaches an agent as %j', (text, shown) => expect(read(text).visible).toBe(shown));

  test('is never run, and a section that gives no command is remarked on', () => {
    const bullets =
      '- npm test <!-- ; leak -->\n- ls [](a ";leak")\n- ls <a b=";leak">\n- [a]: ;leak\n- N/A\n- `wc <a`';
    const { commands, remarks } = verifyOf(read(`## Verify <!-- how -->\n<!-- one\neach -->\n${bullets}`));
    expect([commands, remarks.map(({ line }) => line)]).toEqual([
      ['npm test', 'wc <a'],
      [5, 6, 7, 8],
    ]);
    expect(verifyOf(read('## Verify\nnpm test'))).toMatchObject({ commands: [], remarks: [{ line: 1 }] });
  });

  test("a template's hints lose no path, story or dependency", () => {
    expect(footprintOf(read('## Changes <!-- files -->\n- src/a.ts <!-- as src/b.ts -->')).paths).toEqual(['src/a.ts']);
    expect(short(checklistOf(read('- [ ] <!-- a --> #1\n- [ ] Do (#2) <!-- b -->'), HOME).names)).toBe('#1 #2');
    const text = '## Blocked by\n<!-- list them -->\n- #1\n\nDepends on: <!-- which -->#2\n<!-- blocked by #3 -->';
    expect(short(dependenciesIn(saved(text), HOME).names)).toBe('#1 #2 #3');
  });
});
