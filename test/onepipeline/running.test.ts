import { expect, test } from 'vitest';
import { byTask } from '../support/world.ts';
import { makeStage, node, planOf } from './stage.ts';

test('nodes start in list order, a failure holds only its descendants, and a converted plan does the same', async () => {
  const tasks = [
    node('2', { task: 'Keep ${{ this }} as it is.', persona: 'planner' }),
    node('1', { task: '$ false' }),
    node('a b/c'),
    node('mute', { task: '$ false' }),
    node('held', { deps: ['1'] }),
    { id: 'noted', task: 'Nothing changes.', expects_no_diff: true, deps: ['a b/c'] },
    { id: 'sign', kind: 'human', task: 'Sign it.', deps: ['noted'] },
  ];
  const stage = makeStage({ 'plan.json': planOf(tasks, { concurrency: 1 }) });
  const { json } = await stage.slipway('run', 'plan.json', '--json');
  const statuses = {
    2: 'done',
    1: 'failed',
    mute: 'failed',
    'a%20b%2Fc': 'done',
    held: 'pending',
    noted: 'done',
    sign: 'waiting',
  };
  const order = ['2 planner', '1 engineer', 'a%20b%2Fc engineer', ...Array(3).fill('mute engineer')];
  expect(byTask(json)).toEqual(statuses);
  expect(stage.order()).toEqual(order);
  expect(stage.promptOf('2')).toBe('Keep ${{ this }} as it is.');
  expect(stage.read('2.txt')).toBe('2\n');

  stage.write({ 'native.yaml': (await stage.slipway('convert', 'plan.json')).stdout });
  expect(byTask((await stage.slipway('run', 'native.yaml', '--json')).json)).toEqual(statuses);
  expect(stage.order()).toEqual([...order, ...order]);
});

test("a wait on another run's node holds no slot, and is met while driven and at resume", async () => {
  const stage = makeStage({
    'up.json': planOf(
      ['first', 'second one'].map((id) => ({ id, kind: 'human', task: 'Say so.' })),
      { name: 'up' },
    ),
    'down.json': planOf(
      [
        node('early', { deps: ['run:up#first'], task: '$ echo > early' }),
        node('late', { deps: ['run:up#second one'] }),
        node('busy', { task: '$ until [ -e early ]; do sleep 0.05; done' }),
      ],
      { name: 'down', concurrency: 2 },
    ),
  });
  const down = stage.start('run', 'down.json');
  await down.prints(/busy/);
  await stage.slipway('run', 'up.json');
  await stage.slipway('approve', 'first', '--run', 'up');
  expect((await down.ended).code).toBe(3);
  expect(stage.order()).toEqual(['busy engineer', 'early engineer']);
  expect((await stage.slipway('why', 'late', '--run', 'down')).stdout).toContain(
    'until task second%20one of run up is done',
  );
  expect((await stage.slipway('inbox', '--run', 'down', '--json')).json).toEqual([]);

  await stage.slipway('approve', 'second%20one', '--run', 'up');
  expect((await stage.slipway('resume', 'down')).code).toBe(0);
  expect(stage.order()?.at(-1)).toBe('late engineer');
});

