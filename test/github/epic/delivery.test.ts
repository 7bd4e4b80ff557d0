import { expect, test } from 'vitest';
import { byTask } from '../../support/world.ts';
import { BRANCH, changes, EPIC, hostedEpic, TOUCHING } from '../project.ts';

test('an epic is delivered in the order of its dependencies, with labels, one comment and one pull request', async () => {
  const { world, github, puppets, start, finish, labelled, labels, bodies, status, headOf } = await hostedEpic({
    101: { title: 'Export', body: 'blocked by #102', labels: ['bug', 'agent::ready'] },
    102: { labels: ['agent::review-spec'] },
    103: { links: [101] },
    104: { closed: 'completed' },
  });
  const running = start('--pr', '--check', puppets.check);
  const pass = async () => (await puppets.next('check')).finish();
  await pass();
  await labelled(102, 'executing');
  await github.until(() => /At work:\*\* #102.*To do:\*\* #101, #103.*Done:\*\* #104/s.test(status()));
  await finish(102);
  await labelled(102, 'closing');
  await pass();
  for (const story of [101, 103]) await finish(story).then(pass);

  const { code, json } = await running.ended;
  expect([code, json.status, json.epic.name]).toEqual([0, 'done', EPIC]);
  expect(world.subjects(`main..${BRANCH}`)).toEqual(['102: Story 102', '101: Export', '103: Story 103']);
  expect([101, 102, 103, 104].map(labels)).toEqual(['bug,agent::done', 'agent::done', 'agent::done', '']);
  expect(bodies(100)).toEqual([expect.stringMatching(/is done: 4 of 4 stories done.*pull\/500/s)]);
  expect(github.pulls).toMatchObject([{ head: BRANCH, title: 'Billing' }]);
  expect(github.pulls[0].body).toContain('Closes #101, Closes #102, Closes #103, Closes #100.');
  expect(headOf(BRANCH)).toBe(json.tip);
});

test('without --pr nothing is pushed, and a second `run` goes on with the unmerged branch', async () => {
  const { world, github, run, headOf, status, bodies } = await hostedEpic({ 101: {} });
  expect((await run()).code).toBe(0);
  expect([headOf(BRANCH), github.pulls]).toEqual(['', []]);
  expect(status()).toContain('which is not pushed.');

  const writes = github.writes().length;
  expect((await run()).json.run).toBe('epic-100');
  expect(github.writes().length).toBe(writes);
  github.set({ 100: { subs: [101, 102] }, 102: { body: 'depends on #101' } });
  expect(byTask((await run()).json, 'attempts')).toEqual({ 101: 1, 102: 1 });

  await world.slipway('accept');
  github.set({ 100: { subs: [101, 102, 103] }, 103: {} });
  const { json } = await run();
  expect([json.run, world.files(json.branch)]).toEqual(['epic-100-2', ['story-101', 'story-102', 'story-103']]);
  expect(bodies(100)).toEqual([expect.stringContaining('epic-100-2')]);
});

test('--pr can be added while the run is at work', async () => {
  const { github, puppets, start, run } = await hostedEpic({ 101: {} });
  const running = start();
  const agent = await puppets.next('101');
  expect(await run('--pr')).toMatchObject({ code: 0, json: { status: 'running' } });
  await agent.finish({ a: '' });
  expect((await running.ended).json.pullRequest).toMatchObject({ number: 500, upToDate: true });
  expect(github.pulls[0].body).toContain('Closes #101, Closes #100.');
});

test('plan, validate, simulate and convert read an epic, and write nothing', async () => {
  const { world, github } = await hostedEpic({
    101: { body: changes('src/a.ts', '../outside') },
    102: { body: 'blocked by #101, #7' },
    103: { labels: ['agent::done'] },
  });
  github.set({ 7: {} });
  const { json } = await world.slipway('plan', EPIC, '--json', ...TOUCHING);
  expect(json).toMatchObject({
    format: 'epic',
    tasks: [
      { id: '103', done: true },
      { id: '101', paths: ['src/a.ts'] },
      { id: '102', needs: ['101'], hold: { reason: 'waits for #7' } },
    ],
    notes: ['Warning: #101, line 3: a path that leaves the repository is ignored.'],
  });
  expect((await world.slipway('validate', EPIC, ...TOUCHING)).code).toBe(0);
  const { schedule } = (await world.slipway('simulate', EPIC, '--json', ...TOUCHING)).json;
  expect(schedule.map(({ id }) => id)).toContain('101');
  world.write({ 'epic.yaml': (await world.slipway('convert', EPIC)).stdout });
  expect((await world.slipway('validate', 'epic.yaml', ...TOUCHING)).code).toBe(0);
  expect(github.writes()).toEqual([]);
});

test('what would keep an epic from being delivered is refused before anything is written', async () => {
  const { world, github, run } = await hostedEpic({});
  const refusal = async (...flags) => {
    const { code, json } = await run(...flags);
    return code === 2 && json.error;
  };
  expect(await refusal()).toContain('has no stories');
  github.set({ 100: { subs: [101] }, 101: {} });
  expect((await world.slipway('run', 'acme/shop/issues/100')).stderr).toContain('write OWNER/REPO#NUMBER');
  expect(await refusal('--auto-merge')).toContain('goes with --pr-each');
  world.write({ 'plan.yaml': 'tasks: { a: { run: "true" } }' });
  expect((await world.slipway('run', 'plan.yaml', '--verify')).stderr).toContain('go with an epic');
  expect(github.writes()).toEqual([]);
});
