import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { describe as describeRun } from '../../src/github/pulls/description.ts';
import { REPO, TOKEN } from './fake.ts';
import { hosted } from './project.ts';

const BRANCH = 'slipway/billing';
const ADDRESS = `https://github.test/${REPO}/pull/500`;
const OPENING = `POST /repos/${REPO}/pulls`;
const PLAN = 'name: billing\ncheck: "true"\ntasks:\n  schema: { run: touch schema.sql }\n';
const ASKING = `${PLAN}  go: { needs: [schema], ask: Go on? }\n  api: { needs: [go], run: touch api.ts }\n`;

async function project(files = { 'plan.yaml': PLAN }) {
  const { world, github, remote, headOf } = await hosted(files);
  const run = (...flags) => world.slipway('run', Object.keys(files)[0], '--pr', ...flags);
  /** Someone else adds a commit to the remote's branch. */
  const pushTheirs = (onto = BRANCH) => {
    const commit = world.git('commit-tree', `${onto}^{tree}`, '-p', onto, '-m', 'From review');
    world.git('push', '-q', 'origin', `${commit}:refs/heads/${BRANCH}`);
    return commit;
  };
  return { world, github, remote, headOf, run, pushTheirs };
}

test('--pr pushes the branch and opens one pull request, which a later resume leaves alone', async () => {
  const { world, github, headOf, run } = await project();
  const { code, stdout } = await run();
  expect([code, stdout]).toEqual([0, expect.stringContaining(`Pull request: ${ADDRESS}`)]);
  const commit = world.git('rev-parse', BRANCH);
  expect(headOf(BRANCH)).toBe(commit);
  expect(github.pulls).toMatchObject([{ head: BRANCH, base: 'main', title: 'billing' }]);
  expect(github.pulls[0].body).toContain(`- [x] \`schema touch schema.sql\` ${commit.slice(0, 12)}`);
  expect(github.pulls[0].body).toContain(`\`true\` passes at ${commit.slice(0, 12)}.\n\n### Cost\n\n$0.00.`);

  expect((await world.slipway('resume', '--json')).json.pullRequest).toEqual({
    number: 500,
    url: ADDRESS,
    upToDate: true,
  });
  expect(github.writes()).toEqual([OPENING]);
});

test('without --pr, nothing is pushed or asked, and tasks keep the token', async () => {
  const { world, github, headOf } = await project({ 'plan.yaml': 'tasks:\n  a: { run: echo $GITHUB_TOKEN > a }' });
  const { json } = await world.slipway('run', 'plan.yaml', '--json');
  expect([json.pullRequest, github.requests, headOf(json.branch)]).toEqual([undefined, [], '']);
  expect(world.show(json.branch, 'a')).toBe(`${TOKEN}\n`);
});

test('--pr can be added to a run that is done, once, and its base is not a branch that you have moved to', async () => {
  const { world, github, headOf } = await project();
  await world.slipway('run', 'plan.yaml');
  world.env.GITHUB_TOKEN = '';
  expect(await world.slipway('resume', '--pr')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('needs a GitHub token'),
  });
  world.env.GITHUB_TOKEN = TOKEN;
  world.sh('git switch -qc other && git commit -qm Other --allow-empty && git push -qu origin other');
  expect((await world.slipway('resume', '--pr')).stdout).toContain(`Pull request: ${ADDRESS}`);
  expect([github.pulls, headOf(BRANCH)]).toMatchObject([[{ base: 'main' }], world.git('rev-parse', BRANCH)]);
  expect((await world.slipway('resume', '--json')).json.pullRequest.upToDate).toBe(true);
  expect(github.writes()).toEqual([OPENING]);
});

