import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { convertPlan } from '../../src/formats/convert.ts';
import { faultsOf, matching, read } from '../plan/helpers.ts';
import { node, planOf } from './stage.ts';

const human = (more) => ({ id: 'a', kind: 'human', task: 'Do it.', ...more });
const stepped = (...steps) => ({ id: 'a', repo: 'r', steps });

test.each([
  [[node('a')], { schema_version: 4 }, /`schema_version` must be 1, 2 or 3/],
  [[node('a')], { schema_version: undefined }, /`schema_version` .* missing/],
  [[node('a')], { concurency: 2 }, /unknown field "concurency"; did you mean "concurrency"/],
  [[node('a')], { concurrency: 0 }, /`concurrency` must be/],
  [[node('a')], { goal: { text: ' ' } }, /`goal.text` must be/],
  [[], {}, /one or more nodes/],
  [[node('a', { done_when: 'x' })], {}, /^9: node "a": `done_when` is retired/],
  [[node('a'), node('a')], {}, /the node at line 5 has the id "a" too/],
  [[node('a b'), node('a%20b')], {}, /has the id "a%20b" too/],
  [[node('a', { deps: ['a'] })], {}, /depends on itself/],
  [[node('api'), node('b', { deps: ['apo'] })], {}, /no node "apo"; did you mean "api"/],
  [[node('a', { deps: ['b'] }), node('b', { deps: ['a'] })], {}, /cycle/],
  ...['run:x', 'run:#a', 'run:..#a', 'run:a/b#c'].map((dep) => [[node('a', { deps: [dep] })], {}, /run:RUNID#NODEID/]),
  [[node('a', { persona: 'pr-author' })], {}, /reserved/],
  [[node('a', { persona: null })], {}, /needs a `persona`/],
  [[node('a', { task: ' ' })], {}, /needs a `task`/],
  [[node('a', { expects_no_diff: true })], {}, /takes no `persona`/],
  [[node('a', { consumes: { b: 'npm' } })], {}, /not in its `deps`/],
  [[node('a', { body: 'x' })], {}, /`body` needs `schema_version` 3/],
  [[node('a', { repo: 'r' })], { schema_version: 3 }, /needs a `title`/],
  [[node('a', { repo: 'r', title: 'é'.repeat(61) })], {}, /1 to 120 bytes, but it is 122/],
  [[node('a', { repo: 'r', resume: { branch: 'b', at: 1 } })], {}, /unknown field "at" in `resume`/],
  [[human({ context: 'x' })], {}, /human node takes no `context`/],
  [[human({ id: 'a/b' })], {}, /cannot hold a "\/"/],
  [[{ id: 'a', steps: [node('s')] }], {}, /add a `repo`/],
  [[{ ...stepped(node('s')), max_turns: 2 }], {}, /takes no `max_turns`/],
  [[stepped()], {}, /one or more steps/],
  [[stepped(node('s'), node('s'))], {}, /two steps have the id/],
  [[stepped(node('s', { deps: ['a'] }))], {}, /which is no step here/],
  [[stepped(node('s', { context: 'x' }))], {}, /step "s" of node "a": unknown field "context"/],
  [[stepped(human({ persona: 'x' }))], {}, /human step takes no `persona`/],
])('fault %# is the only one reported', async (tasks, more, message) => {
  expect(await faultsOf(planOf(tasks, more))).toEqual(matching(message));
});

const EVERYTHING = [
  node('lib', { repo: 'lib', merge_policy: 'change-auto', title: 'feat: lib', body: 'Why.', repo_type: 'team' }),
  node('app', {
    ...{ repo: 'app', title: 'feat: ${{ app }}', merge_policy: 'local-direct', base_branch: 'dev', max_turns: 5 },
    ...{ deps: ['lib', 'lib', 'run:r#x#y'], adoption: 'published', consumes: { lib: 'npm' } },
  }),
  node('plain', { task: '## What\nTick:\n- [ ] this\n', branch: 'b', executor: 'e', agent_graph: 'g', title: null }),
];

test('JSON, YAML and the converted plan read alike, and what has no effect is noted', async () => {
  const written = { schema_version: 3, goal: { text: 'Ship.' }, tasks: EVERYTHING };
  const plan = await read(JSON.stringify(written));
  const { text } = convertPlan(plan, 'yaml');
  for (const form of [stringify(written), stringify(written, { collectionStyle: 'flow' }), text])
    expect(convertPlan(await read(form), 'yaml').text).toBe(text);

  expect(plan.tasks[1]).toMatchObject({
    needs: [{ id: 'lib' }],
    waitsFor: ['r#x#y'],
    approval: { ask: 'Has this been released: lib (npm), run:r#x#y?' },
    repo: { name: 'app', base: 'dev', merge: true },
    body: [{ id: 'work', agent: 'engineer', repairs: 4 }],
  });
  expect(plan.notes).toEqual(
    matching(
      /Goal: Ship/,
      /change-auto/,
      /`repo_type`/,
      /not checked out/,
      /attest/,
      /`executor`/,
      /`agent_graph`/,
      /`branch`/,
    ),
  );
});

test('a native plan is told what is wrong with `waitsFor` and `repo`', async () => {
  const plan = `tasks:
  a: { value: x, waitsFor: api }
  b: { repo: { name: r, resume: true }, parallel: { c: { run: ls, cache: true, waitsFor: "r#t" } } }
`;
  expect(await faultsOf(plan)).toEqual(
    matching(/^2: .*RUN#TASK/, /name it in `branch`/, /never cached/, /to the construct/),
  );
});
