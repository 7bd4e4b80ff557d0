import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { changes, EPIC, hostedEpic } from './project.ts';

const NUMBERS = Array.from({ length: 150 }, (_, index) => 101 + index);

/** Ten chains, tied by text and by links in turn. Every seventh story changes one shared file. */
const storyOf = (number) => {
  const needed = number > 110 ? [number - 10] : [];
  const paths = changes(`story-${number}`, ...(number % 7 === 0 ? ['shared'] : []));
  const labels = ['type::story', 'agent::ready'];
  return number % 2
    ? { labels, links: needed, body: paths }
    : { labels, body: `${paths}\n${needed.map((one) => `blocked by #${one}`)}` };
};
const STORIES = Object.fromEntries(NUMBERS.map((number) => [number, storyOf(number)]));

test('150 stories are delivered through 502s, rate limits and kills, with no second comment, pull request or start', async () => {
  const { world, github, remote, labels, bodies } = await hostedEpic(STORIES);
  const starts = join(world.root, 'starts');
  const agent = [
    `n=$SLIPWAY_TASK; echo $n >> ${starts}`,
    '[ $n -le 110 ] || ls story-$((n - 10)) || exit 1',
    'touch story-$n; [ $((n % 7)) != 0 ] || echo $n >> shared',
  ].join('\n');
  const start = () => world.start('run', EPIC, '--agent-command', agent, '--check', 'true', '--pr', '--json');
  const done = () => NUMBERS.filter((number) => labels(number).includes('agent::done')).length;
  const trouble = () => {
    for (const isCarriedOut of [true, false])
      for (const on of [/^POST .*labels/, /^DELETE/, /^PATCH/, /^GET .*sub_issues/])
        github.fail(on, 502, { isCarriedOut });
    github.fail(/^POST .*labels/, 'secondary');
    github.fail(/^GET .*comments/, 'primary');
  };
  github.fail(/^POST .*comments/, 502, { isCarriedOut: true });
  github.fail(/^POST .*pulls/, 502, { isCarriedOut: true });

  for (const isTime of [
    () => bodies(100).length > 0,
    () => done() >= 30,
    () => done() >= 90,
    () => github.pulls.length > 0,
  ]) {
    const running = start();
    await Promise.race([github.until(isTime), running.ended.then(({ stderr }) => expect.fail(stderr))]);
    await running.signal('SIGKILL');
    if (github.pulls.length === 0) trouble();
  }
  const { code, json } = await start().ended;

  expect([code, json.error ?? json.run, json.problems]).toEqual([0, 'epic-100', []]);
  expect(readFileSync(starts, 'utf8').trim().split('\n').map(Number).sort()).toEqual(NUMBERS);
  expect(new Set(NUMBERS.map(labels))).toEqual(new Set(['type::story,agent::done']));
  expect([bodies(100), NUMBERS.flatMap(bodies)]).toEqual([[expect.stringContaining('is done: 150 of 150')], []]);
  expect(github.pulls.map(({ body }) => body.match(/Closes #/g).length)).toEqual([151]);
  expect(remote('ls-tree', '--name-only', json.branch).split('\n').length).toBe(151);
  expect(remote('show', `${json.branch}:shared`).split('\n').length).toBe(
    NUMBERS.filter((number) => number % 7 === 0).length,
  );
}, 600_000);

test.each([
  ['sub-issues', { subs: NUMBERS }],
  ['boxes', { subs: [], body: NUMBERS.map((number) => `- [ ] #${number}`).join('\n') }],
])('an idle poll of 150 stories as %s spends none of the rate limit, and makes few requests', async (_, epic) => {
  const held = Object.fromEntries(NUMBERS.slice(0, 10).map((number) => [number, { body: 'blocked by #7' }]));
  const { github, start } = await hostedEpic({ ...STORIES, ...held });
  github.set({ 7: {}, 100: epic });
  const running = start('--watch');
  await running.prints('until something changes on GitHub');
  // The first look reads the status comment back.
  await github.polls();

  // Any thirty take in one reading of everything.
  const looks = await github.polls(31);
  const [reading, ...idle] = looks.toSorted((one, other) => other.requests - one.requests);
  expect(idle.filter(({ requests, counted }) => requests > 5 || counted > 0)).toEqual([]);
  expect([idle.length, reading.counted <= 2]).toEqual([29, true]);
  await running.signal('SIGINT');
});
