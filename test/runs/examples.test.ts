import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { makeWorld } from '../support/world.ts';

async function runExample(name, agent, inputs, files = {}) {
  const world = makeWorld(files);
  const flags = Object.entries(inputs).flatMap((pair) => ['--input', pair.join('=')]);
  const plan = resolve('examples', `${name}.yaml`);
  const { json } = await world.slipway('run', plan, '--agent-command', agent, '--check', 'true', '--json', ...flags);
  expect(json.status).toBe('done');
  return { world, ...json };
}

test('review until clean', async () => {
  const agent = `case $SLIPWAY_TASK in
    build) if grep -q 'add tests'; then touch tests; else touch code; fi;;
    *) if test -e tests; then echo 'VERDICT: pass'; else echo 'VERDICT: block - add tests'; fi;; esac`;
  const { world, branch } = await runExample('review-until-clean', agent, { task: 'Build it' });
  expect(world.files(branch)).toEqual(['code', 'tests']);
});

test('migrate files', async () => {
  const agent = 'f=$(sed -n "s/^In \\(.*\\): Rename$/\\1/p"); mv "$f" "${f%.js}.ts"';
  const files = { 'src/a.js': 'a', 'src/[é].js': 'b', 'other.js': 'c' };
  const { world, branch } = await runExample('migrate-files', agent, { files: 'src/*.js', change: 'Rename' }, files);
  expect([world.show(branch, 'src/a.ts'), world.show(branch, 'src/[é].ts'), world.files(branch).length]).toEqual([
    'a',
    'b',
    3,
  ]);
});

test('a migration of no file fails', async () => {
  const flags = ['--input', 'files=scr/*.js', '--input', 'change=Rename', '--agent-command', 'true'];
  const { code, stdout } = await makeWorld().slipway('run', resolve('examples/migrate-files.yaml'), ...flags);
  expect([code, stdout]).toEqual([1, expect.stringContaining("'scr/*.js' did not match")]);
});

test('best of three', async () => {
  const agent = 'case $SLIPWAY_TASK in */judge) echo "WINNER: bold";; *) echo "$SLIPWAY_INSTRUCTIONS" > answer;; esac';
  const { world, branch } = await runExample('best-of-three', agent, { task: 'Solve it' });
  expect(world.show(branch, 'answer')).toMatch(/^Restructure/);
});

test('research', async () => {
  const agent = `case $SLIPWAY_TASK in split) echo '["a","b","c","d","e"]';; *) echo "<$SLIPWAY_TASK>"; tail -1;; esac`;
  const { output } = await runExample('research', agent, { question: 'Why?' });
  expect(output.match(/<research\/\d>/g)).toHaveLength(5);
});
