import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { settingsSchema } from '../../src/plan/schema/settings.ts';
import { taskSchemas } from '../../src/plan/schema.ts';
import { faultsOf } from './helpers.ts';

const page = readFileSync(new URL('../../docs/plans.md', import.meta.url), 'utf8');
const examples = [...page.matchAll(/```yaml\n(.*?)```/gs)]
  .map(([, text]) => text)
  .filter((text) => text.includes('tasks:'));

test.each(examples)('example %# of the reference is a valid plan', async (text) => {
  expect(await faultsOf(text)).toEqual([]);
});

test('the reference names every field', () => {
  const fields = [settingsSchema, ...Object.values(taskSchemas)].flatMap(({ shape }) => Object.keys(shape));
  expect(fields.filter((field) => !page.includes(`\`${field}\``) && !page.includes(`\`${field}:`))).toEqual([]);
});
