import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { readPlan } from '../../src/formats/read.ts';
import { thrownBy } from '../plan/helpers.ts';

const folder = fileURLToPath(new URL('../../../shared/formats/botmux/dags/', import.meta.url));
const verdicts = Object.entries(JSON.parse(readFileSync(`${folder}expected.json`, 'utf8')));

test.each(verdicts)("%s gets botmux's verdict", async (name, { valid }) => {
  // Each invalid file has one fault.
  expect(await thrownBy(() => readPlan(folder + name))).toHaveLength(valid ? 0 : 1);
});
