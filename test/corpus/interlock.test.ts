import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { geometricMean, plansIn, simulated, violations } from '../../bench/schedules.mjs';
import { wavesView } from '../../src/engine/views/waves.ts';
import { readPlan } from '../../src/formats/read.ts';
import { mergeSettings } from '../../src/plan/defaults.ts';

const plans = plansIn(fileURLToPath(new URL('../../../shared/formats/interlock/plans/', import.meta.url)));

test.for(plans)("$name is laid out in interlock's own waves", async ({ file, reference }) => {
  const plan = await readPlan(file);
  const waves = wavesView(plan, mergeSettings(plan.defaults));
  expect(waves.map(({ batches }) => batches)).toEqual(reference.waves.map(({ batches }) => batches));
});

// The clock is virtual, so these figures are the same on every machine.
describe.each([
  ['sections', 0.74],
  ['needs', 0.52],
])('--order %s', (order, share) => {
  test(`keeps every rule, in at most ${share} of the time and with at most 0.7 of the agents`, () => {
    const played = plans.map((plan) => ({ plan, forecast: simulated(plan, order) }));
    expect(played.flatMap(({ plan, forecast }) => violations(plan, forecast, order))).toEqual([]);
    const mean = (measure) =>
      geometricMean(played.map(({ plan, forecast }) => forecast[measure] / plan.reference[measure]));
    expect(mean('makespan')).toBeLessThanOrEqual(share);
    expect(mean('agents')).toBeLessThanOrEqual(0.7);
  });
});

test('the rules catch a schedule that breaks them', () => {
  const [plan] = plans;
  const forecast = simulated(plan, 'needs');
  expect(violations(plan, forecast, 'sections')).not.toEqual([]);
  const alone = { ...forecast, schedule: forecast.schedule.map((row) => ({ ...row, agent: 1 })) };
  expect(violations(plan, alone, 'needs').join()).toMatch(/one task at a time/);
});
