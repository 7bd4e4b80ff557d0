import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readPlan } from '../../src/formats/read.ts';
import { planJsonSchema } from '../../src/plan/schema.ts';
import { faultsOf, thrownBy } from './helpers.ts';

const filesIn = (folder, ending) =>
  readdirSync(folder)
    .filter((name) => name.endsWith(ending))
    .map((name) => join(folder, name));

const pages = ['README.md', ...filesIn('docs', '.md')].map((file) => [file, readFileSync(file, 'utf8')]);
const examples = pages.flatMap(([file, page]) =>
  [...page.matchAll(/^```yaml\n(.*?)^```/gms)]
    .map(([, text], index) => [index + 1, file, text])
    .filter(([, , text]) => /^tasks:/m.test(text)),
);

test.each(examples)('example %i of %s is a valid plan', async (_, __, text) => {
  // The files that a page names as sub-plans are the reader's own.
  expect((await faultsOf(text)).filter((fault) => !fault.includes('there is no plan file'))).toEqual([]);
});

test.each(filesIn('examples', '.yaml'))('%s is a valid plan', async (file) => {
  expect(await thrownBy(() => readPlan(file))).toEqual([]);
});

test('the docs name every field, at any depth', () => {
  const fieldsIn = (node) =>
    typeof node === 'object' ? [...Object.keys(node.properties ?? {}), ...Object.values(node).flatMap(fieldsIn)] : [];
  const code = pages.flatMap(([, page]) => page.replace(/^```.*?^```/gms, '').match(/`[^`]+`/g) ?? []);
  const named = new Set(code.join(' ').match(/[\w$]+/g));
  expect([...new Set(fieldsIn(planJsonSchema()))].filter((field) => !named.has(field))).toEqual([]);
});
