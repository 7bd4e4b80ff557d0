// All that is known of languages and their test runners. The patterns for code see a line with its strings emptied.

export interface Language {
  extension: RegExp;
  /** The files in which its runners look for cases. */
  collected: RegExp;
  /** The line that begins a case. */
  testCase: RegExp;
  /** Where tests begin in a file that is otherwise source. */
  inline?: RegExp;
}

const TEST_FOLDER = /(^|\/)(__tests__|tests?|specs?|e2e|[^/]*\.\w*Tests?)\//;
export const TEST_NAME =
  /(^|[/._-])(test|spec)s?([._-][^/]*)?\.\w+$|(Tests?|Spec|IT)\.\w+$|\/Test[A-Z]\w*\.\w+$|\.bats$/;
/** Tests and their helpers. */
export const TEST_CODE = new RegExp(`${TEST_FOLDER.source}|${TEST_NAME.source}|conftest\\.py$`);

const LANGUAGES: Language[] = [
  {
    extension: /\.[cm]?[jt]sx?$/,
    collected: TEST_CODE,
    testCase: /(?<![\w.$])([xf]?it|x?test|specify|Deno\.test|t\.test)(\.\w+)*\s*[(`]/,
  },
  { extension: /\.py$/, collected: /(^|\/)(test[^/]*|[^/]*_test)\.py$/, testCase: /^(async )?def test/ },
  { extension: /\.go$/, collected: /_test\.go$/, testCase: /^func (\(.*\) )?(Test|Fuzz|Example)|\b[ts]\.Run\(/ },
  {
    extension: /\.rs$/,
    collected: /./,
    testCase: /^#\[(\w+::)*(test|rstest|test_case)\b/,
    inline: /^#!?\[(cfg\((all\()?test\b|(\w+::)*test\b)/,
  },
  {
    extension: /\.(java|kt)$/,
    collected: TEST_CODE,
    testCase: /^@(\w+\.)*(Parameterized|Repeated)?Test\b|^public void test/,
  },
  { extension: /\.cs$/, collected: TEST_CODE, testCase: /^\[(Fact|Theory|Test|TestCase|(Data)?TestMethod)\b/ },
  {
    extension: /\.rb$/,
    collected: /(_spec|_test|(^|\/)test_[^/]*)\.rb$/,
    testCase: /^([xf]?(it|specify|scenario)|test)\s*[("{]|^def test_/,
  },
  { extension: /\.(sh|bash|bats)$/, collected: TEST_CODE, testCase: /^@test |^(function )?test\w+\s*[({]/ },
  {
    extension: /\.(php|swift|scala|dart|exs|c|cc|cpp)$/,
    collected: TEST_CODE,
    testCase: /\bfunc(tion)? test|^(test|it|TEST\w*)\s*[("]/,
  },
];

export const languageOf = (path: string): Language | undefined =>
  LANGUAGES.find(({ extension }) => extension.test(path));

const anyOf = (...patterns: RegExp[]) => new RegExp(patterns.map(({ source }) => source).join('|'));

export const ASSERTION = anyOf(
  /(?<![a-z])(assert|refute)|Assert|\b(ASSERT|EXPECT)_|^#\[should_panic/,
  /(?<![\w.])(expect|verify)(\.\w+)?\s*[({]|\.[sS]hould|\.(must|wont)_|\bis_expected\b|\bpytest\.raises\b/,
  /\b(t\.(Error|Fatal|Fail)\w*|require\.[A-Z]\w*)\(|\bt\.(is|not|ok|true|false|equal|deepEqual|throws)\(/,
);

export const SHELL = /\.(sh|bash|bats)$|(^|\/)[^./]+$/;
export const SHELL_ASSERTION =
  /^(if )?(! )?(\[\[? |(test|diff|cmp|grep) )|\| *(grep|diff|cmp) |\|\| *(exit [1-9]|fail)/;

/** What an assertion compares with: a named expectation, or a row of a table. */
export const EXPECTED = /\b(want|expected)\w*\s*(:?=|:)(?!=)|^[{[(]\s*(["\d-]|\w+: )|^\[InlineData|^@(Csv|Value)Source/;

export const SKIP = anyOf(
  /\b(it|test|describe|suite|context|this|t|ctx)(\.\w+)*\.(skip|skipIf|only|todo|fixme|fails|failing)\b/,
  /^(x(it|test|describe|context|specify|scenario)|f(it|describe|context))\s*[(".]|[{,] *(skip|only|todo): *(true|")/,
  /\b(mark|pytest|unittest|self)\.(skip|xfail|importorskip|expectedFailure)|^@(skip|expectedFailure)|\bSkipTest\b/,
  /\.Skip(f|Now)?\(|^\/\/go:build .*ignore|^#\[(ignore|cfg_attr\(.*ignore)/,
  /^@(Disabled|Ignore)|\bassume(True|False)\(|[[,] *(Ignore|Explicit)\b|\bSkip *= *"|\bAssert\.(Ignore|Inconclusive)/,
  /^(skip|pending)( *$| *\(? *"| if )|\bmarkTestSkipped\b|@ts-nocheck/,
);

/** Recorded output that tests compare with. */
export const SNAPSHOT = /\.(snap|golden|approved\.\w+|expected)$/;

export const RUNNER_CONFIG = anyOf(
  /(^|\/)((jest|vitest|vite|playwright|cypress|ava|karma)\.conf(ig)?\.\w+|\.(mocha|nyc|c8)rc[.\w]*|package\.json)$/,
  /(^|\/)(tsconfig[.\w]*\.json|pytest\.ini|tox\.ini|setup\.cfg|pyproject\.toml|conftest\.py|\.coveragerc)$/,
  /(^|\/)(Cargo\.toml|nextest\.toml|pom\.xml|build\.gradle(\.kts)?|\.rspec|Rakefile)$|\.(csproj|runsettings)$/,
);

/** In a runner's configuration: what leaves tests out or lets a failure pass, and what takes tests in or sets a bar. */
export const LOOSENS = anyOf(
  /\b([eE]xclu[ds]|ignore|deselect|skip|norecursedirs|collect_ignore|grep\b|filter\b)|Ignore|passWithNoTests/,
  /\b(auto|doc)?tests? *= *false|\sRemove=|TestCaseFilter|addopts.* -[km] |--tag\b/,
);
export const TIGHTENS = anyOf(
  /\b(include|spec|strict|testMatch|testRegex|testpaths|python_files|pattern|test_files)"? *[:=>]/,
  /[tT]hreshold|fail.under/,
);

/** In a script: a line that lets a failure pass. */
export const ESCAPE = /\|\| *(true|:|exit 0|echo)|\bset \+e\b|^exit 0\b|^-[a-z@$]|\b(process|sys|os)\.[eE]xit\(0\)/;
