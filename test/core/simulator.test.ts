import { expect, test } from 'vitest';
import { loweredPlan, rawGraph } from './support/graphs.ts';
import { EditedSimulation } from './support/nested/edits.ts';
import { NestedSimulation } from './support/nested/simulation.ts';
import { type Random, seeded } from './support/random.ts';
import { Simulation } from './support/simulation.ts';

/** SIMULATIONS sets the number of runs of each kind. SIMULATION_SEED runs one alone, and prints its journal. */
const { SIMULATIONS = 300, SIMULATION_SEED } = process.env;
const [first, least] = SIMULATION_SEED ? [Number(SIMULATION_SEED), 1] : [0, Number(SIMULATIONS)];
/** Any change to the core deals the chances anew, so a rare case may take more runs than that to come up. */
const most = SIMULATION_SEED ? 1 : Math.max(least, 2000);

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
  'a skipped task revived',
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

const CONSTRUCTS = ['forEach', 'parallel', 'reduce', 'loop', 'race', 'tournament', 'plan', 'planner', 'group'];
const NESTED_CASES = [
  ...CONSTRUCTS.flatMap((kind) => [
    `${kind} interpreted`,
    ...['failed', 'cancelled', 'skipped', 'done again'].map((fate) => `a ${kind} ${fate}`),
    `a failed ${kind} reopened`,
  ]),
  ...['jobs', "a group's jobs", 'a named pool', 'an agent', 'a path', 'a pause', 'a grant', 'failFast'].map(
    (obstacle) => `a wait for ${obstacle}`,
  ),
  ...['succeeded', 'failed', 'died', 'blocked', 'objected', 'interrupted', 'unavailable', 'unusable']
    .concat('sentBack', 'asked', 'delegated')
    .map((ending) => `an attempt that ${ending}`),
  ...['a race', 'a tournament', 'a send-back', 'being unneeded', 'its group'].map((why) => `cancelled for ${why}`),
  ...['a race', 'a tournament', 'being unneeded', 'its group'].map((why) => `excused for ${why}`),
  ...['cancelled', 'superseded'].flatMap((how) => [`an attempt ${how}`, `a batch's member ${how}`]),
  ...['work', 'wait', 'group', 'construct'].map((kind) => `a send-back from a ${kind}`),
  ...['rounds', 'sendBacks', "the run's sendBacks"].map((allowance) => `a grant of ${allowance}`),
  ...['an ask', 'approval', 'work'].map((about) => `an answer about ${about}`),
  ...['any', 'quorum', 'settled'].map((join) => `an early ${join} join`),
  ...['race', 'tournament'].map((kind) => `the work of a ${kind}'s winner landed`),
  ...['answer', 'reject', 'retry', 'attemptEnded', 'batchEnded'].map((input) => `a refused ${input}`),
  "an atomic group's work landed",
  'a send-back inside a construct',
  'an approval asked anew',
  'an answer to the generation before',
  'a late result',
  'a skipped task revived',
  'a tree interpreted',
  'a loop that converged',
  'three constructs deep',
  'a run with a tip',
  'a run with no tip',
  'a stop',
  'a crash before the commit',
];

const EDIT_CASES = [
  ...['nodes', 'changed', 'dropped'].map((how) => `parts among the ${how} of an edit`),
  ...'add drop reparent retry cancel requeue attest amend context finding verdict change'
    .split(' ')
    .map((op) => `the command ${op}`),
  'a refused edit',
  'an excerpt with a new task',
  'an excerpt with a changed task',
  'an excerpt with a dropped task',
  'a recalled batch',
  'a crash before the commit',
];

const flat = (generate: typeof rawGraph) => (random: Random, saw: (what: string) => void) =>
  new Simulation(generate(random), random, saw);

test.for([
  { name: 'graphs', begin: flat(rawGraph), cases: [...CASES, ...RAW_CASES] },
  { name: 'plans', begin: flat(loweredPlan), cases: CASES },
  { name: 'constructs', begin: (random, saw) => new NestedSimulation(random, saw), cases: NESTED_CASES },
  { name: 'edits', begin: (random, saw) => new EditedSimulation(random, saw), cases: EDIT_CASES },
])(
  'random $name keep every promise, with a crash at every step',
  { timeout: 500 * Math.max(most, 2000) },
  async ({ begin, cases }, { annotate }) => {
    const counts: Record<string, number> = {};
    const saw = (what: string) => {
      counts[what] = (counts[what] ?? 0) + 1;
    };
    const missing = () => cases.filter((what) => !counts[what]);
    for (let seed = first; seed < first + (missing().length > 0 ? most : least); seed++) {
      const simulation = begin(seeded(seed), saw);
      try {
        simulation.run();
      } catch (cause) {
        throw new Error(`Failed with SIMULATION_SEED=${seed}`, { cause });
      } finally {
        if (SIMULATION_SEED) console.log(simulation.driver.journal.map((entry) => JSON.stringify(entry)).join('\n'));
      }
    }
    await annotate(JSON.stringify(counts));
    if (!SIMULATION_SEED) expect(missing()).toEqual([]);
  },
);
