import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';

/** What each folder's code may load. Types may come from further, except into the core. */
const MAY_IMPORT = {
  core: [],
  system: [],
  agents: [],
  plan: ['core'],
  planner: ['core', 'plan'],
  formats: ['plan', 'planner'],
  store: ['core', 'system'],
  git: ['system'],
  workers: ['agents', 'git', 'system'],
  engine: ['core', 'plan', 'planner', 'formats', 'store', 'git', 'agents', 'workers', 'system'],
  mcp: ['engine', 'formats'],
  github: ['engine', 'core', 'plan', 'formats', 'git', 'system'],
  server: ['engine', 'formats', 'system'],
  web: [],
  cli: ['engine', 'github', 'mcp', 'server', 'formats', 'system'],
};

const sources = (folder) =>
  readdirSync(join('src', folder), { recursive: true })
    .filter((file) => /\.tsx?$/.test(file))
    .map((file) => ({ file: join(folder, file), text: readFileSync(join('src', folder, file), 'utf8') }));

test.each(Object.entries(MAY_IMPORT))('%s imports only %j', (folder, allowed) => {
  const strays = sources(folder).flatMap(({ file, text }) =>
    [...text.matchAll(/^(?:import|export) (?!type )[^;]*?from '(\.[^']+)'|import\('(\.[^']+)'\)/gm)]
      .map(([, eager, lazy]) => join(dirname(file), eager ?? lazy))
      .filter((target) => ![folder, ...allowed].includes(target.split('/')[0]))
      .map((target) => `${file} -> ${target}`),
  );
  expect(strays).toEqual([]);
});

test('the core has no I/O, clock or randomness', () => {
  const impure = sources('core').filter(({ text }) =>
    /from '(?!\.\/)|\b(Date|process|performance)\.|Math\.random/.test(text),
  );
  expect(impure.map(({ file }) => file)).toEqual([]);
});
