import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { makeWorld } from '../support/world.ts';

const LIBRARY = new URL('../../dist/index.js', import.meta.url);
const SIZE = 20_000;

test.each([
  [
    'tasks',
    `Object.fromEntries(ids.map((id, at) => [id, { prompt: id, needs: ids.slice(Math.max(0, at - 16), at).slice(0, 2) }]))`,
  ],
  ['items', `{ all: { forEach: ids, do: { prompt: 'Do \${{ item }}' } } }`],
])('a run of 20,000 %s fits into a heap of 90 MB, and Node knows the flag that has it collect sooner', (_, tasks) => {
  const { repo, env } = makeWorld({}, { git: false });
  const program = `
    import { start } from '${LIBRARY}';
    const ids = Array.from({ length: ${SIZE} }, (_, at) => 't' + at);
    const run = await start({ tasks: ${tasks} }, { agent: () => 'Done', jobs: 16 });
    console.log((await run.wait()).status);`;
  const flags = ['--max-old-space-size=90', '--input-type=module', '--eval', program];
  const { stdout, stderr } = spawnSync(process.execPath, flags, { cwd: repo, env, encoding: 'utf8' });
  expect([stdout, stderr]).toEqual(['done\n', '']);
});
