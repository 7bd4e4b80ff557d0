import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';

/** What each part may load, and after the bar what it may take only types from. A part names only those above it. */
const MAY_IMPORT = {
  core: '',
  system: '',
  agents: '',
  plan: 'core | agents',
  planner: 'core plan',
  formats: 'plan planner system',
  store: 'core system',
  git: 'system | plan',
  workers: 'agents git system | plan',
  engine: 'core plan planner formats store git agents workers system',
  github: 'engine core plan formats git system',
  mcp: 'engine formats',
  server: 'engine formats system',
  web: '| engine',
  cli: 'engine github mcp server formats system | agents core plan planner store',
  'index.ts': 'engine formats plan | agents system',
};

const IMPORT = /^(?:import|export) (type )?[^;]*?from '([^']+)'|import\('([^']+)'\)/gm;
const partOf = (file) => file.split('/')[0];

const sources = readdirSync('src', { recursive: true })
  .filter((file) => /\.tsx?$/.test(file))
  .map((file) => ({ file, text: readFileSync(join('src', file), 'utf8') }));

const imports = sources.flatMap(({ file, text }) =>
  Array.from(text.matchAll(IMPORT), ([, type, eager, lazy]) => {
    const name = eager ?? lazy;
    const isOwn = name.startsWith('.');
    return { file, isOwn, target: isOwn ? join(dirname(file), name) : name, isType: !!type, isLazy: !!lazy };
  }),
);
const named = (some) => some.map(({ file, target }) => `${file} -> ${target}`);

test('every part has a rule, and the rules point one way', () => {
  const parts = Object.keys(MAY_IMPORT);
  expect(readdirSync('src').sort()).toEqual(parts.toSorted());
  const upward = parts.flatMap((part, place) =>
    (MAY_IMPORT[part].match(/\w+/g) ?? []).filter((other) => !parts.slice(0, place).includes(other)),
  );
  expect(upward).toEqual([]);
});

test.each(Object.entries(MAY_IMPORT))('%s imports only "%s"', (part, rule) => {
  const mayImport = ({ target, isType }) =>
    [part, ...(isType ? rule : rule.split('|')[0]).split(' ')].includes(partOf(target));
  expect(named(imports.filter((one) => one.isOwn && partOf(one.file) === part && !mayImport(one)))).toEqual([]);
});

/** All that loading `file` loads, which includes itself only on a cycle. */
function loadedBy(file, found = new Set()) {
  for (const { target } of eager.get(file) ?? []) if (!found.has(target)) loadedBy(target, found.add(target));
  return found;
}
const eager = new Map(
  sources.map(({ file }) => [file, imports.filter((one) => one.file === file && !one.isType && !one.isLazy)]),
);

test('no file loads itself by way of others', () => {
  expect([...eager.keys()].filter((file) => loadedBy(file).has(file))).toEqual([]);
});

test('no front end loads an optional package before it is asked for', () => {
  const fronts = [...eager.keys()].filter((file) => ['cli', 'mcp', 'server', 'index.ts'].includes(partOf(file)));
  const isOptional = (name) => /^@(temporalio|opentelemetry)\//.test(name);
  expect(fronts.filter((file) => [...loadedBy(file)].some(isOptional))).toEqual([]);
});

test('the core has no I/O, clock or randomness', () => {
  const isImpure = ({ text }) => /from '(?!\.)|\b(Date|process|performance)\.|Math\.random/.test(text);
  expect(sources.filter((one) => partOf(one.file) === 'core' && isImpure(one)).map(({ file }) => file)).toEqual([]);
});