test("steps share a branch under their repository's setup and check, and pause at a person", async () => {
  const steps = [
    node('last', { deps: ['look'], task: '$ test -e ready && test -e api.build.txt && echo > last' }),
    node('build'),
    { id: 'look', kind: 'human', task: 'Look.' },
    node('mended', { task: '$ if [ -e bad ]; then rm bad; echo > good; else echo > bad; fi' }),
  ];
  const stage = makeStage(
    { 'plan.json': planOf([{ id: 'api', repo: 'o/api', branch: 'feature', steps }, node('build', { repo: 'o/web' })]) },
    { 'o/api': { 'slipway.yaml': 'setup: exit 4\n' }, 'o/web': {} },
  );
  expect((await stage.slipway('run', 'plan.json')).stdout).toContain('o-api/slipway.yaml');
  expect(stage.order()).toEqual(['build/work engineer']);
  stage.write({ '../o-api/slipway.yaml': 'setup: touch ready\ncheck: test ! -e bad\n' });
  stage.gitIn('o/api', 'commit -qa --amend --no-edit');
  const paused = await stage.slipway('resume', '--retry', '--json');
  expect([paused.code, byTask(paused.json)]).toEqual([3, { api: 'running', build: 'done' }]);
  expect(stage.filesIn('o/api', 'feature')).toEqual(['README.md', 'api.build.txt', 'slipway.yaml']);
  const { branch } = byTask(paused.json, 'repo').build;
  expect(stage.filesIn('o/web', branch)).toEqual(['README.md', 'build.work.txt']);

  // As if the coordinator had died between journaling a landing and moving the branch.
  stage.gitIn('o/api', 'branch -f feature main');
  await stage.slipway('resume');
  expect(stage.filesIn('o/api', 'feature')).toContain('api.build.txt');

  await stage.slipway('approve', 'api');
  const { code, stdout } = await stage.slipway('resume');
  expect(code).toBe(0);
  expect(stdout).toContain('api: feature in o/api, not merged into main');
  expect(stage.filesIn('o/api', 'feature')).toEqual(['README.md', 'api.build.txt', 'good', 'last', 'slipway.yaml']);
  expect((await stage.slipway('diff', 'api')).stdout).toContain('+api.build');
  for (const repo of ['o/api', 'o/web']) {
    expect(stage.gitIn(repo, 'status --porcelain') + stage.gitIn(repo, 'log --format=%s main')).toBe('Start');
    expect(stage.gitIn(repo, 'worktree list').split('\n')).toHaveLength(1);
  }
});

test('local-direct merges checked work into a base that has moved, and never into a checkout', async () => {
  const direct = (id, more = {}) => node(id, { repo: 'api', merge_policy: 'local-direct', ...more });
  const after = direct('c', { deps: ['a', 'b'], task: '$ cat a.work.txt b.work.txt > both' });
  const stage = makeStage(
    { 'plan.json': planOf([direct('a'), direct('b'), after]) },
    { api: { 'slipway.yaml': 'check: ls *.md *.txt | tr -d "\\n" >> "$LOG/order"; echo >> "$LOG/order"\n' } },
  );
  const blocked = await stage.slipway('run', 'plan.json');
  expect(blocked.code).toBe(1);
  expect(blocked.stdout).toContain('main is checked out in');
  expect(stage.gitIn('api', 'log --format=%s main')).toBe('Start');

  stage.gitIn('api', 'switch -q --detach');
  const { code, json } = await stage.slipway('resume', '--retry', '--json');
  expect([code, byTask(json, 'repo').c.merged]).toEqual([0, true]);
  expect(stage.gitIn('api', 'show main:both')).toBe('a.work\nb.work');
  expect(stage.gitIn('api', 'log --format=%s main').split('\n')).toHaveLength(4);
  // The check saw both together before c started.
  const order = stage.order() ?? [];
  expect(order.slice(0, order.indexOf('c/work engineer'))).toContain('README.mda.work.txtb.work.txt');
});

