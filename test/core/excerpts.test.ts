import { expect, test } from 'vitest';
import { planFromObject } from '../../src/formats/read.ts';
import { applyCommand } from '../../src/plan/edits/apply.ts';
import { CommandError } from '../../src/plan/edits/commands.ts';
import { Draft } from '../../src/plan/edits/draft.ts';
import { excerptOf } from '../../src/plan/edits/excerpt.ts';
import { patchFor } from '../../src/plan/edits/patch.ts';
import { settingsOf } from '../../src/plan/subject.ts';
import { allTasks } from '../../src/plan/task.ts';
import { planProblems } from '../../src/plan/validation/index.ts';
import { seeded } from './support/random.ts';
import { Scene } from './support/scene.ts';

/** Tasks that read others near and far, some in groups or with paths. */
function written({ some, chance }) {
  const before = new Map();
  const tasks = {};
  for (let index = 0; index < 8; index++) {
    const id = `t${index}`;
    const needs = some([...before.keys()], 0.3);
    before.set(id, [...new Set(needs.flatMap((need) => [need, ...before.get(need)]))]);
    const reads = some(before.get(id), 0.2).map((other) => `\${{ tasks.${other}.output }}`);
    const work = { prompt: `Do ${reads}`, ...(chance(0.15) && { paths: ['src'] }) };
    tasks[id] = chance(0.1) ? { needs, tasks: { [`in${index}`]: work } } : { needs, ...work };
  }
  return { jobs: 3, tasks };
}

async function drafted(plan, commandFor) {
  const { state } = await Scene.of(plan);
  const draft = new Draft(state, await planFromObject(plan));
  applyCommand(draft, commandFor(draft), { name: 'planner', now: 0 });
  return draft;
}

const asStored = (value) => JSON.parse(JSON.stringify(value));

test.each(['reparent', 'retry', 'drop', 'change'])('an excerpt for %s gives what the whole plan gives', async (op) => {
  const seen = new Set();
  for (let seed = 0; seed < 300; seed++) {
    const random = seeded(seed);
    const commandFor = ({ plan }) => {
      const tasks = allTasks(plan.tasks);
      const [old, deps] = [random.pick(tasks), random.some(tasks, 0.15).map(({ id }) => id)];
      const task = { ...old, needs: deps.map((id) => ({ id })), ...(op === 'retry' && { id: 'again' }) };
      return { op, id: old.id, deps, dependents: 'detach', task: op === 'reparent' ? undefined : task };
    };
    const draft = await drafted(written(random), commandFor).catch((error) => {
      if (!(error instanceof CommandError)) throw error;
    });
    if (!draft) continue;
    const excerpt = excerptOf(draft);
    if (planProblems(draft.plan).length > 0) {
      seen.add('a fault');
      expect(excerpt, `seed ${seed}`).toBeUndefined();
    } else if (excerpt) {
      seen.add('an excerpt');
      const patchWith = (part?) => asStored(patchFor(draft, settingsOf(draft.state), undefined, part));
      expect(patchWith(excerpt), `seed ${seed}`).toEqual(patchWith());
    }
    if (op === 'retry') expect(JSON.stringify(draft.plan.tasks)).not.toContain(`tasks.${[...draft.dropped][0]}.`);
  }
  expect([...seen].sort()).toEqual(['a fault', 'an excerpt']);
});

test.each([
  [99, 101],
  [100, undefined],
])('a task with %i after it is reparented in an excerpt of %s tasks', async (after, size) => {
  const chain = Array.from({ length: after }, (_, index) => [`t${index + 1}`, { prompt: 'Do', needs: `t${index}` }]);
  const tasks = { a: { prompt: 'Do' }, b: { prompt: 'Do' }, t0: { prompt: 'Do', needs: 'a' } };
  const plan = { tasks: { ...tasks, ...Object.fromEntries(chain) } };
  const draft = await drafted(plan, () => ({ op: 'reparent', id: 't0', deps: ['b'] }));
  expect(excerptOf(draft)?.plan.tasks.length).toBe(size);
});
