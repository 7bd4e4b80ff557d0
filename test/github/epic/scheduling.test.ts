import { expect, test } from 'vitest';
import { byTask } from '../../support/world.ts';
import { BRANCH, changes, hostedEpic } from '../project.ts';

const reasons = (json) => Object.fromEntries(json.tasks.flatMap(({ id, reason }) => (reason ? [[id, reason]] : [])));

test("the checkpoint's cap holds, and the story that holds up the most goes first, also on a shared path", async () => {
  const checkpoint = { version: 2, concurrencyCap: 1, stories: {} };
  const { world, github, run } = await hostedEpic({
    101: { body: changes('src/a.ts') },
    102: { body: changes('src/*.ts') },
    103: { body: 'blocked by #102' },
  });
  github.comment(
    100,
    `<!-- ap:structured-comment type="epic-run-state" -->\n\n\`\`\`json\n${JSON.stringify(checkpoint)}\n\`\`\``,
  );
  expect((await run()).stderr).toContain('jobs: 1');
  expect(world.subjects(`main..${BRANCH}`)[0]).toBe('102: Story 102');
});

test("no story starts on a running one's path, be that the run's own or someone else's", async () => {
  const { world, github, puppets, start, finish } = await hostedEpic({
    101: { body: changes('a') },
    102: { body: changes('b'), labels: ['agent::executing'] },
    103: { body: changes('b') },
  });
  const running = start();
  const first = await puppets.next('101');
  github.set({ 100: { subs: [101, 102, 103, 104, 105] }, 104: { body: changes('a') }, 105: {} });
  await finish(105);
  expect((await world.slipway('why', '103')).stdout).toContain('shares a path with #102');
  expect(puppets.names()).toEqual(['101', '105']);
  await first.finish({ a: '' });
  await finish(104);
  const { code, json } = await running.ended;
  expect([code, byTask(json)]).toEqual([3, { 101: 'done', 102: 'waiting', 103: 'waiting', 104: 'done', 105: 'done' }]);
});

test('a blocked story, a cycle and a dependency that cannot be met hold only their dependents, and are named', async () => {
  const { world, github, run, status } = await hostedEpic({
    101: { labels: ['agent::blocked'] },
    102: { body: 'blocked by #101' },
    103: { body: 'blocked by #104' },
    104: { body: 'blocked by #103' },
    105: { body: 'blocked by #999' },
    106: { closed: 'not_planned' },
    107: { body: 'blocked by #106' },
    108: {},
  });
  const { code, json } = await run('--pr');
  expect([code, json.status, world.files(BRANCH)]).toEqual([1, 'blocked', ['story-108']]);
  expect(reasons(json)).toEqual({
    101: 'is labelled agent::blocked. To let it go on, take that label off',
    103: 'is on a cycle: #103 needs #104 needs #103. Remove one of those dependencies',
    104: 'is on a cycle: #103 needs #104 needs #103. Remove one of those dependencies',
    105: 'needs #999, which does not exist or cannot be read. Correct or remove that dependency',
    107: expect.stringContaining('needs #106, which was closed without being done'),
  });
  expect(status()).toMatch(/is blocked: 1 of 7.*#103 is on a cycle/s);
  expect(github.pulls[0].body).toMatch(/Not finished.*\nCloses #108\.\n/s);
  for (const verb of ['retry', 'requeue', 'approve'])
    expect((await world.slipway(verb, '101')).stderr).toContain('101 is labelled agent::blocked');

  github.set({ 101: { labels: [] }, 104: { body: '' }, 105: { body: '' }, 106: { labels: ['agent::done'] } });
  expect((await run()).code).toBe(0);
  expect(world.files(BRANCH).length).toBe(7);
  expect(github.pulls.map(({ body }) => body.includes('Closes #100'))).toEqual([true]);
});

test('a dependency outside the epic is waited for, and its work is merged in before the story starts', async () => {
  const { world, github, puppets, start, theyPush, headOf } = await hostedEpic({
    101: { body: 'blocked by #7' },
    102: {},
  });
  github.set({ 7: {} });
  const running = start('--watch');
  await (await puppets.next('102')).finish({ shared: 'ours\n' });
  await running.prints('until something changes on GitHub');
  theyPush('main', 'shared', 'theirs\n');
  github.set({ 7: { closed: 'completed' } });

  const merge = await puppets.next(`base-${headOf('main').slice(0, 7)}`);
  expect(merge.read('shared')).toContain('<<<<<<<');
  await merge.finish({ shared: 'ours\ntheirs\n' });
  const story = await puppets.next('101');
  expect(story.read('shared')).toBe('ours\ntheirs\n');
  await story.finish({ 'story-101': '' });
  expect((await running.ended).code).toBe(0);
  expect(world.git('merge-base', BRANCH, headOf('main'))).toBe(headOf('main'));
});

test('a story in another repository keeps the epic from being done', async () => {
  const { github, run } = await hostedEpic({ 101: {} });
  github.set({ 100: { subs: [101, 'acme/api#5'] }, 'acme/api#5': {} });
  expect((await run()).json).toMatchObject({
    status: 'waiting',
    tasks: [{ status: 'done' }, { title: 'acme/api#5' }],
  });
  github.set({ 'acme/api#5': { closed: 'completed' } });
  expect((await run()).code).toBe(0);
});
