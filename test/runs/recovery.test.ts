import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { startPuppets } from '../support/puppets.ts';
import { byTask, makeWorld } from '../support/world.ts';

const ps = (field, pid) => {
  try {
    return execFileSync('ps', ['-o', `${field}=`, '-p', String(pid)], { encoding: 'utf8' }).trim();
  } catch {
    return '';
  }
};
const isAlive = (pid) => /^[^Z]/.test(ps('stat', pid));
const supervisorOf = (puppet) => Number(ps('ppid', puppet.pid));

async function begin(list, ...flags) {
  const puppets = await startPuppets();
  const world = makeWorld({ 'tasks.md': list });
  const run = world.start(
    'run',
    'tasks.md',
    '--agent-command',
    puppets.agent,
    ...flags.map((flag) => (flag === 'CHECK' ? puppets.check : flag)),
  );
  return { world, puppets, run };
}

const THREE = '- [ ] T001 [P] One\n- [ ] T002 [P] Two\n- [ ] T003 [P] Three\n';
const ONE = '- [ ] T001 One\n';

describe('after SIGKILL of the coordinator', () => {
  test('resume joins live agents, collects finished ones and continues dead ones', async () => {
    const { world, puppets, run } = await begin(THREE, '--check', 'true');
    const [live, finished, dead] = await Promise.all(['T001', 'T002', 'T003'].map(puppets.next));
    await run.signal('SIGKILL');
    await finished.finish({ two: '' });
    dead.write({ three: 'half' });
    process.kill(supervisorOf(dead), 'SIGKILL');
    expect((await world.slipway('status', '--json')).json.status).toBe('stopped');

    const resumed = world.start('resume', '--json');
    const continued = await puppets.next('T003');
    expect([isAlive(dead.pid), continued.cwd, continued.read('three')]).toEqual([false, dead.cwd, 'half']);
    expect(continued.prompt).toContain('was interrupted');
    await continued.finish({ three: 'whole' });
    await live.finish({ one: '' });

    const { code, json } = await resumed.ended;
    expect([code, byTask(json, 'attempts')]).toEqual([0, { T001: 1, T002: 1, T003: 2 }]);
    expect(puppets.names().sort()).toEqual(['T001', 'T002', 'T003', 'T003']);
    expect(world.subjects('main..slipway/tasks').sort()).toEqual(['T001: One', 'T002: Two', 'T003: Three']);
  });

  test('a check under way is not run again, and of two resumes at once only one drives', async () => {
    const { world, puppets, run } = await begin(ONE, '--check', 'CHECK');
    await (await puppets.next('check')).finish();
    await (await puppets.next('T001')).finish({ one: '' });
    const check = await puppets.next('check');
    await run.signal('SIGKILL');

    const resumes = [world.start('resume'), world.start('resume')].map((resume) => resume.ended);
    expect(await Promise.race(resumes)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('already being driven'),
    });
    await check.finish();
    expect((await Promise.all(resumes)).map(({ code }) => code).sort()).toEqual([0, 2]);
    expect(puppets.names()).toEqual(['check', 'T001', 'check']);
    expect(world.subjects('main..slipway/tasks')).toEqual(['T001: One']);
  });

  test('stop still ends the agents and saves their work', async () => {
    const { world, puppets, run } = await begin(ONE);
    const agent = await puppets.next('T001');
    agent.write({ half: 'done' });
    await run.signal('SIGKILL');
    expect((await world.slipway('status')).stdout).toMatch(/work goes on in 1 task[\s\S]*slipway stop/);
    expect((await world.slipway('clean', 'tasks')).stdout).toContain('has work under way');
    const { code, json } = await world.slipway('stop', '--json');
    expect([code, json.status, isAlive(agent.pid)]).toEqual([0, 'stopped', false]);
    expect(world.show(byTask(json, 'ref').T001, 'half')).toBe('done');
  });

  test('before and after every commit, the run ends as an unbroken one does', async () => {
    const list = '## Phase 1\n- [ ] T001 [P] One\n- [ ] T002 [P] Two\n## Phase 2\n- [ ] T003 Three\n';
    const world = makeWorld({ 'tasks.md': list });
    const agent = `echo $SLIPWAY_RUN $SLIPWAY_TASK >> ${world.root}/ran; touch $SLIPWAY_TASK`;
    const flags = ['--agent-command', agent, '--check', 'true'];
    await world.slipway('run', 'tasks.md', '--id', 'unbroken', ...flags);

    world.env.NODE_OPTIONS = `--import=${new URL('../support/crash.mjs', import.meta.url)}`;
    let crashes = 0;
    for (
      let result = await world.slipway('run', 'tasks.md', '--id', 'broken', ...flags);
      result.code !== 0;
      crashes++
    ) {
      expect(result.code).toBeNull();
      world.env.CRASH = crashes % 2 === 0 ? 'before' : 'after';
      result = await world.slipway('resume');
    }
    expect(crashes).toBeGreaterThan(12);
    expect(world.git('diff', 'slipway/unbroken', 'slipway/broken')).toBe('');
    expect(world.subjects('main..slipway/broken')).toHaveLength(3);
    expect(
      world
        .read('../ran')
        .match(/^broken .*/gm)
        .sort(),
    ).toEqual(['broken T001', 'broken T002', 'broken T003']);
  });
});

