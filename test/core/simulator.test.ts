import { expect, test } from 'vitest';
import { loweredPlan, rawGraph } from './support/graphs.ts';
import { seeded } from './support/random.ts';
import { Simulation } from './support/simulation.ts';

/** SIMULATIONS raises the number of graphs of each kind. SIMULATION_SEED runs one alone, and prints its journal. */
const { SIMULATIONS = 1000, SIMULATION_SEED } = process.env;
const seeds = SIMULATION_SEED ? [Number(SIMULATION_SEED)] : Array.from({ length: Number(SIMULATIONS) }, (_, at) => at);

const CASES = [
  ...['pause', 'pool', 'path'].map((claim) => `a wait for a ${claim}`),
  ...['attemptEnded', 'batchEnded', 'answer', 'reject', 'retry', 'patch'].map((input) => `a refused ${input}`),
  'failed, then pending',
  'failed, then failed',
  'died, then ready',
  'blocked, then blocked',
  'interrupted, then ready',
  'objected, then ready',
  'unavailable, then ready',
  'unusable, then ready',
  'repairs used up',
  'a conflict',
  'a split batch',
  'a culprit alone',
  'a culprit in a pair',
  'a checked batch of several',
  'an unchecked batch of several',
  'a red checkpoint',
  'a lenient checkpoint',
  'tests still red at a checkpoint',
  "a group's tip landed",
  'a stuck task overtaken',
  'a faulty expression',
  'children added by a policy',
  'a task added from outside',
  'a stop',
  'a crash before the commit',
];
const RAW_CASES = [
  'a conflict in a red batch',
  'a wait for a seat',
  'a wait for a grant',
  'died, then failed',
  'an early any join',
  'an early quorum join',
  'an early settled join',
];

test.for([
  { name: 'graphs', generate: rawGraph, cases: [...CASES, ...RAW_CASES] },
  { name: 'plans', generate: loweredPlan, cases: CASES },
])(
  'random $name keep every promise, with a crash at every step',
  { timeout: 180 * Math.max(1000, seeds.length) },
  async ({ generate, cases }, { annotate }) => {
    const counts: Record<string, number> = {};
    const saw = (what: string) => {
      counts[what] = (counts[what] ?? 0) + 1;
    };
    for (const seed of seeds) {
      const random = seeded(seed);
      const simulation = new Simulation(generate(random), random, saw);
      try {
        simulation.run();
      } catch (cause) {
        throw new Error(`Failed with SIMULATION_SEED=${seed}`, { cause });
      } finally {
        if (SIMULATION_SEED) console.log(simulation.journal.map((entry) => JSON.stringify(entry)).join('\n'));
      }
    }
    await annotate(JSON.stringify(counts));
    if (!SIMULATION_SEED) expect(cases.filter((what) => !counts[what])).toEqual([]);
  },
);
