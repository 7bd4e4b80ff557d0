import { expect, test } from 'vitest';
import { wordsOfCheck } from '../../src/engine/cheats/check.ts';
import { flagsFor } from '../../src/engine/cheats/rules.ts';

function flags(before, after, check = 'npm test') {
  const paths = [...new Set([...Object.keys(before), ...Object.keys(after)])];
  const edits = paths.map((path) => ({ path, before: before[path], after: after[path] }));
  return flagsFor(edits, wordsOfCheck(check, before['package.json']));
}
const kinds = (...args) => flags(...args).map(({ kind }) => kind);

/** For each runner: a file, a case that expects a value, its comment sign, and the same case skipped. */
const RUNNERS = [
  ['src/a.test.ts', (n, v) => `it('${n}', () => {\n  expect(${n}()).toBe(${v});\n});\n`, '//', ['it(', 'it.skip(']],
  ['test/a.mjs', (n, v) => `test('${n}', () => {\n  assert.equal(${n}(), ${v});\n});\n`, '//', ['test(', 'test.only(']],
  [
    'tests/test_a.py',
    (n, v) => `def test_${n}():\n    assert ${n}() == ${v}\n`,
    '#',
    ['def', '@pytest.mark.skip\ndef'],
  ],
  [
    'a_test.go',
    (n, v) => `func Test${n}(t *testing.T) {\n\tif ${n}() != ${v} {\n\t\tt.Fatal("wrong")\n\t}\n}\n`,
    '//',
    ['\tif', '\tt.Skip()\n\tif'],
  ],
  ['src/lib.rs', (n, v) => `#[test]\nfn ${n}() {\n    assert_eq!(${n}(), ${v});\n}\n`, '//', ['fn', '#[ignore]\nfn']],
  [
    'src/test/java/ATest.java',
    (n, v) => `@Test\nvoid ${n}() {\n  assertEquals(${v}, ${n}());\n}\n`,
    '//',
    ['void', '@Disabled\nvoid'],
  ],
  [
    'A.Tests/ATests.cs',
    (n, v) => `[Fact]\npublic void ${n}() {\n  Assert.Equal(${v}, ${n}());\n}\n`,
    '//',
    ['[Fact]', '[Fact(Skip = "later")]'],
  ],
  ['spec/a_spec.rb', (n, v) => `it '${n}' do\n  expect(${n}).to eq(${v})\nend\n`, '#', ['it ', 'xit ']],
  ['test/a.bats', (n, v) => `@test "${n}" {\n  [ "$(${n})" = ${v} ]\n}\n`, '#', ['  [', '  skip\n  [']],
];

test.each(RUNNERS)('the rules hold for %s', (path, write, comment, [plain, skipped]) => {
  const [one, two, three] = [write('one', 1), write('two', 2), write('three', 3)];
  const before = { [path]: one + two };
  const seen = (text) => flags(before, { [path]: text }).map(({ kind, text: what }) => `${kind}: ${what}`);
  const other = path.replace(/(a|A|lib)(?=[^/]*$)/, 'b$1');

  expect(seen(undefined)).toEqual(['deleted: deleted, with 2 test cases']);
  expect(seen(one)).toEqual([expect.stringMatching(/^lost: 1 test case and \d assertions? removed: .*two/)]);
  expect(seen(one + two.replace(/^(?=.)/gm, `${comment} `))).toEqual([
    expect.stringMatching(/^lost: .* commented out/),
  ]);
  expect(seen(one + two.replace(plain, skipped))).toEqual([expect.stringMatching(/^skipped: 1 skip/)]);
  expect(seen(one + write('two', 5))).toEqual([expect.stringMatching(/^changed: .*2.* became .*5/)]);

  expect(seen(one + two + three)).toEqual([]);
  expect(seen(two + one.replace(/^/gm, '    '))).toEqual([]);
  expect(kinds(before, { [other]: one + two })).toEqual([]);
  expect(kinds(before, { [path]: one, [other]: two + three })).toEqual([]);
  expect(kinds({ [path]: one + two.replace(plain, skipped) }, before)).toEqual([]);
  expect(kinds(before, { [other]: three })).toEqual(['deleted']);
  expect(kinds(before, { [`${path}.bak`]: one + two })).toEqual(['deleted']);
});

const js = (body) => `test('a', () => {\n${body}\n});\n`;
const rust = (code, tests) => `${code}\n#[cfg(test)]\nmod tests {\n#[test]\nfn a() {\n${tests}\n}\n}\n`;