describe('a running agent', () => {
  test.each([
    ['Ctrl-C', ({ run }) => run.signal('SIGINT')],
    ['slipway stop', ({ world }) => world.slipway('stop')],
  ])('is stopped by %s with its work saved, and goes on at resume', async (_, stop) => {
    const context = await begin(ONE);
    const { world, puppets, run } = context;
    const agent = await puppets.next('T001');
    agent.write({ half: 'done' });
    await stop(context);
    expect(isAlive(agent.pid)).toBe(false);
    expect(await run.ended).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/is stopped[\s\S]*slipway resume/),
    });

    expect((await world.slipway('clean')).stdout).toContain('has not finished');
    expect((await world.slipway('clean', 'tasks')).stdout).toContain('removed 1 worktree');
    const resumed = world.start('resume');
    await (await puppets.next('T001')).finish();
    expect((await resumed.ended).code).toBe(0);
    expect(world.show('slipway/tasks', 'half')).toBe('done');
  });

  test('that is killed is continued without spending a retry, but not for ever', async () => {
    const world = makeWorld({ 'tasks.md': ONE });
    const { json } = await world.slipway('run', 'tasks.md', '--agent-command', 'kill -9 $$', '--json');
    expect(json.tasks).toMatchObject([{ status: 'failed', attempts: 4, reason: 'the agent was ended by SIGKILL' }]);
  });

  test('that times out leaves no process, not even one that hides and ignores SIGTERM', async () => {
    const world = makeWorld();
    const stubborn = `process.on('SIGTERM', () => {}); setInterval(() => {}, 1000); console.log('up')`;
    world.write({
      '../agent.cjs': `
        const { spawn } = require('node:child_process');
        const child = spawn(process.execPath, ['-e', ${JSON.stringify(stubborn)}], { detached: true });
        require('node:fs').writeFileSync(process.argv[2], String(child.pid));
        child.stdout.once('data', () => process.argv[3] && process.exit());`,
      'plan.yaml': `
        tasks:
          hangs: { run: node ${world.root}/agent.cjs ${world.root}/one, timeout: 3s }
          ends: { run: node ${world.root}/agent.cjs ${world.root}/two exit }`,
    });
    const { json } = await world.slipway('run', 'plan.yaml', '--json');
    expect(json.tasks).toMatchObject([{ status: 'failed', reason: 'it timed out after 3s' }, { status: 'done' }]);
    expect([world.read('../one'), world.read('../two')].map(isAlive)).toEqual([false, false]);
  });

  test('that cannot start blocks the run once, and spends no retry', async () => {
    const world = makeWorld({ 'tasks.md': THREE });
    const blocked = await world.slipway(
      'run',
      'tasks.md',
      '--jobs',
      '1',
      '--agent-command',
      `${world.root}/agent.sh`,
      '--json',
    );
    expect([blocked.code, blocked.json.status, blocked.json.problems]).toEqual([
      1,
      'blocked',
      [expect.stringContaining('not found')],
    ]);
    expect(byTask(blocked.json, 'attempts')).toEqual({ T001: 1, T002: 0, T003: 0 });
    world.write({ '../agent.sh': 'touch $SLIPWAY_TASK' });
    execFileSync('chmod', ['+x', `${world.root}/agent.sh`]);
    expect((await world.slipway('resume')).code).toBe(0);
  });

  test('goes on with fewer jobs, and a background coordinator that cannot start says why', async () => {
    const task = { run: 'true' };
    const tasks = { go: { ask: 'Go?' }, a: { ...task, needs: 'go' }, b: { ...task, needs: 'go' } };
    const world = makeWorld({ 'plan.yaml': JSON.stringify({ tasks }) }, { git: false });
    await world.slipway('run', 'plan.yaml');
    await world.slipway('approve', 'go');
    expect(await world.slipway('resume', '--jobs', '9')).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/^slipway: Run plan started with --jobs 4/),
    });
    const data = `${world.sh('printf %s "$SLIPWAY_HOME"/*/runs/plan')}/data`;
    world.sh(`rm -r '${data}' && touch '${data}'`);
    expect(await world.slipway('resume', '--detach')).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/cannot go on in the background\. .*plan\/data/),
    });
    world.sh(`rm '${data}'`);
    expect((await world.slipway('resume', '--jobs', '1')).code).toBe(0);
    const events = (await world.slipway('events')).stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(events.filter(({ task }) => task === 'a' || task === 'b').map(({ type }) => type)).toEqual([
      'started',
      'settled',
      'started',
      'settled',
    ]);
  });

  test('goes on in the background with --detach, and `logs --follow` follows it to the end', async () => {
    const { world, puppets, run } = await begin(ONE, '--detach', '--json');
    expect(await run.ended).toMatchObject({ code: 0, json: { status: 'running' } });
    const agent = await puppets.next('T001');
    const logs = world.start('logs', 'T001', '--follow');
    agent.print('\u001b]0;title\u0007thinking\u001b[2J\n');
    await logs.prints('thinking');
    await agent.finish({ one: '' }, 'finished\n');
    expect(await logs.ended).toMatchObject({
      stdout: '── attempt 1 ──\nthinking\nfinished\n',
      stderr: expect.stringContaining('T001 is done'),
    });
    expect((await world.slipway('resume')).code).toBe(0);
  });
});