test('resume goes on from a branch and skips its completed steps, and what cannot start fails alone', async () => {
  const steps = [node('one'), node('two', { deps: ['one'] })];
  const resumed = (id, resume) => ({ id, repo: 'api', steps, resume });
  const tasks = [
    resumed('on', { branch: 'old', completed_steps: ['one'] }),
    resumed('gone', { branch: 'nowhere' }),
    resumed('astray', { branch: 'main~0', checkpoint: 'abc123' }),
    node('same', { repo: 'api', branch: 'main' }),
    { id: 'cycle', repo: 'api', steps: [node('x', { deps: ['x'] })] },
  ];
  const stage = makeStage(
    { 'plan.json': planOf(tasks), 'other.json': planOf([node('a', { repo: 'web' })]) },
    { api: {} },
  );
  stage.gitIn('api', 'switch -qc old && touch earlier && git add -A && git commit -qm Earlier && git switch -q main');
  const { json } = await stage.slipway('run', 'plan.json', '--json');
  expect(byTask(json, 'reason')).toEqual({
    gone: expect.stringContaining('no branch nowhere to resume'),
    astray: expect.stringContaining('git takes no branch named "main~0"'),
    same: expect.stringContaining('both its branch and its base'),
    cycle: expect.stringContaining('invalid-node'),
  });
  expect(stage.filesIn('api', 'old')).toEqual(['README.md', 'earlier', 'on.two.txt']);

  const remedy = '`repos: { "web": PATH }`';
  expect(await stage.slipway('validate', 'other.json')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(remedy),
  });
  expect(await stage.slipway('run', 'other.json')).toMatchObject({ code: 2, stderr: expect.stringContaining(remedy) });
});

test('a native task that is skipped does not wait for another run', async () => {
  const plan = 'tasks:\n  a: { value: x, if: "false" }\n  b: { needs: a, value: x, waitsFor: "none#t" }\n';
  expect((await makeStage({ 'plan.yaml': plan }).slipway('run', 'plan.yaml')).code).toBe(0);
});

test('a conflict with the base is repaired, though the coordinator is killed at every step', async () => {
  const direct = (id) => node(id, { repo: 'api', merge_policy: 'local-direct', task: `$ echo ${id} >> README.md` });
  const stage = makeStage({ 'plan.json': planOf([direct('a'), direct('b')]) }, { api: { 'README.md': '' } });
  const resolver =
    'if grep -q "^<<<" README.md; then cat > /dev/null; printf "a\\nb\\n" > README.md; else sh $LOG/../agent.sh; fi';
  stage.gitIn('api', 'switch -q --detach');
  stage.env.NODE_OPTIONS = `--import ${new URL('../support/crash.mjs', import.meta.url)}`;
  let { code } = await stage.slipway('run', 'plan.json', '--agent-command', resolver);
  let crashes = 0;
  for (; code === null; crashes++) ({ code } = await stage.slipway('resume'));
  expect([code, crashes > 8]).toEqual([0, true]);
  expect(stage.gitIn('api', 'show main:README.md')).toBe('a\nb');
  expect(stage.gitIn('api', 'log --format=%s main').split('\n')).toHaveLength(3);
  expect(stage.order()?.sort()).toEqual(['a/work engineer', 'b/work engineer']);
});

test('a base that is in use under another name or by a bisection stays, and nodes on one branch take turns', async () => {
  const plan = planOf([
    node('alias', { repo: 'api', merge_policy: 'local-direct', base_branch: 'master' }),
    node('one', { repo: 'api', branch: 'shared' }),
    node('two', { repo: 'api', branch: 'shared' }),
    node('hiding', { repo: 'api', branch: 'refs/heads/main' }),
  ]);
  const stage = makeStage({ 'plan.json': plan }, { api: {} });
  stage.gitIn('api', 'symbolic-ref refs/heads/master refs/heads/main');
  const { stdout } = await stage.slipway('run', 'plan.json');
  expect(stdout).toMatch(/would hide another ref[\s\S]*master is checked out in/);
  expect(stage.filesIn('api', 'shared')).toEqual(['README.md', 'one.work.txt', 'two.work.txt']);

  const retried = async () => {
    await stage.slipway('retry', 'alias');
    return (await stage.slipway('resume')).stdout;
  };
  stage.gitIn('api', 'bisect start && git switch -q --detach 2>&1');
  expect(await retried()).toContain('for a rebase or a bisection');
  stage.gitIn('api', 'bisect reset 2>&1 && git switch -q --detach');
  await retried();
  expect(stage.filesIn('api', 'main')).toContain('alias.work.txt');
});
