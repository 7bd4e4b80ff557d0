import { Ajv2020 } from 'ajv/dist/2020.js';
import { expect, test } from 'vitest';
import { planFromObject } from '../../src/formats/read.ts';
import { planJsonSchema } from '../../src/plan/schema.ts';
import { thrownBy } from './helpers.ts';

const validate = new Ajv2020({ allowUnionTypes: true }).compile(planJsonSchema());
const top = (settings) => ({ ...settings, tasks: { a: { run: 'x' } } });
const task = (a) => ({ tasks: { 1: { run: 'x' }, a } });

const accepted = [
  top({ $schema: 'x', name: 'n', jobs: 2, check: false, setup: true, copy: '.env', allow: ['ls'], backoff: 0 }),
  top({ timeout: '1h30m', checkTimeout: 1.5, backoff: '500ms', permissions: 'full', newProject: true }),
  top({ agents: { a: { command: 'x' }, b: { use: 'claude', model: 'm' } } }),
  top({ inputs: { a: { type: 'integer', default: 1, enum: [1, 2] }, b: { type: 'string', default: '' } } }),
  task({ prompt: 'x', needs: 1, agent: 'codex', paths: ['a'], env: { A: 1, B: '' }, readonly: true, red: true }),
  task({ run: ['sleep', 1], needs: ['1'], if: true, retries: 0 }),
  task({ ask: 'x', title: 't' }),
  task({ atomic: true, checkAt: 'checkpoints', tasks: { b: { tasks: { c: { checkpoint: true } } } } }),
];

const rejected = [
  {},
  { tasks: {} },
  { tasks: [{ run: 'x' }] },
  { tasks: { 'a/b': { run: 'x' } } },
  ...[
    { job: 1 },
    { jobs: 1.5 },
    { budget: {} },
    { check: '' },
    { timeout: 0 },
    { timeout: '0m' },
    { backoff: 'soon' },
  ].map(top),
  ...[{ program: 'x' }, { use: 'aider' }, { command: 'x', use: 'codex' }, { command: 'x', model: 'm' }].map((a) =>
    top({ agents: { a } }),
  ),
  ...[{}, { type: 'string', default: 1 }, { type: 'integer', enum: [] }].map((a) => top({ inputs: { a } })),
  top({ inputs: { 'a b': { type: 'string' } } }),
  ...[
    null,
    {},
    { run: [] },
    { prompt: ' ' },
    { run: 'x', ask: 'y' },
    { ask: 'x', retries: 1 },
    { checkpoint: false },
  ].map(task),
  ...[{ run: 'x', env: { 'A B': 'c' } }, { tasks: {} }, { tasks: { b: { run: 'x', returns: 'object' } } }].map(task),
];

test.each([...accepted.map((plan) => [plan, true]), ...rejected.map((plan) => [plan, false])])(
  'the JSON Schema and the reader agree on %j',
  async (plan, valid) => {
    const faults = await thrownBy(() => planFromObject(plan));
    expect({ schema: validate(plan), reader: faults.length === 0 }).toEqual({ schema: valid, reader: valid });
  },
);

test('every field has a description for editors', () => {
  const schema = planJsonSchema();
  const resolved = (field) => ({ ...schema.$defs[field.$ref?.split('/').at(-1)], ...field });
  const undescribed = (node) =>
    typeof node === 'object'
      ? [
          ...Object.keys(node.properties ?? {}).filter((name) => !resolved(node.properties[name]).description),
          ...Object.values(node).flatMap(undescribed),
        ]
      : [];
  expect(undescribed(schema)).toEqual([]);
});
