import { execFileSync, spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { recordings } from '../../examples/demo/replay/recordings.js';
import { byTask, makeWorld } from '../support/world.ts';
import { startHarness } from './harness.ts';
import { startRelay } from './relay.ts';

const AGENTS = [
  { agent: 'claude', title: 'Claude Code', other: 'codex', remedy: 'claude auth login' },
  { agent: 'codex', title: 'Codex', other: 'claude', remedy: 'codex login' },
];
const BRANCH = 'slipway/tabulate';
const TASKS = 'specs/001-tabulate/tasks.md';
const REGISTRY = 'src/formats/index.js';
const CONFLICT = 'Git left conflicts in';
const INTERRUPTED = 'An earlier attempt at this task was interrupted';

const write = (path, content = 'new\n') => ({ write: { path, content } });
const promptOf = (id) => `Do task ${id} of a task list`;
const occurrences = (text, part) => text.split(part).length - 1;

/** What the model server counts for this many replies. */
const tokensOf = (replies) => ({ inputTokens: 100 * replies, outputTokens: 20 * replies });

/** A world whose agents talk to a model that plays `scripts[part of a prompt]`. */
async function scripted(scripts, files, options) {
  const harness = await startHarness({ rules: Object.entries(scripts).map(([match, turns]) => ({ match, turns })) });
  const model = await startRelay(harness);
  onTestFinished(() => {
    model.close();
    return harness.close();
  });
  return { world: makeWorld(files, { ...options, env: harness.env }), model, bin: harness.bin };
}

function turnsOf({ steps, answer }) {
  const calls = steps.map(({ write, append, run }) =>
    write ? { write } : { shell: run ?? `echo "${append.line}" >> ${append.path}` },
  );
  return [...calls, { text: answer }];
}

function exampleScripts() {
  const steps = Object.values(recordings).flatMap((recording) => recording.steps);
  const lines = steps.flatMap(({ append }) => (append ? `"${append.line}"` : []));
  return {
    // First, since a repair's prompt also holds the task's own.
    [CONFLICT]: [
      { shell: `printf '%s\\n' ${lines.join(' ')} > ${REGISTRY}` },
      { text: 'OUTCOME: changed - kept both' },
    ],
    ...Object.fromEntries(Object.entries(recordings).map(([id, recording]) => [promptOf(id), turnsOf(recording)])),
  };
}

/** The processes below `pid`, parents first. */
function descendants(pid) {
  const table = execFileSync('ps', ['-A', '-o', 'pid=,ppid='], { encoding: 'utf8' });
  const rows = Array.from(table.matchAll(/(\d+) +(\d+)/g), (row) => row.slice(1).map(Number));
  const family = [pid];
  for (const member of family) family.push(...rows.flatMap(([child, parent]) => (parent === member ? child : [])));
  return family.slice(1);
}

describe.each(AGENTS)('$title', ({ agent, title, other, remedy }) => {
  test('takes the example to a green, fully ticked branch, though the coordinator is killed', async () => {
    const scripts = exampleScripts();
    const { world, model } = await scripted(scripts, {}, { git: false });
    const midTurn = model.hold(promptOf('T005'), 'export function table');
    const demo = world.start('demo', '.', '--agent', agent);
    const release = await midTurn;
    await demo.signal('SIGKILL');

    const { json: orphaned } = await world.slipway('status', '--json');
    expect(orphaned.status).toBe('stopped');
    expect(byTask(orphaned)).toMatchObject({ T004: 'done', T005: 'running', T006: 'pending' });
    const resumed = world.start('resume', '--json');
    await resumed.prints(/Resuming/);
    release();
    const { code, json, stderr } = await resumed.ended;

    expect(code, stderr).toBe(0);
    expect(json.tasks.flatMap((task) => task.denied ?? [])).toEqual([]);
    expect(world.show(BRANCH, TASKS)).toBe(world.read(TASKS).replaceAll('- [ ]', '- [x]'));
    const [, ...commits] = world.git('rev-list', '--reverse', `main..${BRANCH}`).split('\n');
    expect(commits.toSorted()).toEqual(json.tasks.map((task) => task.commit).toSorted());

    const repaired = json.tasks.filter((task) => task.attempts > 1);
    expect(repaired).toMatchObject([{ id: expect.stringMatching(/T00[78]/), attempts: 2 }]);
    const repair = model.answered.find((request) => request.includes(CONFLICT));
    expect(repair).toContain(recordings[repaired[0].id].answer);

    // One reply for each turn of the script: a turn that ran twice would be one too many.
    const replies = Object.values(scripts).flat().length;
    expect(model.answered).toHaveLength(replies);
    expect(json.usage).toMatchObject(tokensOf(replies));
    if (agent === 'codex') expect(json.usage.usd).toBeNull();
    else {
      const price = byTask(json, 'usage').T001.usd / scripts[promptOf('T001')].length;
      expect(price).toBeGreaterThan(0);
      expect(json.usage.usd).toBeCloseTo(price * replies, 6);
    }

    expect((await world.slipway('accept')).code).toBe(0);
    const tap = execFileSync('node', ['--test', '--test-reporter=tap'], { cwd: world.repo, env: world.env });
    expect(tap.toString()).toMatch(/# pass 9\n# fail 0/);
  }, 600_000);

  /** A one-task run whose agent has written a file, and waits for the model's next reply. */
  async function halfway() {
    const { world, model } = await scripted(
      {
        [INTERRUPTED]: [
          { shell: 'cat first.txt > second.txt' },
          { shell: 'pwd > ended-in.txt' },
          { text: 'Finished.' },
        ],
        [promptOf('T1')]: [{ shell: 'pwd > began-in.txt' }, { text: 'Half of it.', ...write('first.txt') }],
      },
      { 'tasks.md': '- [ ] T1 Write both halves\n' },
    );
    const midTurn = model.hold('Half of it.');
    const run = world.start('run', 'tasks.md', '--agent', agent, '--id', 'halves', '--json');
    await midTurn;

    function expectContinued({ code, json, stderr }) {
      expect(code, stderr).toBe(0);
      expect(byTask(json, 'attempts')).toEqual({ T1: 2 });
      expect(world.show('slipway/halves', 'second.txt')).toBe('new\n');
      expect(world.show('slipway/halves', 'ended-in.txt')).toBe(world.show('slipway/halves', 'began-in.txt'));
      expect(occurrences(model.answered.at(-1), promptOf('T1'))).toBe(2);
      expect(model.answered.at(-1)).toContain('pwd > began-in.txt');
      expect(json.usage).toMatchObject(tokensOf(model.answered.length));
    }
    return { world, run, expectContinued };
  }

  test('continues the conversation after Ctrl-C and resume', async () => {
    const { world, run, expectContinued } = await halfway();
    const { code, json } = await run.signal('SIGINT');

    expect([code, json.status]).toEqual([1, 'stopped']);
    expect(world.show(json.tasks[0].ref, 'first.txt')).toBe('new\n');
    const resumed = await world.slipway('resume', '--json');
    expectContinued(resumed);
    expect([json.usage.usd, resumed.json.usage.usd]).toEqual([null, agent === 'codex' ? null : expect.any(Number)]);
  });

  test('continues the conversation in the same worktree after the agent and its supervisor are killed', async () => {
    const { run, expectContinued } = await halfway();
    spawnSync('kill', ['-KILL', ...descendants(run.pid)]);
    const ended = await run.ended;

    expect(ended.stderr).toContain('T1 died: its processes were killed');
    expectContinued(ended);
  });

  test("may run the plan's check, and has a denied call shown in the summary and the log", async () => {
    const { world, model } = await scripted(
      { [promptOf('T1')]: [write('../stray.txt'), write('a.txt'), { shell: 'node check.js' }, { text: 'Written.' }] },
      { 'tasks.md': '- [ ] T1 Write a file\n', 'check.js': 'console.log("checked", 6 * 7);\n' },
    );
    const { code, stdout } = await world.slipway('run', 'tasks.md', '--agent', agent, '--check', 'node check.js');

    expect(code).toBe(0);
    expect(model.answered.at(-1)).toContain('checked 42');
    expect(stdout).toMatch(/Denied tool calls.*\n {2}T1 .+\n\n/);
    const { stdout: log } = await world.slipway('logs', 'T1');
    expect(log.match(/^denied: /gm)).toHaveLength(1);
    expect(log).toContain('$ node check.js');
  });

  test('is taken and announced when no agent is named', async () => {
    const { world, bin } = await scripted(
      { [promptOf('T1')]: [write('a.txt')] },
      { 'tasks.md': '- [ ] T1 Write a file\n' },
    );
    rmSync(join(bin, other));
    const { code, stderr, json } = await world.slipway('run', 'tasks.md', '--json');

    expect(code, stderr).toBe(0);
    expect(stderr).toContain(`No agent was named, so this run uses ${title}`);
    expect(world.show(json.branch, 'a.txt')).toBe('new\n');
  });

  test('is paused by a rate limit, which outlasts a stop and fails no task', async () => {
    const { world } = await scripted(
      { [promptOf('T1')]: [{ status: 429 }] },
      { 'tasks.md': '- [ ] T1 Write a file\n' },
    );
    world.env.CLAUDE_CODE_MAX_RETRIES = '0';
    const run = world.start('run', 'tasks.md', '--agent', agent, '--json');
    await run.prints(`The agent ${agent} is paused for 15s`);
    const { json } = await run.signal('SIGINT');

    expect([json.status, byTask(json)]).toEqual(['stopped', { T1: 'ready' }]);
    expect((await world.slipway('why', 'T1')).stdout).toContain(`its agent ${agent} is paused`);
  });

  test('blocks once on a refused key, with the remedy, and spends no retry', async () => {
    const plan = `jobs: 2\ntasks:\n${['a', 'b', 'c'].map((id) => `  ${id}: { prompt: WORK, retries: 1 }\n`).join('')}`;
    const work = [{ status: 401 }];
    const scripts = { 'Trying again': [{ text: 'OUTCOME: verified - all is well' }], WORK: work };
    const { world } = await scripted(scripts, { 'plan.yaml': plan });
    const { code, json, stderr } = await world.slipway('run', 'plan.yaml', '--agent', agent, '--json');

    expect([code, json.status]).toEqual([1, 'blocked']);
    expect(json.problems).toEqual([expect.stringContaining(remedy)]);
    expect(occurrences(stderr, remedy)).toBe(1);
    expect(byTask(json, 'attempts')).toEqual({ a: 1, b: 1, c: 0 });

    // The key is accepted now. Each task then fails once by changing nothing, so it needs its one retry.
    work[0] = { text: 'Nothing.' };
    const resumed = await world.slipway('resume', '--json');
    expect(resumed.code, resumed.stderr).toBe(0);
    expect(byTask(resumed.json, 'attempts')).toEqual({ a: 3, b: 3, c: 2 });
  });
});

test('doctor sees both programs', async () => {
  const { world } = await scripted({});
  const { code, stdout } = await world.slipway('doctor');

  expect(code, stdout).toBe(0);
  expect(stdout).toMatch(/✓ claude +\d+\.\d+.*ANTHROPIC_API_KEY/);
  expect(stdout).toMatch(/codex +codex-cli \d+\.\d+/);
});
