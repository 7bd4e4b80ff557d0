import { expect, test } from 'vitest';
import { commandsIn } from '../../src/agents/shell-commands.ts';

test.each([
  ['npm ci && npm test', ['npm ci', 'npm test']],
  ['a; b | c || d &\ne', ['a', 'b', 'c', 'd', 'e']],
  [`node -e "a; b(\\"c\\")" 'd && e' f\\;g`, [`node -e "a; b(\\"c\\")" 'd && e' f\\;g`]],
  ['CI=1 NAME="a b" npm test', ['CI=1 NAME="a b" npm test', 'npm test']],
  ['A=1; B=$(date)', []],
  ['make > log 2>&1 &>all <in -j2', ['make -j2']],
  ['(cd web && npm test)', ['cd web', 'npm test']],
  ['go test $(go list ./... | grep -v e2e) `a; b`', ['go test $(go list ./... | grep -v e2e) `a; b`']],
  ['if ! test -f x; then { make; }; fi', ['test -f x', 'make']],
  ['for f in a b; do node $f; done', ['node $f']],
  ["make a#b # don't; rm\nls", ['make a#b', 'ls']],
  ['npm \\\n  test', ['npm test']],
  ['cat <<END\nrm\nEND', []],
  ['case $1 in rm) ls;; esac', []],
  ['  ', []],
])('%j has the commands %j', (line, commands) => {
  expect(commandsIn(line)).toEqual(commands);
});
