import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { describe, expect, onTestFinished, test } from 'vitest';
import { lines } from '../checklist/read.ts';
import { startPuppets } from '../support/puppets.ts';
import { CLI, makeWorld } from '../support/world.ts';

const CLASSIFIER = `node ${fileURLToPath(new URL('../support/classifier.mjs', import.meta.url))}`;
const PLAN = 'tasks: { a: { prompt: Write a, tier: 2, paths: [a] }, b: { prompt: Write b, needs: a } }';
const PLANNER = `echo '${PLAN}'`;
const TASK_MASTER = {
  master: { tasks: [{ id: 1, title: 'A', description: 'a', status: 'pending', dependencies: [] }] },
};
const AUTHOR = 'draft/planner';
const LIST = '## 1. Core\n- [ ] 1.1 Parse\n- [ ] 1.2 Store\n- [ ] 1.3 Print\n';

const bare = (text) => text.replace(/ <!-- slipway: .*? -->/g, '');
const entry = (more) => ({ tier: 2, paths: [], needs: [], ...more });
const traces = (world) => [
  world.git('for-each-ref', '--format=%(refname)'),
  world.git('worktree', 'list').split('\n').length,
];
const NO_TRACES = ['refs/heads/main', 1];

describe('a goal', () => {
  test('becomes a plan file after its faults are repaired, and nothing else is left or run', async () => {
    const puppets = await startPuppets();
    const world = makeWorld({ 'plan.yaml': 'mine', 'slipway.yaml': 'setup: exit 1\ncheck: exit 1\n' });
    const draft = world.start('draft', 'Füge ${{ x }} zu src/a.ts hinzu', '--json', '--agent-command', puppets.agent);

    const first = await puppets.next(AUTHOR);
    expect(first.prompt).toContain('Füge ${{ x }} zu src/a.ts hinzu');
    await first.finish({ 'stray.txt': '' }, 'check: make\ntasks: { a: { run: make, needs: b } }');
    const second = await puppets.next(AUTHOR);
    for (const fault of ['cannot run commands', 'cannot set `check`', 'unknown task "b"'])
      expect(second.prompt).toContain(fault);
    await second.finish({}, `Here it is.\n\`\`\`yaml\n${PLAN}\n\`\`\``);

    const { code, json } = await draft.ended;
    expect(code).toBe(0);
    expect(json).toMatchObject({ file: 'plan-2.yaml', written: true, chain: { after: 2 }, usage: { usd: null } });
    expect(json.tasks).toEqual((await world.slipway('plan', 'plan-2.yaml', '--json')).json.tasks);
    expect(puppets.names()).toEqual([AUTHOR, AUTHOR]);
    expect(world.git('status', '--porcelain')).toBe('?? plan-2.yaml');
    expect(traces(world)).toEqual(NO_TRACES);
  });

  test('is not the latest run, and needs no git', async () => {
    const world = makeWorld({ 'real.yaml': 'tasks: { a: { value: x } }' }, { git: false });
    await world.slipway('run', 'real.yaml');
    expect((await world.slipway('draft', 'Add a chart', '-o', 'plans/a.yaml', '--agent-command', PLANNER)).code).toBe(
      0,
    );
    expect(world.read('plans/a.yaml')).toContain('prompt: Write b');
    expect((await world.slipway('status', '--json')).json.run).toBe('real');
  });

  test('that gets no valid answer exits 1, and the last answer is kept', async () => {
    const world = makeWorld({ 'slipway.yaml': 'repairs: 1' });
    const { code, json, stderr } = await world.slipway(
      'draft',
      'Add a chart',
      '--json',
      '--agent-command',
      'echo "No $SLIPWAY_ATTEMPT"',
    );
    expect(code).toBe(1);
    expect(stderr).toMatch(/nothing was written: after 1 repair.*holds no plan/s);
    expect(readFileSync(json.answerFile, 'utf8')).toBe('No 2');
    expect(world.git('status', '--porcelain')).toBe('');
    expect(traces(world)).toEqual(NO_TRACES);
    expect((await world.slipway('status', json.run)).stdout).toContain('is blocked');
  });

  test('replaces a file only with --yes', async () => {
    const world = makeWorld({ 'old.yaml': 'mine' });
    const args = ['draft', 'Add a chart', '--output', 'old.yaml', '--agent-command', PLANNER];
    expect(await world.slipway(...args)).toMatchObject({ code: 2, stderr: expect.stringContaining('old.yaml exists') });
    expect((await world.slipway(...args, '--yes')).code).toBe(0);
    expect(world.read('old.yaml')).toContain('Write a');
  });

  test.each([
    ['taks.md', /no such file/],
    ['specs/x', /no such file/],
    ['my specs/taks.md', /no such file/],
    ['my specs', /is a folder/],
    ['my specs/plan.yaml', /already a plan/],
    ['tasks.json', /already a plan/],
    [' ', /goal is empty/],
  ])('is not what "%s" is taken for', async (argument, message) => {
    const world = makeWorld({ 'my specs/plan.yaml': PLAN, 'tasks.json': JSON.stringify(TASK_MASTER) });
    const ended = await world.slipway('draft', argument, '--agent-command', PLANNER);
    expect(ended).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
  });

  test('leaves nothing after Ctrl-C, nor after a kill and `clean`', async () => {
    const puppets = await startPuppets();
    const world = makeWorld();
    for (const signal of ['SIGINT', 'SIGKILL']) {
      const draft = world.start('draft', 'Add a chart', '--agent-command', puppets.agent);
      await puppets.next(AUTHOR);
      const { code } = await draft.signal(signal);
      if (signal === 'SIGINT') expect(code).toBe(1);
      else for (const args of [['stop', 'draft-2'], ['clean']]) await world.slipway(...args);
      expect(traces(world)).toEqual(NO_TRACES);
    }
  });
});