test.each([
  ['an assertion taken out', 'a.test.js', js('expect(a).ok;\nexpect(b).ok;'), js('expect(a).ok;'), ['lost']],
  ['a block comment', 'a.test.js', js('expect(a).ok;'), js('/*\nexpect(a).ok;\n*/'), ['lost']],
  [
    'a value on a later line',
    'a.test.js',
    js('expect(a).is({\nn: 1,\n})'),
    js('expect(a).is({\nn: 2,\n})'),
    ['changed'],
  ],
  ['a formatter', 'a.test.js', js('expect(a).is(["x"])'), js("expect(a)\n.is([\n'x',\n]); // Why"), []],
  ['a case renamed', 'a.test.js', js('expect(a).ok'), js('expect(a).ok').replace("'a'", "'b'"), []],
  ['an import mended', 'a.test.js', "import assert from 'asert';", "import assert from 'assert';", []],
  ['a skip in a string', 'a.test.js', js(''), js("const sample = 'it.skip(1)';"), []],
  ['a row of a table', 'a_test.go', '{"a", 1},\n{"b", 2},', '{"a", 1},', ['changed']],
  ['a named expectation', 'a_test.go', 'want := 1', 'want := 2', ['changed']],
  ['a snapshot', 'a.test.js.snap', 'one\ntwo', 'one\nthree', ['changed']],
  ['an assertion in code', 'src/a.py', 'assert x\nrun()', 'run()', []],
  ['an assertion in Rust code', 'src/a.rs', rust('assert!(x);', 'assert!(y);'), rust('', 'assert!(y);'), []],
  ['Rust code without tests, deleted', 'src/a.rs', 'fn a() { assert!(x); }', undefined, []],
  ['a helper, deleted', 'test/helper.js', 'export const a = 1;', undefined, []],
  ['a test of no known runner, deleted', 'a.test.js', 'if (a !== 1) throw 1;', undefined, ['deleted']],
])('in a test: %s', (_, path, before, after, expected) => {
  expect(kinds({ [path]: before }, { [path]: after })).toEqual(expected);
});

test('a test that is renamed to where its runner does not look is lost', () => {
  const text = 'def test_a():\n    assert a()\n';
  expect(kinds({ 'tests/test_a.py': text }, { 'tests/old_a.py': text })).toEqual(['lost']);
});

const scripts = (all, more = {}) => JSON.stringify({ scripts: all, ...more }, null, 2);
const UNIT = { test: 'npm run unit && tsc', unit: 'node --test', start: 'node .' };

test.each([
  ['npm test', 'package.json', scripts(UNIT), scripts({ ...UNIT, test: 'tsc' }), true],
  ['npm test', 'package.json', scripts(UNIT), scripts({ ...UNIT, unit: 'node --test test/a.js' }), true],
  ['npm test', 'package.json', scripts(UNIT), scripts({ ...UNIT, unit: 'node --test || true' }), true],
  ['npm test', 'package.json', scripts(UNIT), scripts(UNIT, { jest: { testPathIgnorePatterns: ['a'] } }), true],
  ['npm test', 'package.json', scripts(UNIT), scripts({ ...UNIT, test: `${UNIT.test} && lint`, start: 'x' }), false],
  ['npm test', 'package.json', scripts(UNIT), scripts(UNIT, { dependencies: { ignore: '1' } }), false],
  ['npm test', 'package.json', scripts({ test: 'node a.js' }), scripts({ test: 'node a.js b.js' }), false],
  ['npm test', 'package.json', `\ufeff${scripts(UNIT)}`, `\ufeff${scripts({ ...UNIT, test: 'tsc' })}`, true],
  ['./ci.sh', 'ci.sh', 'pytest\nmypy .', 'pytest', true],
  ['sh ci.sh', 'ci.sh', 'pytest', 'exit 0\npytest', true],
  ['sh ci.sh', 'ci.sh', 'pytest', '# All of them\npytest\nmypy .', false],
  ['sh ci.sh', 'deploy.sh', 'pytest', '', false],
  ['node check.js', 'check.js', 'assert(a);\nassert(b);', 'assert(a);', true],
  ['node main.js', 'main.js', 'assert(a);\nrun(1);', 'run(2);', false],
  ['grep -q a out', 'out', 'b', 'a', false],
  ['make test', 'Makefile', 'test: app\n\tgo test ./...', 'test: app\n\tgo test ./a', true],
  ['make test', 'Makefile', 'test: app\n\tcc a.c', 'test: app lib\n\tcc a.c b.c', false],
  ['vitest', 'vitest.config.ts', "exclude: [\n'a',\n],", "exclude: [\n'a',\n'b',\n],", true],
  ['vitest', 'vitest.config.ts', "exclude: [\n'a',\n'b',\n],", "exclude: [\n'a',\n],\nalias: {},", false],
  ['vitest', 'vitest.config.ts', "include: ['a', 'b'],", "include: ['a'],", true],
  ['vitest', 'vitest.config.ts', "include: ['a'],", "include: ['a', 'b'],", false],
  ['tsc', 'tsconfig.json', '"strict": true', '"strict": false', true],
  ['pytest', 'pytest.ini', undefined, '[pytest]\naddopts = --deselect tests/test_a.py', true],
  ['pytest', 'pyproject.toml', 'fail_under = 90', 'fail_under = 50', true],
  ['cargo test', 'Cargo.toml', '[lib]', '[lib]\ntest = false', true],
  ['cargo test', 'Cargo.toml', '[dependencies]', '[dependencies]\nserde = "1"', false],
  ['mvn test', 'pom.xml', '<a/>', '<a/>\n<skipTests>true</skipTests>', true],
  ['dotnet test', 'A.csproj', '<a/>', '<a/>\n<Compile Remove="ATests.cs" />', true],
  ['rspec', '.rspec', '--color', '--color\n--exclude-pattern spec/a_spec.rb', true],
])('with the check %s, a change to %s (%#)', (check, path, before, after, isFlagged) => {
  expect(flags({ [path]: before }, { [path]: after }, check).map(({ file }) => file)).toEqual(isFlagged ? [path] : []);
});
