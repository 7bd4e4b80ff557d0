import { existsSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { makeWorld, writeFiles } from '../support/world.ts';
import { fakeGitHub, REPO, TOKEN } from './fake.ts';

const EPIC = `${REPO}#100`;
const LEDGER = 'temp/epic-100/lifecycle.ndjson';

const checkpoint = (state, by = 'owner') => ({
  by,
  body: `<!-- ap:structured-comment type="epic-run-state" -->\r\n\r\n\`\`\`json\r\n${JSON.stringify({ version: 2, epicId: 100, concurrencyCap: 3, ...state })}\r\n\`\`\``,
});
const pending = (...ids) => Object.fromEntries(ids.map((id) => [id, { status: 'pending' }]));
const changing = (path) => `## Changes\n- ${JSON.stringify({ path, assumption: 'creates' })}\n`;
const labelled = (state) => ({ labels: ['type::story', `agent::${state}`] });
const event = (name, storyId, minutesAgo = 0, more = {}) =>
  JSON.stringify({
    kind: 'emitted',
    ts: new Date(Date.now() - minutesAgo * 60_000).toISOString(),
    event: name,
    payload: { storyId, ...more },
  });
const start = (story, minutesAgo) => event('story.dispatch.start', story, minutesAgo);
const end = (story) => event('story.dispatch.end', story, 0, { outcome: 'failed' });

/** The epic #100, with `stories` as its sub-issues. */
async function epicOf(stories, { comments = [], ledger = undefined } = {}) {
  const world = makeWorld();
  const github = await fakeGitHub(world);
  github.set({ ...stories, 100: { labels: ['type::epic'], subs: Object.keys(stories).map(Number), comments } });
  if (ledger) world.write({ [LEDGER]: `${ledger.join('\n')}\n` });
  const tick = (...flags) => world.slipway('tick', EPIC, '--json', ...flags);
  const next = async (...flags) => {
    const { 'in-flight': _, stories: started, ...action } = (await tick(...flags)).json.nextAction;
    return started ? started.map(({ id }) => id) : action;
  };
  return { world, github, tick, next };
}
const observing = (...waitingOn) => ({ kind: 'observe', waitingOn });
const stuck = (...stuckStories) => ({ kind: 'halt', reason: 'unsatisfiable-dependency', stuckStories });
const COMPLETE = { kind: 'epic-complete' };

describe("mandrel's decision table", () => {
  test('an empty scope is complete, with a warning', async () => {
    const { tick } = await epicOf({});
    const stderr = expect.stringContaining('has no stories');
    expect(await tick()).toMatchObject({ code: 0, json: { nextAction: COMPLETE }, stderr });
  });

  test('a blocked story stops only its dependents', async () => {
    const { github, tick, next } = await epicOf({ 1: labelled('blocked'), 2: { body: 'blocked by #1' }, 3: {} });
    expect((await tick()).json).toEqual({
      nextAction: { kind: 'dispatch', stories: [{ id: 3, title: 'Story 3' }], 'in-flight': [] },
      blockedStories: [{ storyId: 1, reason: 'agent::blocked', detail: 'Story 1' }],
      gateFailures: [],
      readyCount: 1,
      inFlight: [],
    });
    github.set({ 3: { closed: 'completed' } });
    expect(await next()).toEqual(observing(1));
  });

  test('a cycle halts, even among done stories', async () => {
    const { tick } = await epicOf({
      1: { body: 'blocked by #3' },
      2: { body: 'blocked by #3', closed: 'completed' },
      3: { links: [4], closed: 'completed' },
      4: { body: 'blocked by #2', closed: 'completed' },
    });
    expect((await tick()).json).toMatchObject({
      nextAction: { kind: 'halt', reason: 'dependency-cycle', stuckStories: [2, 3, 4], cycle: [3, 4, 2] },
      readyCount: 1,
    });
  });

  test('what is ready is dispatched into the free slots, and the rest is observed', async () => {
    const stories = { 1: labelled('executing'), 2: {}, 3: labelled('review-spec'), 4: labelled('ready'), 5: {} };
    const { github, tick, next } = await epicOf(stories, { ledger: [start(1), start(2)] });
    expect(await next('--jobs', '3')).toEqual([3]);
    github.set({ 3: { labels: ['Agent::Closing'] } });
    expect((await tick('--jobs', '3')).json).toMatchObject({
      nextAction: { ...observing(1, 2, 3), 'in-flight': [1, 2] },
      readyCount: 0,
      inFlight: [1, 2],
    });
  });

  test('all done is complete', async () => {
    const { next } = await epicOf({ 1: labelled('done'), 2: { closed: 'completed', ...labelled('blocked') } });
    expect(await next()).toEqual(COMPLETE);
  });

  test('a cap of 0 halts', async () => {
    const comments = [checkpoint({ concurrencyCap: 'three', stories: pending(1, 2) })];
    expect(await (await epicOf({ 1: {}, 2: {} }, { comments })).next()).toEqual(stuck(1, 2));
  });
});

describe('where mandrel goes wrong', () => {
  test('no two stories share a path, running ones included', async () => {
    const { next } = await epicOf({
      1: { ...labelled('executing'), body: changing('src/api/**') },
      2: { body: changing('./src/api/export.ts') },
      3: { body: changing('src/db.ts') },
      4: { body: changing('src/db.ts') },
      5: { body: `${changing('src/ui.ts')}## References\n- {"path":"src/db.ts","assumption":"exists"}` },
    });
    expect(await next()).toEqual([3, 5]);
  });

  test('the story that holds up the most goes first', async () => {
    const { next } = await epicOf({
      ...{ 1: {}, 2: {}, 3: {}, 4: {} },
      ...{ 5: { links: [2, 3] }, 6: { links: [3] }, 7: { links: [4] }, 8: { links: [7] } },
    });
    expect(await next('--jobs', '1')).toEqual([4]);
    expect(await next('--jobs', '2')).toEqual([3, 4]);
  });

  test('every dependency counts, but none on the story itself or its epic', async () => {
    const { github, next } = await epicOf({
      1: labelled('done'),
      2: labelled('executing'),
      3: { body: 'blocked by #1, #2, #3, #100' },
    });
    expect(await next()).toEqual(observing(2));
    github.set({ 2: labelled('done') });
    expect(await next()).toEqual([3]);
  });

  test('a dependency outside the epic is waited for', async () => {
    const { github, next } = await epicOf({ 1: { body: 'depends on #50' }, 2: { links: ['acme/api#1'] } });
    github.set({ 50: { pull: true }, 'acme/api#1': {} });
    expect(await next()).toEqual(observing(2, 50));
    github.set({ 50: { closed: 'completed' }, 'acme/api#1': { closed: 'completed' } });
    expect(await next()).toEqual([1, 2]);
  });

  test.each([
    ['a mistyped number', undefined, /#1 needs #50, which does not exist/],
    ['a duplicate', { closed: 'duplicate' }, /closed without being done/],
    ['a declined pull request', { pull: true, closed: 'not_planned' }, /closed without being done/],
  ])('%s satisfies nothing', async (_, needed, reason) => {
    const { github, tick } = await epicOf({ 1: { body: 'depends on #50' } });
    if (needed) github.set({ 50: needed });
    const { json, stderr } = await tick();
    expect(json.nextAction).toMatchObject(stuck(1));
    expect(stderr).toMatch(reason);
  });

  test('a story closed as not planned satisfies nothing until a person says so', async () => {
    const { github, next } = await epicOf({ 1: { closed: 'not_planned' }, 2: { links: [1] }, 3: { links: [2] } });
    expect(await next()).toEqual(stuck(2, 3));
    github.set({ 1: labelled('done') });
    expect(await next()).toEqual([2]);
  });

  test('a retried story is in flight, and a closed one is not', async () => {
    const notEmitted = start(3).replace('emitted', 'completed');
    const ledger = [`\uFEFF${start(1)}\r`, end(1), '{"kind":"emi', '', start(1), start(2), notEmitted, start(77)];
    const { tick } = await epicOf({ 1: {}, 2: { closed: 'completed' }, 3: {} }, { ledger });
    const { json, stderr } = await tick('--jobs', '2');
    expect(json).toMatchObject({ nextAction: { stories: [{ id: 3 }] }, inFlight: [1] });
    expect(stderr).toContain('lifecycle.ndjson:3: this line is no ledger record, and is skipped.');
  });

  test('a failed story names its gate, and is not dispatched again', async () => {
    const comments = [checkpoint({ stories: { 1: { status: 'failed' }, 2: { status: 'failed' } } })];
    const ledger = [start(1), event('close-validate.end', 1, 0, { ok: false, failedGate: 'lint' }), end(1)];
    const { tick } = await epicOf({ 1: {}, 2: {} }, { comments, ledger });
    expect((await tick()).json).toMatchObject({
      nextAction: stuck(1, 2),
      gateFailures: [
        { storyId: 1, gate: 'lint', detail: 'Story 1' },
        { storyId: 2, gate: 'unspecified', detail: 'Story 2' },
      ],
    });
  });

  test("a story added after preparation is seen, under the newest checkpoint's cap", async () => {
    const comments = [checkpoint({ plan: [] }), checkpoint({ concurrencyCap: 2, stories: { ...pending(1), x: {} } })];
    const { github, next } = await epicOf({ 2: {}, 3: {} }, { comments });
    github.set({ 1: {} });
    expect(await next('--jobs', '8')).toEqual([1, 2]);
  });
});

describe('the stories', () => {
  test('are the sub-issues and the checklist, without what is labelled as something else', async () => {
    const { github, tick } = await epicOf({ 1: {}, 2: { labels: ['context::prd'] }, 3: { labels: ['type::task'] } });
    github.set({ 100: { body: '- [x] #4\n- [ ] #1\n- [ ] #5' }, 4: {}, 5: { pull: true }, 6: { body: 'Epic: #100' } });
    const { json, stderr } = await tick();
    expect(json.nextAction.stories.map(({ id }) => id)).toEqual([1, 4]);
    expect(stderr).toBe('Warning: #3 is not taken as a story, as it is labelled type::task.\n');
  });

  test('are else those that name the epic, also on a server with no sub-issues', async () => {
    const { github, next } = await epicOf({});
    github.fail(/sub_issues/, 404);
    github.set({ 1: { body: 'parent: #100' }, 2: { body: 'Epic: #1000' }, 3: { body: 'EPIC: #100' } });
    expect(await next()).toEqual([1, 3]);
  });

  test('are all read, though one is nested too deep', async () => {
    const { json, stderr } = await (await epicOf({ 1: { body: '>'.repeat(8000) }, 2: {} })).tick();
    expect(json.readyCount).toBe(2);
    expect(stderr).toContain('#1, line 1: its paths are not read');
  });

  test('in another repository keep the epic from being complete', async () => {
    const { github, next } = await epicOf({});
    github.set({ 100: { subs: ['acme/api#1'] }, 'acme/api#1': {} });
    expect(await next()).toEqual(observing());
    github.set({ 'acme/api#1': { closed: 'completed' } });
    expect(await next()).toEqual(COMPLETE);
  });
});

describe('people without write access', () => {
  const stories = { 1: { by: 'writer' }, 2: { by: 'reader' }, 3: { by: 'stranger', labels: ['type::story'] } };

  test('start nothing until their story is approved', async () => {
    const { github, tick, next } = await epicOf(stories);
    expect(await next()).toEqual([1]);
    github.set({ 1: labelled('done'), 2: labelled('ready') });
    expect(await next()).toEqual([2]);
    github.set({ 2: labelled('done') });
    const { json, stderr } = await tick();
    expect(json.nextAction).toMatchObject(observing(3));
    expect(stderr).toContain('#3 is by someone without write access');
  });

  test('are told by their association when the token may not ask', async () => {
    const { github, next } = await epicOf(stories);
    github.fail(/permission/, 403, { times: Infinity });
    expect(await next()).toEqual([2]);
  });

  test('have none of their text read, be their issues open or closed', async () => {
    const { github, next } = await epicOf({
      1: {},
      2: { by: 'stranger', body: 'blocked by #3, #77' },
      3: { by: 'stranger', body: 'blocked by #2', closed: 'completed' },
    });
    expect(await next()).toEqual([1]);
    expect(github.requests.join()).not.toContain('issues/77');
  });

  test('cannot forge a checkpoint', async () => {
    const comments = [
      checkpoint({ concurrencyCap: 1, stories: pending(1, 2) }, 'helper[bot]'),
      checkpoint({ concurrencyCap: 9, stories: pending(1, 2, 3) }, 'stranger'),
    ];
    const { json, stderr } = await (await epicOf(stories, { comments })).tick();
    expect(json.nextAction.stories).toEqual([{ id: 1, title: 'Story 1' }]);
    expect(stderr).toContain('comment/2 is ignored');
  });
});

describe('the API', () => {
  test('150 stories take four requests, are read through a 502 and both rate limits, and nothing is changed', async () => {
    const numbers = Array.from({ length: 150 }, (_, index) => 101 + index);
    const chain = numbers.map((number) => [number, { body: number < 250 ? `blocked by #${number + 1}` : '' }]);
    const comments = [{ body: 'Looks good' }];
    const { world, github, next } = await epicOf(Object.fromEntries(chain), { comments });
    expect(await next()).toEqual([250]);
    expect(github.requests).toHaveLength(4);

    github.fail(/100$/, 502);
    github.fail(/comments/, 'primary');
    github.fail(/sub_issues/, 'secondary');
    expect(await next()).toEqual([250]);
    expect(github.writes()).toEqual([]);
    expect([existsSync(world.env.SLIPWAY_HOME), world.git('status', '--porcelain')]).toEqual([false, '']);
  });

  test('the token is GITHUB_TOKEN, GH_TOKEN or that of gh', async () => {
    const { world, tick, next } = await epicOf({ 1: {} });
    Object.assign(world.env, { GITHUB_TOKEN: '', GH_TOKEN: TOKEN });
    expect(await next()).toEqual([1]);
    delete world.env.GH_TOKEN;
    expect((await tick()).json.error).toMatch(/or it is private. Set GITHUB_TOKEN/);
    writeFiles(world.env.PATH, { gh: `#!/bin/sh\ntest "$*" = "auth token --hostname 127.0.0.1" && echo ${TOKEN}\n` });
    world.sh('chmod +x "$PATH/gh"');
    expect(await next()).toEqual([1]);
  });

  test.each(['wrong-secret', 'two\nlines-secret'])('the bad token %j is not shown', async (token) => {
    const { world, tick } = await epicOf({ 1: {} });
    world.env.GITHUB_TOKEN = token;
    const { json, stdout, stderr } = await tick();
    expect(json.error).toMatch(/token.*gh auth login/);
    expect(stdout + stderr).not.toContain('secret');
  });
});

describe('errors name their phase', () => {
  test.each([
    [['100'], /Write OWNER\/REPO#NUMBER/],
    [[`${REPO}#7`], /There is no issue acme\/shop#7/],
    [[EPIC, '--jobs', '0'], /--jobs/],
    [[EPIC, '--check-idle', 'soon'], /--check-idle/],
  ])('tick %j', async (args, message) => {
    const { code, json } = await (await epicOf({})).world.slipway('tick', ...args, '--json');
    expect([code, json]).toEqual([2, { phase: 'invalid-input', error: expect.stringMatching(message) }]);
  });

  test.each([
    ['old-shape-checkpoint', checkpoint({ currentWave: 1 }), /old shape.*Prepare the epic again/],
    ['checkpoint-read', { body: checkpoint({}).body.replace('{', '') }, /no `json` block with an object/],
    ['story-fetch', checkpoint({ stories: pending(9) }), /lists #9, which does not exist/],
  ])('%s', async (phase, comment, message) => {
    const { code, json } = await (await epicOf({ 1: {} }, { comments: [comment] })).tick();
    expect([code, json]).toEqual([2, { phase, error: expect.stringMatching(message) }]);
  });

  test('a link that cannot be read is not taken for none', async () => {
    const { github, tick } = await epicOf({ 1: {}, 2: { links: [1] } });
    github.fail(/blocked_by/, 403);
    expect(await tick()).toMatchObject({ code: 1, json: { phase: 'story-fetch' } });
  });
});

describe('--check-idle', () => {
  test('reports the stories in flight with no recent event or commit', async () => {
    const ledger = [1, 2, 3, 4, 5].map((story) => start(story, 90)).concat(event('story.heartbeat', 2, 5), end(5));
    const { world, tick } = await epicOf({ 1: {}, 2: {}, 3: {}, 4: { closed: 'completed' }, 5: {} }, { ledger });
    world.git('branch', 'story-3');
    const { code, json } = await tick('--check-idle', '30');
    expect([code, json]).toEqual([
      1,
      {
        kind: 'wave-stall',
        epicId: 100,
        thresholdMinutes: 30,
        checkedAt: expect.any(String),
        stalled: [{ storyId: 1, lastEventAt: JSON.parse(ledger[0]).ts, idleMinutes: expect.closeTo(90, -1) }],
        inFlight: [1, 2, 3],
      },
    ]);
    expect(await tick('--check-idle', '120')).toMatchObject({ code: 0, json: { stalled: [] } });
  });

  test('goes by the ledger when GitHub does not answer', async () => {
    const { github, tick } = await epicOf({ 1: {} }, { ledger: [start(1, 90)] });
    github.fail(/./, 403);
    const { json, stderr } = await tick('--check-idle', '30');
    expect(json.stalled).toMatchObject([{ storyId: 1 }]);
    expect(stderr).toContain('going by the ledger alone');
  });
});

test('a person is told why each story waits, in plain text', async () => {
  const { world } = await epicOf({
    1: labelled('done'),
    2: { title: '\u001b[2JExport', body: changing('a.ts') },
    3: { body: changing('a.ts') },
    4: { links: [2] },
    15: labelled('executing'),
  });
  expect((await world.slipway('tick', EPIC)).stdout).toBe(`  · #2   Export  can start
  · #3   Story 3  shares a path with #2
  · #4   Story 4  waits for #2
  ▸ #15  Story 15  is being worked on

acme/shop#100: 1 of 5 stories done. Start #2.
`);
});