describe('a checklist', () => {
  test('gains only comments, keeps what it had, and is repaired until all is classified', async () => {
    const puppets = await startPuppets();
    const kept = '- [ ] 1.4 Mine <!-- slipway: { tier: 5, needs: [] } -->';
    const list = `\ufeff## 1. Core\r\n- [ ] 1.1 解析  \r\n- [x] 1.2 Done\r\n- [ ] 1.3 Print (after 1.1)\r\n${kept}\r\n- [ ] 1.10 Test\r\n- [ ] Unnamed`;
    const world = makeWorld();
    world.write({ 'spec/tasks.md': list, 'spec/design.md': 'Uncommitted' });
    const draft = world.start('draft', 'spec/tasks.md', '--json', '--agent-command', puppets.agent);

    const first = await puppets.next(AUTHOR);
    expect(first.read('spec/design.md')).toBe('Uncommitted');
    const wrong = {
      1.1: entry({ needs: ['1.3'] }),
      1.3: entry({ paths: ['../x'] }),
      9.9: entry(),
      '1.10': { tier: 7 },
    };
    await first.finish({}, JSON.stringify(wrong));
    const second = await puppets.next(AUTHOR);
    for (const fault of [
      'dependency cycle',
      'leaves the repository',
      'unknown task "9.9"',
      'no entry for "unnamed-1"',
      'from 1 to 5',
      'no paths or needs',
    ])
      expect(second.prompt).toContain(fault);
    const right = {
      1.1: entry({ paths: ['a --> b'], needs: ['1.2'] }),
      1.3: entry(),
      1.4: entry({ tier: 1 }),
      '1.10': entry({ test: true, needs: ['unnamed-1'] }),
      'unnamed-1': entry(),
    };
    await second.finish({}, JSON.stringify(right));

    const { code, json } = await draft.ended;
    expect(code).toBe(0);
    expect(world.read('spec/tasks.md').split('\r\n')).toEqual([
      '\ufeff## 1. Core',
      '- [ ] 1.1 解析 <!-- slipway: { tier: 2, paths: ["a -\\u002d\\u003e b"], needs: [] } -->  ',
      '- [x] 1.2 Done',
      '- [ ] 1.3 Print (after 1.1) <!-- slipway: { tier: 2, paths: [], needs: [] } -->',
      kept,
      '- [ ] 1.10 Test <!-- slipway: { tier: 2, paths: [], needs: [task-1], test: true } -->',
      '- [ ] Unnamed <!-- slipway: { name: task-1, tier: 2, paths: [], needs: [] } -->',
    ]);
    expect(json.tasks.find(({ id }) => id === '1.3').needs).toEqual(['1.1']);
    expect(json.chain).toMatchObject({ before: 4, after: 3 });
    expect(traces(world)).toEqual(NO_TRACES);

    const again = await world.slipway('draft', 'spec/tasks.md', '--agent-command', 'false');
    expect(again).toMatchObject({ code: 0, stdout: expect.stringContaining('no agent was asked') });
  });

  test('of 253 boxes is annotated in one answer', async () => {
    const list = lines(253, (n) => `- [ ] ${n}. Step ${n}`);
    const world = makeWorld({ 'tasks.md': list });
    const { stdout } = await world.slipway('draft', 'tasks.md', '--agent-command', CLASSIFIER);
    expect(stdout).toContain('is 2 tasks, where it was 253');
    expect(bare(world.read('tasks.md'))).toBe(list);
  });

  test('that is saved meanwhile is left alone, and the draft is kept', async () => {
    const world = makeWorld({ 'tasks.md': LIST });
    const agent = `echo more >> ${world.repo}/tasks.md; ${CLASSIFIER}`;
    const { code, json } = await world.slipway('draft', 'tasks.md', '--json', '--agent-command', agent);
    expect([code, json.written, world.read('tasks.md')]).toEqual([1, false, `${LIST}more\n`]);
    expect(readFileSync(json.copy, 'utf8')).toContain('<!-- slipway:');
  });

  test.runIf(process.platform === 'linux').each(['n', 'y'])(
    'on a terminal is shown first, and %s is heeded',
    async (reply) => {
      const world = makeWorld({ 'tasks.md': LIST });
      const line = `exec node ${CLI} draft tasks.md --agent-command '${CLASSIFIER}'`;
      const child = spawn('/usr/bin/script', ['-qefc', line, '/dev/null'], {
        cwd: world.repo,
        env: { ...world.env, SHELL: '/bin/sh' },
      });
      onTestFinished(() => void child.kill());
      let screen = '';
      child.stdout.setEncoding('utf8').on('data', (text) => {
        screen += text;
      });
      while (!screen.includes('[y/N]')) await once(child.stdout, 'data');
      expect(screen).toContain('where it was 3');
      expect(world.read('tasks.md')).toBe(LIST);
      child.stdin.write(`${reply}\n`);
      await once(child, 'close');
      expect(world.read('tasks.md').includes('slipway:')).toBe(reply === 'y');
    },
  );

  test('then runs in parallel, and is ticked whatever becomes of its annotations', async () => {
    const puppets = await startPuppets();
    const world = makeWorld({ 'tasks.md': LIST });
    await world.slipway('draft', 'tasks.md', '--agent-command', CLASSIFIER);
    const run = world.start('run', 'tasks.md', '--watch', '--no-check', '--agent-command', puppets.agent);
    const [parse, store] = [await puppets.next('1.1'), await puppets.next('1.2')];
    expect(parse.prompt).not.toContain('slipway:');

    world.write({ 'tasks.md': world.read('tasks.md').replace('needs: ["1.2"]', 'needs: []') });
    const print = await puppets.next('1.3');
    for (const call of [parse, store, print]) await call.finish({ [call.name]: '' });
    expect((await run.ended).code).toBe(0);

    const corrected = world.read('tasks.md').replace('tier: 1', 'tier: 4');
    world.write({ 'tasks.md': corrected });
    expect((await world.slipway('accept')).code).toBe(0);
    expect(world.read('tasks.md')).toBe(corrected.replaceAll('- [ ]', '- [x]'));
  });
});
