import { expect, test } from 'vitest';
import { makeWorld } from '../../support/world.ts';
import { EPIC, hostedEpic, linkTo, TOUCHING } from '../project.ts';

/** Another machine: its own checkout and state, and the same GitHub. */
function elsewhere({ github, bare }) {
  const other = makeWorld();
  linkTo(other, bare);
  Object.assign(other.env, github.env);
  return other;
}

test('is refused while the first holds the epic, even after that was killed, and tick starts nothing', async () => {
  const project = await hostedEpic({ 101: {}, 102: { body: 'blocked by #101' }, 103: {} });
  const { world, github, puppets, start, labelled, finish, bodies } = project;
  const other = elsewhere(project);
  const running = start('--jobs', '1');
  const agent = await puppets.next('101');
  await labelled(101, 'executing');
  expect((await start().ended).stderr).toContain('is already being driven');
  await running.signal('SIGKILL');

  for (const { code, stderr } of [await other.slipway('run', EPIC, ...TOUCHING), await start('--id', 'second').ended])
    expect([code, stderr]).toEqual([2, expect.stringContaining('Another run, epic-100, holds this epic')]);
  expect((await other.slipway('tick', EPIC, '--json')).json.nextAction).toMatchObject({
    kind: 'observe',
    waitingOn: [101, 103],
  });
  const resumed = world.start('resume');
  await agent.finish({ a: '' });
  await Promise.all([finish(102), finish(103)]);
  expect([(await resumed.ended).code, puppets.names().sort(), bodies(100).length]).toEqual([
    0,
    ['101', '102', '103'],
    1,
  ]);
  expect(github.writes().filter((line) => line.endsWith('100/comments')).length).toBe(1);
});

test('is warned of stories that an earlier run has labelled done, whose work it may lack', async () => {
  const project = await hostedEpic({ 101: {} });
  await project.run();
  project.github.set({ 100: { subs: [101, 102] }, 102: { body: 'blocked by #101' } });
  const { stderr } = await elsewhere(project).slipway('run', EPIC, ...TOUCHING);
  expect(stderr).toContain('still open, but labelled agent::done: #101.');
});

test('of two that start together, one delivers and the other starts nothing', async () => {
  const project = await hostedEpic({ 101: {} });
  const { puppets, start, finish, bodies } = project;
  const both = [start(), elsewhere(project).start('run', EPIC, '--agent-command', puppets.agent)];
  const loser = await Promise.race(both.map(({ ended }) => ended));
  expect(loser.stdout + loser.stderr).toContain('holds this epic');
  await finish(101);
  const codes = await Promise.all(both.map(async ({ ended }) => (await ended).code));
  expect([codes.filter((code) => code === 0).length, puppets.names(), bodies(100).length]).toEqual([1, ['101'], 1]);
});

test('a run whose comment is deleted posts it again, and one that another has taken over stops its agents', async () => {
  const { github, puppets, start, status } = await hostedEpic({ 101: {} });
  const running = start();
  const agent = await puppets.next('101');
  github.set({ 100: { comments: [{ body: '<!-- slipway:status holds 00 forged -->', by: 'stranger' }] } });
  await github.until(() => github.issue(100).comments.length === 2);
  github.set({ 100: { comments: [{ body: '<!-- slipway:status holds 00 theirs -->' }] } });
  await agent.gone;
  const { code, json } = await running.ended;
  expect([code, json.status, json.problems]).toEqual([1, 'stopped', [expect.stringContaining('Another run, theirs')]]);
  expect(status()).toBe('<!-- slipway:status holds 00 theirs -->');
});

test('a run that could not start gives the epic up, and a token without write access starts nothing', async () => {
  const { github, run, bodies } = await hostedEpic({ 101: {} });
  github.viewer.login = 'reader';
  expect((await run()).json).toMatchObject({
    tasks: [{ attempts: 0 }],
    problems: [expect.stringContaining('no write access')],
  });
  github.viewer.login = 'owner';
  expect((await run('--check', 'no-such-program')).code).toBe(1);
  expect([(await run('--check', 'true')).code, bodies(100).length]).toEqual([0, 1]);
});
