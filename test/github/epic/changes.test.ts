import { expect, test } from 'vitest';
import { byTask } from '../../support/world.ts';
import { EPIC, hostedEpic } from '../project.ts';

test('stories are added, rewired, closed, dropped and reopened', async () => {
  const { world, github, puppets, start, finish, labels } = await hostedEpic({
    101: {},
    102: { body: 'blocked by #101' },
    103: { body: 'blocked by #101' },
    104: { body: 'blocked by #101' },
    105: { body: 'blocked by #101' },
    106: { closed: 'completed' },
  });
  const running = start();
  const first = await puppets.next('101');
  github.set({
    100: { subs: [101, 102, 103, 104, 106, 107] },
    102: { body: 'blocked by #106, #107' },
    103: { closed: 'completed' },
    104: { closed: 'not_planned' },
    106: { closed: undefined },
    107: {},
  });
  await finish(107);
  await finish(106);
  const second = await puppets.next('102');
  expect([second.read('story-106'), second.read('story-107')]).toEqual(['done', 'done']);
  await Promise.all([first.finish({ a: '' }), second.finish({ b: '' })]);

  const { code, json } = await running.ended;
  expect([code, puppets.names().sort()]).toEqual([0, ['101', '102', '106', '107']]);
  expect([json.dropped.map(({ id }) => id), byTask(json, 'attested')[103], labels(103)]).toEqual([
    ['104', '105'],
    true,
    '',
  ]);
  expect((await world.slipway('events')).stdout).toContain('"type":"edited","author":"epic"');
});

test('a running story stops when it is labelled blocked, or gains a dependency, and goes on with its work', async () => {
  const { github, puppets, start, finish, labelled } = await hostedEpic({ 101: {} });
  const running = start('--watch');
  const first = await puppets.next('101');
  first.write({ begun: 'yes' });
  await labelled(101, 'executing');
  github.set({ 101: { labels: ['agent::executing', 'agent::blocked'] } });
  await first.gone;
  await labelled(101, 'blocked');

  github.set({ 101: { labels: ['agent::ready'] } });
  const second = await puppets.next('101');
  github.set({ 100: { subs: [101, 102] }, 101: { links: [102] }, 102: {} });
  await second.gone;
  await finish(102);
  const third = await puppets.next('101');
  expect([third.read('begun'), third.read('story-102')]).toEqual(['yes', 'done']);
  await third.finish();
  expect((await running.ended).code).toBe(0);
});

test("new words reach the story's agent; a ticked box or an edit of the epic interrupts nobody", async () => {
  const { github, puppets, start } = await hostedEpic({ 101: { body: '- [ ] Has a header' } });
  const running = start();
  const first = await puppets.next('101');
  github.set({ 100: { body: 'More on billing' }, 101: { body: '- [x] Has a header' } });
  await github.polls(3);
  expect(puppets.names()).toEqual(['101']);
  github.set({ 101: { body: '- [ ] Has a footer' } });
  await first.gone;
  const second = await puppets.next('101');
  expect(second.prompt).toContain('Has a footer');
  await second.finish({ a: '' });
  expect((await running.ended).code).toBe(0);
});

test('a story that fails is labelled blocked, and labelling it ready gives it another attempt', async () => {
  const { github, puppets, start, finish, labels, status } = await hostedEpic({ 101: {} });
  const running = start();
  await (await puppets.next('101')).finish({}, 'OUTCOME: cannot do - ask @octocat, fixes #1 <!-- x -->');
  expect([(await running.ended).code, labels(101)]).toEqual([1, 'agent::blocked']);
  expect(status()).toContain('- #101 is blocked: `the agent cannot do it: ask @octocat, fixes #1 <! -- x -->`');

  expect([(await start().ended).code, puppets.names()]).toEqual([1, ['101']]);
  github.set({ 101: { labels: ['agent::ready'] } });
  const again = start();
  await finish(101);
  expect([(await again.ended).code, labels(101)]).toEqual([0, 'agent::done']);
});

test('a story whose agent changes nothing and says nothing is not done', async () => {
  const { world } = await hostedEpic({ 101: {} });
  expect((await world.slipway('run', EPIC, '--agent-command', 'true', '--json')).json.status).toBe('failed');
});
