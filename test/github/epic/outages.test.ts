import { expect, test } from 'vitest';
import { REPO } from '../fake.ts';
import { hostedEpic } from '../project.ts';

test('work goes on, and the labels follow when it is back', async () => {
  const { github, puppets, start, finish, labels, labelled } = await hostedEpic({
    101: {},
    102: { body: 'blocked by #101' },
    103: { body: 'blocked by #102' },
  });
  const running = start();
  await labelled(101, 'executing');
  github.fail(/./, 502, { times: Infinity });
  await finish(101);
  await finish(102);
  const last = await puppets.next('103');
  expect(labels(102)).toBe('');
  github.recover();
  await last.finish({ a: '' });
  expect([(await running.ended).code, ...[101, 102, 103].map(labels)]).toEqual([0, ...Array(3).fill('agent::done')]);
});

test('a run that could not set its labels says so, and resume sets them', async () => {
  const { world, github, run, labels } = await hostedEpic({ 101: {}, 102: {} });
  github.fail(new RegExp(`POST /repos/${REPO}/issues/101/labels`), 403, { times: Infinity });
  const { code, json } = await run();
  expect([code, json.problems, labels(102)]).toEqual([1, [expect.stringContaining('answered 403')], 'agent::done']);
  github.recover();
  expect([(await world.slipway('resume')).code, labels(101)]).toEqual([0, 'agent::done']);
});

test('a run that is done, but could not say so, is not refused by its own claim', async () => {
  const { github, run, status } = await hostedEpic({ 101: {} });
  github.fail(/PATCH .*comments/, 403, { times: Infinity });
  expect([(await run()).code, status()]).toEqual([1, expect.stringContaining('slipway:status holds')]);
  github.recover();
  expect([(await run()).json.run, status()]).toEqual(['epic-100', expect.stringContaining('is done')]);
});
