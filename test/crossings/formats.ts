import { dagOf, goal, WORKER } from '../botmux/dag.ts';
import { EPIC, hostedEpic } from '../github/project.ts';
import { classified } from '../interlock/lists.ts';
import { node, planOf } from '../onepipeline/stage.ts';
import { makeWorld } from '../support/world.ts';
import { ISSUES, issue, lines, TASKS, tagged, task } from '../task-files/files.ts';

const LEAVES_A_FILE = 'echo done > "$(echo "$SLIPWAY_TASK" | tr / -).txt"; echo done';

const file = (plan, text) => async () => ({ world: makeWorld({ [plan]: text, 'calls.log': '' }), plan });

const CONSTRUCTS = `
tasks:
  each: { forEach: [1, 2], do: { value: "Item \${{ item }}" } }
  sum: { needs: each, reduce: tasks.each.result, do: { value: "\${{ items }}" } }
  polish: { rounds: 2, loop: { step: { value: again } } }
  first: { race: { a: { value: a }, b: { value: b } } }
  best: { tournament: { a: { value: a }, b: { value: b } }, judge: { value: b } }
  both: { parallel: { left: { value: l }, right: { needs: left, value: r } } }
  inner: { plan: { tasks: { only: { value: inside } } } }
  written: { planner: { value: '{ "tasks": { "only": { "value": "planned" } } }' } }
  draft: { prompt: Write it. }
  review: { needs: draft, gate: "false", value: no, sendBack: draft, sendBacks: 1 }
  ship: { ask: Ship it? }
  a: { prompt: Do it. }
  b: { needs: a, prompt: Do more. }
  c: { needs: b, prompt: Go on. }
`;

const ABC = ['a', 'b', 'c'];

/** A plan in each format, with three tasks that follow each other. */
export const FORMATS = {
  checklist: {
    ids: ['T001', 'T002', 'T003'],
    stage: file(
      'tasks.md',
      '## Phase 1\n- [ ] T001 Do it\n- [ ] T002 Do more (depends on T001)\n- [ ] T003 Go on (depends on T002)\n',
    ),
  },
  native: { ids: ABC, stage: file('plan.yaml', CONSTRUCTS) },
  taskflow: {
    ids: ABC,
    stage: file(
      'flow.json',
      JSON.stringify({
        name: 'flow',
        phases: ABC.map((id, at) => ({ id, task: `Do ${id}.`, dependsOn: ABC.slice(0, at) })),
      }),
    ),
  },
  botmux: {
    ids: ABC,
    work: WORKER,
    stage: file('dag.json', dagOf(ABC.map((id, at) => goal(id, { depends: ABC.slice(0, at) })))),
  },
  onepipeline: {
    ids: ABC,
    stage: file('plan.json', planOf(ABC.map((id, at) => node(id, { deps: ABC.slice(0, at) })))),
  },
  interlock: {
    ids: ['1.1', '2.1', '3.1'],
    stage: file(
      'tasks.json',
      JSON.stringify({ tasks: [classified('1.1'), classified('2.1'), classified('3.1', { dependsOn: ['2.1'] })] }),
    ),
  },
  'Task Master': {
    ids: ['1', '2', '3'],
    stage: file(TASKS, tagged(task(1), task(2, { dependencies: [1] }), task(3, { dependencies: [2] }))),
  },
  Beads: {
    ids: ['bd-1', 'bd-2', 'bd-3'],
    stage: file(
      ISSUES,
      lines(issue('bd-1'), issue('bd-2', {}, { 'bd-1': 'blocks' }), issue('bd-3', {}, { 'bd-2': 'blocks' })),
    ),
  },
  epic: {
    ids: ['101', '102', '103'],
    stage: async () => ({
      ...(await hostedEpic({ 101: {}, 102: { links: [101] }, 103: { links: [102] } })),
      plan: EPIC,
    }),
  },
};

/** Runs it until the first task is done and the second has failed. */
export async function stuckRun({ ids, stage, work = LEAVES_A_FILE }) {
  const { world, plan } = await stage();
  world.write({ 'slipway.yaml': 'backoff: 0' });
  await world.slipway(
    'run',
    plan,
    '--id',
    'r',
    '--agent-command',
    `[ "$SLIPWAY_TASK" = ${ids[1]} ] && exit 1; ${work}`,
  );
  return world;
}
