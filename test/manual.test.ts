import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { toString as textOf } from 'mdast-util-to-string';
import { expect, test } from 'vitest';
import { reference } from '../scripts/reference.mjs';
import { handoffIn } from '../src/agents/handoff.ts';
import { program } from '../src/cli/program.ts';
import { readPlan, readSettings } from '../src/formats/read.ts';
import { planJsonSchema } from '../src/plan/schema.ts';
import { faultsOf, fileWith, read, thrownBy } from './plan/helpers.ts';
import { makeWorld } from './support/world.ts';

const filesIn = (folder, ending) =>
  readdirSync(folder)
    .filter((name) => name.endsWith(ending))
    .map((name) => join(folder, name));

const walk = (node) => [node, ...(node.children ?? []).flatMap(walk)];
const pages = new Map(
  ['README.md', 'test/README.md', ...filesIn('docs', '.md')].map((file) => [
    file,
    walk(fromMarkdown(readFileSync(file))),
  ]),
);
const every = (type) =>
  [...pages].flatMap(([file, nodes]) =>
    nodes
      .filter((node) => node.type === type)
      .map((node) => ({ ...node, file, place: `${file}:${node.position.start.line}` })),
  );

/** The commands and flags on a shell line that Slipway does not have. */
function unknownIn(line) {
  const bare = line.replace(/"[^"]*"|'[^']*'/g, 'TEXT').replace(/ (#|--) .*/, '');
  return [...bare.matchAll(/(?:^|&& |\$ )slipway ([a-z]+)([^|&]*)/g)].flatMap(([, name, rest]) => {
    const command = program.commands.find((one) => one.name() === name);
    if (!command) return name;
    const flags = ['--help', ...command.options.flatMap(({ long, short }) => [long, short])];
    return (rest.match(/(?<=[ [])--?[a-z][\w-]*/g) ?? []).filter((flag) => !flags.includes(flag));
  });
}

async function applies(command, text, plan) {
  const world = makeWorld({ 'plan.yaml': plan, example: text }, { git: false });
  await world.slipway('run', 'plan.yaml', '--agent-command', 'true');
  const { stderr, code } = await world.slipway(...command, 'example');
  expect([code, code && stderr]).toEqual([0, 0]);
}

/** The first that fits an example says how it is checked. */
const KINDS = [
  ['yaml', /^# slipway\.yaml/, (text) => readSettings(fileWith(text))],
  ['yaml', /\$schema=/, (text) => expect(existsSync(text.split('node_modules/slipway/')[1])).toBe(true)],
  [
    'yaml',
    /^# slipway replan/,
    (text) =>
      applies(
        ['replan'],
        text,
        'tasks: { go: { section: 1, ask: Go? }, "2.1": { section: 2, prompt: A }, "3.1": { section: 3, prompt: B } }',
      ),
  ],
  ['yaml', /^tasks:/m, async (text) => expect(await faultsOf(text)).toEqual([])],
  ['markdown', /\[ \]/, async (text) => expect((await read(text)).checklist).toBeDefined()],
  ['json', /^\{ "tasks"/, async (text) => expect((await read(text)).format).toBe('interlock')],
  [
    'json',
    /"commands"/,
    (text) => applies(['edit', '--file'], text, 'tasks: { api: { ask: Go? }, docs: { needs: api, prompt: Write } }'),
  ],
  [
    'json',
    /"taskId"/,
    (text) => expect(handoffIn(text, { ids: ['1.1'] }).packet.summary).toBe(JSON.parse(text).summary),
  ],
  // What Slipway prints. The tests of each command hold its fields.
  ['json', /"run":|"omitted":/, (text) => JSON.parse(text)],
  [
    'sh',
    /./,
    (text) => {
      execFileSync('sh', ['-n'], { input: text });
      expect(text.split('\n').flatMap(unknownIn)).toEqual([]);
    },
  ],
  [
    'ts',
    /from 'slipway'/,
    (text) => {
      const world = makeWorld({ 'example.mjs': text.replace("'slipway'", JSON.stringify(resolve('dist/index.js'))) });
      expect(world.sh('node example.mjs')).toMatch(/done \[ 'done' \]\n$/);
    },
  ],
];

test.each(every('code').filter(({ lang }) => lang))('the example at $place is valid', async ({ lang, value }) => {
  const kind = KINDS.find(([language, pattern]) => language === lang && pattern.test(value));
  expect(kind, 'It has to be of a kind that is checked').toBeDefined();
  await kind[2](value);
});

test.each(filesIn('examples', '.yaml'))('%s is a valid plan', async (file) => {
  expect(await thrownBy(() => readPlan(file))).toEqual([]);
});

test('the commands and flags in running text exist', () => {
  expect(unknownIn('slipway run a --chek "x --y" && slipway statos')).toEqual(['--chek', 'statos']);
  expect(every('inlineCode').flatMap(({ place, value }) => unknownIn(value).map((word) => `${place} ${word}`))).toEqual(
    [],
  );
});

test('the manual names every command and flag', () => {
  const named = new Set([...every('inlineCode'), ...every('code')].flatMap(({ value }) => value.match(/[\w-]+/g)));
  const offered = program
    .createHelp()
    .visibleCommands(program)
    .flatMap((command) => [command.name(), ...command.options.filter(({ hidden }) => !hidden).map(({ long }) => long)]);
  expect([...new Set(offered)].filter((word) => !named.has(word))).toEqual([]);
});

test('every link leads to a file, and to a heading in it', () => {
  const anchorOf = (heading) =>
    textOf(heading)
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-');
  const isBroken = ({ file, url }) => {
    const [path, anchor] = url.split('#');
    const target = path ? join(dirname(file), path) : file;
    return anchor
      ? !pages.get(target)?.some((node) => node.type === 'heading' && anchorOf(node) === anchor)
      : !existsSync(target);
  };
  const links = [...every('link'), ...every('image')].filter(({ url }) => !url.startsWith('https:'));
  expect(links.filter(isBroken).map(({ place, url }) => `${place} ${url}`)).toEqual([]);
});

test('the architecture names files that exist', () => {
  const named = every('inlineCode').filter(
    ({ file, value }) => file === 'docs/architecture.md' && /^[\w/.-]+(\.ts|\/)$/.test(value),
  );
  expect(named.map(({ value }) => value).filter((path) => !existsSync(path) && !existsSync(join('src', path)))).toEqual(
    [],
  );
});

test('the plan reference is that of the schema. `npm run reference` writes it', () => {
  expect(readFileSync('docs/reference.md', 'utf8')).toBe(reference(planJsonSchema()));
});
