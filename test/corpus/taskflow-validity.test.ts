import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { readGenerated } from '../../src/formats/generated/index.ts';
import { readPlan } from '../../src/formats/read.ts';
import { resolveInputs } from '../../src/plan/inputs.ts';
import { byTask } from '../support/world.ts';
import { inputs, stage } from '../taskflow/stage.ts';

const FOLDER = new URL('../../../shared/formats/taskflow/validity/', import.meta.url);
const read = (name) => readFileSync(new URL(name, FOLDER), 'utf8');
const verdicts = Object.entries(JSON.parse(read('expected.json')));

test.each(verdicts)('`validate` agrees on %s', async (name, { valid }) => {
  const text = read(name);
  const { code, json } = await stage(text).slipway('validate', 'flow.json', '--json');
  expect([code, json.valid]).toEqual([valid ? 0 : 2, valid]);
  for (const { line } of json.problems) expect(text.split('\n')[line - 1]).toMatch(/"/);
});

test.each(verdicts.filter(([, { asGenerated }]) => asGenerated))('%s as a generated flow', async (name, verdict) => {
  const limits = { format: 'taskflow', maxTasks: 1000, depth: 1, agents: ['analyst'], pools: [] };
  stage('').enter();
  const fault = await readGenerated(read(name), limits).then(
    () => '',
    ({ message }) => message,
  );
  expect(fault.includes('a generated flow may not')).toBe(!verdict.asGenerated.valid);
});

const invocations = verdicts.flatMap(([name, { invocations = [] }]) => invocations.map((one) => ({ name, ...one })));

test.each(invocations)('$name with $args', async ({ name, args, valid }) => {
  const world = stage(read(name));
  world.enter();
  const plan = await readPlan('flow.json');
  // This differs: text that spells a boolean is taken as one.
  if (valid) expect(resolveInputs(plan, args)).toMatchObject(args);
  else if (args.x === 'true') expect(resolveInputs(plan, args)).toEqual({ x: true });
  else expect(() => resolveInputs(plan, args)).toThrow(/input/);

  // A flag is text, so it cannot tell 1 from "1", or true from "true".
  const isAmbiguous = !valid && (args.x === 1 || args.x === 'true') && !('y' in args);
  const { code, json } = await world.run('flow.json', ...inputs(args));
  expect([code, json.tasks && byTask(json).a]).toEqual(valid || isAmbiguous ? [0, 'done'] : [2, undefined]);
});
