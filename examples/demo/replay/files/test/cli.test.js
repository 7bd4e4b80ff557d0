import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { test } from 'node:test';

const tabulate = (args, input) => spawnSync(process.execPath, ['src/cli.js', ...args], { input, encoding: 'utf8' });

test('prints a file, or stdin, as a table', () => {
  assert.match(tabulate(['planets.csv']).stdout, /^Mars +6792 +24\.7 {2}Phobos, Deimos$/m);
  assert.equal(tabulate([], 'a,b\n1,2\n').stdout, 'a  b\n-  -\n1  2\n');
});

test('names the formats when given an unknown one', () => {
  const { status, stderr } = tabulate(['planets.csv', '--format', 'xml']);
  assert.equal(status, 1);
  assert.match(stderr, /^tabulate: unknown format xml.*table/);
});