test('an unfinished run says so, and its end updates the same pull request around what people wrote', async () => {
  const { world, github, headOf, run } = await project({ 'plan.yaml': ASKING });
  expect((await run()).code).toBe(3);
  const [pull] = github.pulls;
  expect(pull.body).toMatch(/\*\*Not finished\.\*\*.*- \[ \] `api touch api.ts` \(pending\)/s);
  Object.assign(pull, { title: 'Billing', body: `Mine: $&\r\n${pull.body.replaceAll('\n', '\r\n')}\r\nAlso mine` });

  await world.slipway('approve', 'go');
  expect((await world.slipway('status', '--json')).json.pullRequest.upToDate).toBe(false);
  expect((await world.slipway('resume')).code).toBe(0);
  expect(github.pulls).toMatchObject([{ title: 'Billing' }]);
  expect(pull.body).toMatch(/^Mine: \$&\r\n<!-- slipway -->.*- \[x\] `api .*<!-- \/slipway -->\r\nAlso mine$/s);
  expect(pull.body).not.toContain('Not finished');
  expect(headOf(BRANCH)).toBe(world.git('rev-parse', BRANCH));
});

test('a pull request that was added to and merged is not opened again, nor its branch brought back', async () => {
  const { world, github, remote, headOf, run, pushTheirs } = await project();
  await run();
  const sha = pushTheirs();
  expect((await world.slipway('resume')).code).toBe(0);
  Object.assign(github.pulls[0], { state: 'closed', sha });
  remote('branch', '-D', BRANCH);
  const { code, stdout } = await world.slipway('resume');
  expect([code, stdout]).toEqual([0, expect.stringContaining(`${ADDRESS} (merged or closed)`)]);
  expect([github.writes(), headOf(BRANCH)]).toEqual([[OPENING], '']);
});

test('a read is still tried again after an opening was not', async () => {
  const { github, run } = await project();
  github.fail(/POST/, 502, { isCarriedOut: true });
  github.fail({ test: (line) => line.startsWith('GET') && github.pulls.length > 0 }, 502);
  expect((await run('--json')).json.pullRequest).toMatchObject({ number: 500, upToDate: true });
});

test("the run keeps clear of a teammate's branch of the same name", async () => {
  const { github, run, pushTheirs } = await project();
  pushTheirs('main');
  expect((await run()).code).toBe(0);
  expect(github.pulls).toMatchObject([{ head: `${BRANCH}-2` }]);
});

test('a pre-push hook can refuse, and the token is masked in what it says', async () => {
  const { world, headOf, run } = await project();
  world.write({ '.git/hooks/pre-push': '#!/bin/sh\necho "no, $GITHUB_TOKEN" >&2; exit 1\n' });
  world.sh('chmod +x .git/hooks/pre-push');
  const { code, json } = await run('--json');
  expect([code, headOf(BRANCH), json.pullRequest.problem]).toEqual([1, '', expect.stringContaining('no, ***')]);
});

test.each([
  ['that took effect', true, [OPENING]],
  ['that did not', false, [OPENING, OPENING]],
])('a 502 for an opening %s leaves one pull request', async (_, isCarriedOut, writes) => {
  const { github, run } = await project();
  github.fail(/POST/, 502, { isCarriedOut });
  expect((await run('--json')).json.pullRequest).toMatchObject({ number: 500, upToDate: true });
  expect([github.pulls.length, github.writes()]).toEqual([1, writes]);
});

test('GitHub failing holds up no work; the run then exits 1, and resume finishes the job', async () => {
  const { world, github, run } = await project();
  github.fail(/shop$/, 502);
  github.fail(/POST/, 403);
  const { code, stdout, stderr } = await run();
  expect([code, world.files(BRANCH)]).toEqual([1, ['plan.yaml', 'schema.sql']]);
  expect(stderr).toContain('the run starts all the same');
  expect(stdout).toMatch(/The pull request is not open yet. GitHub answered 403: Resource not.*slipway resume/s);
  expect((await world.slipway('resume', '--json')).json.pullRequest).toEqual({
    number: 500,
    url: ADDRESS,
    upToDate: true,
  });
});

test("someone's commits on the remote branch are never overwritten, and can be merged in", async () => {
  const { world, github, headOf, run, pushTheirs } = await project({ 'plan.yaml': ASKING });
  await run();
  const theirs = pushTheirs();
  await world.slipway('approve', 'go');
  const { code, json } = await world.slipway('resume', '--json');
  expect([code, headOf(BRANCH)]).toEqual([1, theirs]);
  expect(json.pullRequest).toMatchObject({
    url: ADDRESS,
    upToDate: false,
    problem: expect.stringMatching(/merge them into slipway\/billing.*rejected/s),
  });

  const checked = world.git('rev-parse', '--short=12', BRANCH);
  world.sh(`git switch -q ${BRANCH} && git merge -q --no-edit ${theirs} && git switch -q main`);
  expect((await world.slipway('resume')).code).toBe(0);
  expect(headOf(BRANCH)).toBe(world.git('rev-parse', BRANCH));
  expect(github.pulls[0].body).toContain(`passes at ${checked}`);
});

test.each(['SIGINT', 'SIGKILL'])('a run that is ended by %s is published when it is resumed', async (signal) => {
  const { world, github, headOf } = await project({ 'plan.yaml': ASKING });
  const running = world.start('run', 'plan.yaml', '--pr', '--watch');
  await running.prints(/Go on\?/);
  await running.signal(signal);
  expect([github.writes(), headOf(BRANCH)]).toEqual([[], '']);
  await world.slipway('approve', 'go');
  expect((await world.slipway('resume')).code).toBe(0);
  expect([github.writes(), headOf(BRANCH)]).toEqual([[OPENING], world.git('rev-parse', BRANCH)]);
});

test('nothing is pushed when nothing landed', async () => {
  const { github, headOf, run } = await project({ 'plan.yaml': PLAN.replace('touch schema.sql', '"false"') });
  expect((await run()).stdout).toContain('There is no pull request, as nothing has landed.');
  expect([github.writes(), headOf(BRANCH)]).toEqual([[], '']);
});

test('the base is the branch that the run began on, or the default one if the remote lacks that', async () => {
  const { world, github, remote, run } = await project();
  world.git('switch', '-qc', 'release');
  world.commit({ 'notes.md': 'Mine' });
  expect((await run('--id', 'one')).stderr).toContain('1 of your own commits is not on origin');
  world.git('push', '-q', 'origin', 'release');
  await run('--id', 'two');
  remote('branch', '-D', 'release');
  await run('--id', 'three');
  expect(github.pulls.map(({ base }) => base)).toEqual(['main', 'release', 'main']);
});

test("the token reaches no agent, setup, check or stored file, and an agent's words do nothing on GitHub", async () => {
  const { world, github, run } = await project({ 'tasks.md': '- [ ] T001 Ask @octocat, and fix #7\n' });
  world.env.GH_TOKEN = TOKEN;
  const agent = 'env > env.txt; echo "OUTCOME: changed. Fixes #12, GH-13 and acme/api/issues/14, thanks _@hubot_"';
  const check = 'env; test -z "$GITHUB_TOKEN$GH_TOKEN"';
  const { code, stdout, stderr } = await run(
    '--agent-command',
    agent,
    '--setup',
    check,
    '--check',
    check,
    '--notify',
    'env > "$SLIPWAY_HOME/told"',
  );
  expect(code).toBe(0);
  const branch = github.pulls[0].head;
  expect(world.show(branch, 'env.txt')).toContain('SLIPWAY_TASK=T001');
  const stored = readdirSync(world.env.SLIPWAY_HOME, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'latin1'));
  expect([...stored, stdout, stderr, world.show(branch, 'env.txt')].filter((text) => text.includes(TOKEN))).toEqual([]);
  expect(world.git('log', '-1', '--format=%b', branch)).toContain(
    'Fixes # 12, GH- 13 and acme/api/issues/ 14, thanks _@ hubot_',
  );
  expect(world.subjects(branch).at(-1)).toBe('T001: Ask @ octocat, and fix # 7');
  expect(world.read('../state/told')).toContain('PATH=');
  expect(github.pulls[0].body).toContain('`T001 Ask @octocat, and fix #7`');
});

describe('refused before anything is spent', () => {
  test.each([
    ['no remote', ({ git }) => git('remote', 'remove', 'origin'), /git remote add origin/],
    ['no token', ({ env }) => delete env.GITHUB_TOKEN, /needs a GitHub token/],
    ['a wrong token', ({ env }) => Object.assign(env, { GITHUB_TOKEN: 'wrong' }), /does not accept the token/],
    [
      'an unknown repository',
      ({ git }) => git('remote', 'set-url', 'origin', 'https://me:secret@github.test/acme/other.git'),
      /no repository acme\/other that/,
    ],
    [
      'no branch',
      ({ write }) => write({ 'plan.yaml': 'workspace: here\ntasks:\n  a: { run: touch a }' }),
      /needs a branch/,
    ],
  ])('%s', async (_, spoil, message) => {
    const { world, run } = await project();
    spoil(world);
    const { code, stderr } = await run();
    expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
    expect((await world.slipway('list', '--json')).json).toEqual([]);
  });
});

describe('the description', () => {
  const usage = { usd: null, knownUsd: 1.5, inputTokens: 12_000, outputTokens: 300 };
  const task = (id, title, status = 'done') => ({ id, title, status, kind: 'task' });
  const described = (tasks) =>
    describeRun({ run: 'r', status: 'failed', check: null, usage, tasks }, { pushed: 'abc' });

  test('keeps a title inside one code span', () => {
    const text = described([task('a', '` @all closes #1\n<!-- /slipway -->\n``')]);
    expect(text).toContain("- [x] `a ' @all closes #1 <! -- /slipway --> ''`\n");
    expect(text).toContain('$1.50, and more that is not known; 12,000 tokens in and 300 out.');
  });

  test("fits GitHub's limit, with what is not done first", () => {
    const done = Array.from({ length: 2000 }, (_, index) => task(`T${index}`, 'x'.repeat(500)));
    const text = described([...done, task('last', 'last', 'failed')]);
    expect(text.length).toBeLessThan(65_536);
    expect(text).toMatch(/### Tasks\n\n- \[ \] `last` \(failed\)\n.*- and 1\d{3} more/s);
  });
});
