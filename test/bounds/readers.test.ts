import { join } from 'node:path';
import fc from 'fast-check';
import { beforeEach, describe, expect, test, vi } from 'vitest';
import { readGenerated } from '../../src/formats/generated/index.ts';
import { planFromText, readPlan, readSettings, readValue } from '../../src/formats/read.ts';
import { PlanError } from '../../src/plan/problem.ts';
import { fileWith, scratchFolder } from '../plan/helpers.ts';
import { ENVELOPE, meaning, SAMPLES, SETTINGS } from './samples.ts';

const numRuns = Number(process.env.PROPERTY_RUNS ?? 100);
const holds = (inputs, check, runs = numRuns) => fc.assert(fc.asyncProperty(inputs, check), { seed: 1, numRuns: runs });

let folder: string;
beforeEach(() => {
  folder = scratchFolder();
  vi.stubEnv('TASKFLOW_AGENT_DIR', folder);
  return () => vi.unstubAllEnvs();
});

const fromText = (text) => planFromText(text, join(folder, 'plan'), folder);
const generated = (format) => (text) =>
  readGenerated(text, { format, maxTasks: 50, depth: 1, agents: ['analyst'], pools: [], cwd: folder });

const READERS = [
  ...Object.entries(SAMPLES).map(([name, text]) => [
    name,
    text,
    fromText,
    (saved) => readPlan(fileWith(saved), folder),
  ]),
  ['slipway.yaml', SETTINGS, (text) => readSettings(fileWith(text))],
  ['an envelope', ENVELOPE, (text) => readValue(fileWith(text))],
  ['a generated plan', SAMPLES.native.replace('run:', 'prompt:'), generated('native')],
  ['a generated flow', SAMPLES.taskflow, generated('taskflow')],
];

const WORDS = [
  '',
  ' ',
  'build',
  'a b',
  '__proto__',
  'constructor',
  'toString',
  '${{',
  '${{ tasks }}',
  '{steps.a}',
  '..',
];
const SIGNS = [
  ...'\n\r\t :-,[]{}"\'#&*!|>\\`\u00a0\u2028',
  '```',
  '---',
  '- [ ] ',
  '<!--',
  '<<: ',
  '&a ',
  '*a',
  '1e999',
];

/** A few cuts, insertions and repeats. */
const mangled = (text) =>
  fc
    .array(fc.tuple(fc.nat(text.length), fc.nat(12), fc.option(fc.constantFrom(...SIGNS, ...WORDS), { freq: 5 })), {
      minLength: 1,
      maxLength: 3,
    })
    .map((edits) =>
      edits.reduce(
        (so, [at, cut, put]) =>
          so.slice(0, at) + (put ?? so.slice(at, at + 9 * cut)) + so.slice(at + (put === null ? 0 : cut)),
        text,
      ),
    );

/** Sound syntax with one value replaced, which reaches the checks behind the parser. */
function mistyped(text) {
  const values = [...text.matchAll(/(?<=: )(?:"[^"\n]*"|\[.*\]|[\w ]+)|(?<=":)(?:"[^"]*"|\d+)|(?<=\] )T\d+/g)];
  const word = fc.constantFrom(...WORDS);
  const other = fc.oneof(
    word,
    fc.constantFrom(null, true, 0, -1, 1.5, 1e30),
    fc.array(word, { maxLength: 2 }),
    fc.dictionary(word, word, { maxKeys: 2 }),
    fc.jsonValue({ maxDepth: 2 }),
  );
  return fc
    .tuple(fc.constantFrom(...values), other)
    .map(([{ 0: old, index }, value]) => text.slice(0, index) + JSON.stringify(value) + text.slice(index + old.length));
}

const saved = (text) =>
  fc
    .record({
      mark: fc.constantFrom('', '\ufeff'),
      end: fc.constantFrom('\n', '\r\n', '\r'),
      above: fc.constantFrom('', '\n', '\n\n'),
      below: fc.constantFrom('', '\n', '\n\n\n', '\n  \n'),
      // In a block of YAML, they would be part of the text.
      gap: fc.constantFrom('\n', ...(text.includes(': |') ? [] : ['\n\n', ' \n'])),
    })
    .map(({ mark, end, above, below, gap }) =>
      (mark + above + text.trimEnd().replaceAll('\n', gap) + below).replaceAll('\n', end),
    );

/** A prompt quotes a list's lines as they are spaced. */
const unspaced = (plan) => JSON.stringify(meaning(plan)).replace(/(\\n)+/g, '\\n');

describe.each(READERS)('%s', (name, sample, read, readFile = read) => {
  async function readsOrRefuses(text) {
    try {
      await read(text);
    } catch (error) {
      if (!(error instanceof PlanError)) throw error;
      expect(error.problems).not.toEqual([]);
      for (const { file, line, message } of error.problems) {
        expect([file, message]).toEqual([expect.stringMatching(/\S/), expect.stringMatching(/\S/)]);
        expect(line).toBeGreaterThanOrEqual(1);
        expect(line).toBeLessThanOrEqual(text.split(/\r\n?|\n/).length);
      }
    }
  }

  test('reads its sample', async () => {
    const { format } = await read(sample);
    if (name in SAMPLES) expect(format).toBe(name);
  });

  test('reads mangled text, or names a line', () => holds(mangled(sample), readsOrRefuses));

  test('reads any value in any field, or names a line', () => holds(mistyped(sample), readsOrRefuses));

  test('gives the same, however the text was saved', async () => {
    const clean = unspaced(await readFile(sample));
    const isSame = async (text) => {
      expect(unspaced(await readFile(text))).toBe(clean);
    };
    await holds(saved(sample), isSame, numRuns / 4);
  });
});
