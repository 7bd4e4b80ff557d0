import { readFileSync } from 'node:fs';

const write = (path) => ({ write: { path, content: readFileSync(new URL(`files/${path}`, import.meta.url), 'utf8') } });
const run = (command) => ({ run: command });

// T007 and T008 start from the same commit and both add the registry's second line, so the later to land conflicts.
const register = (format) => ({
  append: { path: 'src/formats/index.js', line: `export { ${format} } from './${format}.js';` },
});

/** For each task, what the agent does and how it ends. */
export const recordings = {
  T001: {
    steps: [write('src/csv.js'), write('test/csv.test.js'), run('node --test test/csv.test.js')],
    answer: 'OUTCOME: changed - parseCsv(text) returns the rows, and throws on broken input',
  },
  T002: {
    steps: [write('src/columns.js'), write('test/columns.test.js'), run('node --test test/columns.test.js')],
    answer: 'OUTCOME: changed - numericColumns(rows) and pad(rows) take the header as the first row',
  },
  T003: {
    steps: [write('test/table.test.js')],
    answer: 'OUTCOME: changed - the test fails until the table format exists',
  },
  T004: {
    steps: [write('test/cli.test.js')],
    answer: 'OUTCOME: changed - the tests fail until the command exists',
  },
  T005: {
    steps: [write('src/formats/table.js'), register('table'), run('node --test test/table.test.js')],
    answer: 'OUTCOME: changed - the table format is registered, and its test passes',
  },
  T006: {
    steps: [write('src/cli.js'), run('node --test test/cli.test.js')],
    answer: 'OUTCOME: changed - the command offers every registered format, and its tests pass',
  },
  T007: {
    steps: [write('src/formats/markdown.js'), write('test/markdown.test.js'), register('markdown')],
    answer: 'OUTCOME: changed - the markdown format is registered',
  },
  T008: {
    steps: [write('src/formats/json.js'), write('test/json.test.js'), register('json')],
    answer: 'OUTCOME: changed - the json format is registered',
  },
  T009: {
    steps: [write('README.md')],
    answer: 'OUTCOME: changed - the README covers the command and its three formats',
  },
  T010: {
    steps: ['table', 'markdown', 'json'].map((format) => run(`node src/cli.js planets.csv --format ${format}`)),
    answer: 'OUTCOME: verified - each format prints the four planets, with "Phobos, Deimos" in one cell',
  },
};
