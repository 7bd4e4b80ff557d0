import { describe, expect, test } from 'vitest';
import { startPuppets } from '../support/puppets.ts';
import { byTask, makeWorld } from '../support/world.ts';
import { REPO } from './fake.ts';
import { changes, EPIC, hosted, hostedEpic, TOUCHING } from './project.ts';

const LOG = '2026-01-01T00:00:00.0Z expected 2, got 3\n2026-01-01T00:00:01.0Z ##[error]exit 1\nCleaning up\n';
const RED = [
  { name: 'test', conclusion: 'failure', log: LOG },
  { context: 'lint', state: 'failure', description: 'unused import' },
];
const filesOn = (remote, ref) => remote('ls-tree', '--name-only', ref).split('\n');

describe('a pull request for each story', () => {
  test('a dependent, and a story on the same path, start from the base once the first is merged', async () => {
    const { world, github, puppets, start, finish, labelled, status } = await hostedEpic({
      101: { title: 'Export, fixes #1', body: changes('a') },
      102: { body: 'blocked by #101' },
      103: { body: changes('a') },
    });
    const first = start('--pr-each', '--check', 'true');
    await finish('101/work');
    const { code, json } = await first.ended;
    expect([code, puppets.names(), json.tasks[0].repo.pullRequest]).toEqual([
      3,
      ['101/work'],
      { number: 500, url: `https://github.test/${REPO}/pull/500`, standing: 'waits to be merged' },
    ]);
    expect(github.pulls).toMatchObject([{ base: 'main', title: 'Export, fixes # 1' }]);
    expect(github.pulls[0].body).toMatch(/`true` passes at.*Cost\n\nNot known.*\nCloses #101\.\n/s);
    expect([github.issue(101).labels, status()]).toEqual([['agent::closing'], expect.stringContaining('pull/500')]);

    const second = world.start('resume', '--watch', '--json');
    github.merge(github.pulls[0]);
    await labelled(101, 'done');
    for (const story of [102, 103]) {
      const agent = await puppets.next(`${story}/work`);
      expect(agent.read('story-101')).toBe('done');
      await agent.finish({ [story]: '' });
    }
    await github.until(() => github.pulls.length === 3);
    github.pulls.slice(1).forEach(github.merge);
    const ended = await second.ended;
    expect([ended.code, ended.json.tasks.map(({ repo }) => repo.merged)]).toEqual([0, [true, true, true]]);
    expect([github.pulls.length, world.git('status', '--porcelain'), world.subjects('main')]).toEqual([
      3,
      '',
      ['Start'],
    ]);
  });

  test("failed checks go back to the agent, on top of a reviewer's commit, and --auto-merge merges what is green", async () => {
    const { github, puppets, start, finish, remote, theyPush } = await hostedEpic({ 101: {} });
    github.rules.checks = (sha) => {
      const files = filesOn(remote, sha);
      return files.includes('mended')
        ? [{ name: 'test', conclusion: 'success' }]
        : files.includes('review')
          ? RED
          : [{ name: 'test' }];
    };
    github.fail(/PUT .*merge/, 502, { isCarriedOut: true });
    const running = start('--pr-each', '--auto-merge');
    await finish('101/work');
    await running.prints('is being checked');
    theyPush(github.pulls[0].head, 'review', 'theirs');

    const repair = await puppets.next('101/(repair-2)');
    expect(repair.prompt).toMatch(
      /## The story.*> test: failure\n> expected 2, got 3\n> ##\[error\]exit 1\n> \n> lint: failure\n> unused import/s,
    );
    await repair.finish({ mended: '' });
    expect([(await running.ended).code, filesOn(remote, 'main')]).toEqual([0, ['mended', 'review', 'story-101']]);
    expect([github.pulls.length, github.issue(101)]).toMatchObject([
      1,
      { closed: 'completed', labels: ['agent::done'] },
    ]);
  });

  test('a failed look does not end a long wait for checks', async () => {
    const { github, start, finish } = await hostedEpic({ 101: {} });
    github.rules.checks = () => [{ name: 'test' }];
    const running = start('--pr-each', '--auto-merge');
    await finish('101/work');
    await running.prints('is being checked');
    await github.polls(8);
    github.fail(/GET .*check-runs/, 403, { times: 3 });
    github.rules.checks = () => [{ name: 'test', conclusion: 'success' }];
    expect([(await running.ended).code, github.pulls[0].merged]).toEqual([0, true]);
  });

  test('checks that stay red are left to a person after the repairs, and never merged', async () => {
    const { world, github } = await hostedEpic({ 101: {} });
    github.rules.checks = () => RED;
    const { code, json } = await world.slipway(
      'run',
      EPIC,
      '--agent-command',
      'echo x >> a',
      '--pr-each',
      '--auto-merge',
      '--json',
    );
    expect([code, json.parts.length, json.tasks[0].repo.pullRequest.standing]).toEqual([
      3,
      3,
      'has failed checks, which are left to a person',
    ]);
    expect(github.pulls).toMatchObject([{ state: 'open' }]);
  });

  test('a conflict with the base goes to an agent, and the pull request gets a merge with no forced push', async () => {
    const { github, puppets, start, remote, theyPush } = await hostedEpic({ 101: {} });
    const running = start('--pr-each', '--auto-merge');
    const agent = await puppets.next('101/work');
    theyPush('main', 'a', 'theirs\n');
    await agent.finish({ a: 'ours\n' });
    await (await puppets.next('101/(land-2)')).finish({ a: 'ours\ntheirs\n' });
    expect([(await running.ended).code, remote('show', 'main:a'), github.pulls.length]).toEqual([0, 'ours\ntheirs', 1]);
  });

  test('commits that someone pushed during a repair are merged in', async () => {
    const { github, puppets, start, finish, remote, theyPush } = await hostedEpic({ 101: {} });
    github.rules.checks = (sha) => (filesOn(remote, sha).includes('mended') ? [] : RED);
    const running = start('--pr-each', '--auto-merge');
    await finish('101/work');
    const repair = await puppets.next('101/(repair-2)');
    theyPush(github.pulls[0].head, 'review', 'theirs');
    await repair.finish({ mended: '' });
    expect([(await running.ended).code, filesOn(remote, 'main')]).toEqual([0, ['mended', 'review', 'story-101']]);
  });

  test('one that needs a review waits, one that is closed fails its story, and no change opens none', async () => {
    const { world, github, labels } = await hostedEpic({ 101: {}, 102: {} });
    github.rules.refuses = () => 'At least 1 approving review is required';
    const agent = 'if [ $SLIPWAY_TASK = 101/work ]; then touch a; else echo "OUTCOME: already done - there"; fi';
    const run = () => world.slipway('run', EPIC, '--agent-command', agent, '--pr-each', '--auto-merge', '--json');
    expect([(await run()).code, github.pulls.length, labels(102)]).toEqual([3, 1, 'agent::done']);
    expect(github.writes().filter((line) => line.startsWith('PUT')).length).toBe(1);

    github.pulls[0].state = 'closed';
    expect([byTask((await run()).json)[101], labels(101), github.pulls.length]).toEqual([
      'failed',
      'agent::blocked',
      1,
    ]);
    github.pulls[0].state = 'open';
    github.rules.refuses = () => undefined;
    github.set({ 101: { labels: ['agent::ready'] } });
    expect([(await run()).code, github.pulls[0].merged]).toEqual([0, true]);
  });

  test('a story that is held in the middle of its work goes on afterwards', async () => {
    const { github, puppets, start, labelled } = await hostedEpic({ 101: {} });
    const running = start('--pr-each', '--auto-merge', '--watch');
    const first = await puppets.next('101/work');
    first.write({ begun: 'yes' });
    github.set({ 101: { labels: ['agent::blocked'] } });
    await first.gone;
    await labelled(101, 'blocked');
    github.set({ 101: { labels: [] } });
    const second = await puppets.next('101/work');
    expect(second.read('begun')).toBe('yes');
    await second.finish();
    expect((await running.ended).code).toBe(0);
  });
});

describe("onepipeline's change requests", () => {
  /** A run in a folder of its own, whose nodes work in the hosted repository. */
  async function pipeline(tasks) {
    const project = await hosted();
    const nodes = tasks.map((task) => ({
      persona: 'engineer',
      task: 'Do it',
      repo: REPO,
      title: `On ${task.id}`,
      ...task,
    }));
    const files = {
      'plan.json': JSON.stringify({ schema_version: 3, tasks: nodes }),
      'slipway.yaml': `repos: { ${REPO}: ${project.world.repo} }`,
    };
    const world = makeWorld(files, { git: false, env: project.world.env });
    return { ...project, world };
  }

  test('with --pr, change-open leaves it open, change-auto merges after the checks, and change-direct at once', async () => {
    const { world, github, remote } = await pipeline([
      { id: 'open', merge_policy: 'change-open', body: 'Why, for @someone' },
      { id: 'direct', merge_policy: 'change-direct' },
      { id: 'auto', merge_policy: 'change-auto', deps: ['direct'] },
    ]);
    const puppets = await startPuppets();
    github.rules.checks = () => [{ name: 'test' }];
    const running = world.start('run', 'plan.json', '--pr', '--agent-command', puppets.agent, '--json');
    for (const id of ['open', 'direct']) await (await puppets.next(`${id}/work`)).finish({ [id]: '' });
    const last = await puppets.next('auto/work');
    expect([last.read('direct'), last.env.GITHUB_TOKEN]).toEqual(['', undefined]);
    await last.finish({ auto: '' });
    await running.prints(/auto .*is being checked/);
    expect(filesOn(remote, 'main')).toEqual(['direct']);
    github.rules.checks = () => [{ name: 'test', conclusion: 'success' }];

    const { code, json } = await running.ended;
    expect([code, json.tasks.map(({ repo }) => repo.merged), filesOn(remote, 'main')]).toEqual([
      0,
      [false, true, true],
      ['auto', 'direct'],
    ]);
    expect(github.pulls.find(({ title }) => title === 'On open')).toMatchObject({
      state: 'open',
      body: expect.stringMatching(/^Why, for @ someone\n/),
    });
  });

  test('without --pr, nothing is pushed or asked', async () => {
    const { world, github, remote } = await pipeline([{ id: 'a', merge_policy: 'change-direct' }]);
    const { code, stderr } = await world.slipway('run', 'plan.json', ...TOUCHING);
    expect([code, github.requests, remote('branch', '--format=%(refname:short)')]).toEqual([0, [], 'main']);
    expect(stderr).toContain('only in a run with --pr');
  });
});