describe('a supervisor', () => {
  const step = { run: 'echo $PPID $(env | grep -c ^SLIPWAY_JOB_)' };

  test('does one job after another, passes nothing of one to the next, and ends with the run', async () => {
    const plan = { workspace: 'here', tasks: { a: step, b: { ...step, needs: 'a' } } };
    const world = makeWorld({
      'plan.json': JSON.stringify({ ...plan, output: '${{ tasks.a.output + " " + tasks.b.output }}' }),
    });
    const [first, markers, second, laterMarkers] = (
      await world.slipway('run', 'plan.json', '--json')
    ).json.output.split(/\s+/);
    expect([second, markers, laterMarkers, isAlive(first)]).toEqual([first, '1', '1', false]);
  });

  test('that is killed between two jobs costs neither an attempt', async () => {
    const { puppets, run } = await begin(`${THREE}- [ ] T004 Four\n`, '--no-check', '--json');
    const [one, two, three] = await Promise.all(['T001', 'T002', 'T003'].map(puppets.next));
    const supervisors = [one, two, three].map(supervisorOf);
    await Promise.all([one.finish({ one: '' }), two.finish({ two: '' })]);
    await Promise.all(['T001', 'T002'].map((task) => run.prints(`✓ ${task}`)));
    for (const pid of supervisors.slice(0, 2).filter(isAlive)) process.kill(pid, 'SIGKILL');
    await three.finish({ three: '' });
    await (await puppets.next('T004')).finish({ four: '' });
    const { code, json } = await run.ended;
    expect([code, byTask(json, 'attempts')]).toEqual([0, { T001: 1, T002: 1, T003: 1, T004: 1 }]);
  });
});
