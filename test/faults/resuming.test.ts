import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { startPuppets } from '../support/puppets.ts';
import { byTask, makeWorld } from '../support/world.ts';

test('finished tasks run once, and their outputs last through every resume', async () => {
  const world = makeWorld(
    {
      'plan.yaml': `
        workspace: here
        tasks:
          a: { run: echo a >> ran; echo from a }
          b: { run: echo b >> ran; echo from b }
          c:
            needs: [a, b]
            env: { SEEN: "\${{ tasks.a.output }}, \${{ tasks.b.output }}" }
            run: echo $SEEN >> seen; test $SLIPWAY_ATTEMPT = 4`,
    },
    { git: false },
  );
  const codes = [(await world.slipway('run', 'plan.yaml')).code];
  while (codes.length < 4) codes.push((await world.slipway('resume', '--retry')).code);
  expect(codes).toEqual([1, 1, 1, 0]);
  expect(world.read('ran').trim().split('\n').sort()).toEqual(['a', 'b']);
  expect(world.read('seen')).toBe('from a, from b\n'.repeat(4));
});

test('after a crash between the move of the branch and its record, two resumes at once land nothing twice', async () => {
  const puppets = await startPuppets();
  const world = makeWorld({ 'tasks.md': '- [ ] T001 One\n- [ ] T002 Two\n' });
  world.write({
    '../crash.mjs': `
      const { Journal } = await import('${new URL('../../dist/store/journal.js', import.meta.url)}');
      const { append } = Journal.prototype;
      Journal.prototype.append = function (at, events, replies) {
        if (events.some(({ type, commit }) => type === 'published' && commit !== '${world.git('rev-parse', 'HEAD')}'))
          process.kill(process.pid, 'SIGKILL');
        return append.call(this, at, events, replies);
      };`,
  });
  world.env.NODE_OPTIONS = `--import=${world.root}/crash.mjs`;
  const run = world.start('run', 'tasks.md', '--agent-command', puppets.agent, '--check', 'true');
  world.env.NODE_OPTIONS = '';
  await (await puppets.next('T001')).finish({ one: '' });
  expect([(await run.ended).code, world.subjects('main..slipway/tasks')]).toEqual([null, ['T001: One']]);

  const resumes = [world.start('resume').ended, world.start('resume').ended];
  expect((await Promise.race(resumes)).stderr).toContain('already being driven');
  await (await puppets.next('T002')).finish({ two: '' });
  expect((await Promise.all(resumes)).map(({ code }) => code).sort()).toEqual([0, 2]);
  expect(puppets.names()).toEqual(['T001', 'T002']);
  expect(world.subjects('main..slipway/tasks')).toEqual(['T001: One', 'T002: Two']);
});

test('twenty tasks that finish while a person edits the list keep every tick, and the edit', async () => {
  const puppets = await startPuppets();
  const ids = Array.from({ length: 20 }, (_, at) => `T${101 + at}`);
  const list = `# Tasks\n\n${ids.map((id) => `- [ ] ${id} [P] Write ${id}.txt\n`).join('')}`;
  const world = makeWorld({ 'tasks.md': list });
  const run = world.start('run', 'tasks.md', '--jobs', '20', '--watch', '--agent-command', puppets.agent);
  const agents = await Promise.all(ids.map(puppets.next));
  const finished = agents.map((agent) => agent.finish({ [`${agent.name}.txt`]: '' }));
  const edited = `${list.replace('# Tasks', '# Our tasks')}- [ ] T121 Sum up\n`;
  world.write({ 'tasks.md': edited });
  await Promise.all(finished);
  await (await puppets.next('T121')).finish({ sum: '' });

  expect([(await run.ended).code, world.read('tasks.md'), puppets.names().length]).toEqual([0, edited, 21]);
  expect((await world.slipway('accept')).code).toBe(0);
  expect(world.read('tasks.md')).toBe(edited.replaceAll('[ ]', '[x]'));
});

test('a run with other input takes no answer from an earlier one, rejected or approved', async () => {
  const world = makeWorld(
    {
      'plan.yaml': `
        inputs: { version: { type: string } }
        tasks:
          gate: { ask: "Ship \${{ inputs.version }}?" }
          ship: { needs: gate, workspace: here, env: { V: "\${{ inputs.version }}" }, run: echo $V >> shipped }`,
      shipped: '',
    },
    { git: false },
  );
  const launch = async (version) => (await world.slipway('run', 'plan.yaml', '--input', `version=${version}`)).code;
  await launch('one');
  await world.slipway('reject', 'gate', 'no');
  expect([(await world.slipway('resume')).code, await launch('two')]).toEqual([1, 3]);
  await world.slipway('approve', 'gate');
  expect([await launch('three'), world.read('shipped')]).toEqual([3, '']);
  await world.slipway('approve', 'gate');
  expect([(await world.slipway('resume')).code, world.read('shipped')]).toEqual([0, 'three\n']);
});

test('rework that breaks the check is repaired before the gate asks again, with new results', async () => {
  const puppets = await startPuppets();
  const world = makeWorld({
    'plan.yaml': `
      tasks:
        build: { prompt: Build }
        report: { needs: build, run: cat code }
        gate: { needs: report, ask: "Ship \${{ tasks.report.output }}?", sendBack: [build] }`,
  });
  const questions = async () => (await world.slipway('inbox', '--json')).json.map(({ text }) => text);
  const run = world.start('run', 'plan.yaml', '--agent-command', puppets.agent, '--check', '! grep broken code');
  await (await puppets.next('build')).finish({ code: 'first' });
  await run.ended;
  expect(await questions()).toEqual(['Ship first?']);

  await world.slipway('reject', 'gate', 'too slow');
  const resumed = world.start('resume', '--json');
  await (await puppets.next('build')).finish({ code: 'broken' });
  const repair = await puppets.next('build');
  expect([repair.prompt, await questions()]).toEqual([expect.stringContaining('Repair needed'), []]);
  await repair.finish({ code: 'second' });
  expect([byTask((await resumed.ended).json).gate, await questions()]).toEqual(['waiting', ['Ship second?']]);
  expect((await world.slipway('approve', 'gate', '--generation', '1')).stderr).toContain('out of date');
});

test("a key in the project's .env never reaches an agent, and one in the shell is announced before any starts", async () => {
  const world = makeWorld({ '.gitignore': '.env\n', 'tasks.md': '- [ ] T001 One\n' });
  const standIn = fileURLToPath(new URL('../support/claude-stand-in.mjs', import.meta.url));
  const program = `#!/bin/sh\ntest $1 = auth || echo "<$ANTHROPIC_API_KEY>" >> ${world.root}/keys\nexec node '${standIn}' "$@"\n`;
  writeFileSync(join(world.env.PATH, 'claude'), program, { mode: 0o755 });
  world.write({ '.env': 'ANTHROPIC_API_KEY=from-the-project\n', '../home/claude.json': '{}' });
  const flags = ['--agent', 'claude', '--copy', '.env'];
  expect((await world.slipway('run', 'tasks.md', ...flags)).stderr).not.toContain('ANTHROPIC_API_KEY');

  world.env.ANTHROPIC_API_KEY = 'from-the-shell';
  const puppets = await startPuppets();
  const run = world.start('run', 'tasks.md', ...flags, '--check', `test -e T001.json || ${puppets.check}`);
  const preflight = await puppets.next('check');
  await run.prints('ANTHROPIC_API_KEY is set, so Claude Code bills that key');
  expect(world.read('../keys')).toBe('<>\n');
  await preflight.finish();
  expect([(await run.ended).code, world.read('../keys')]).toEqual([0, '<>\n<from-the-shell>\n']);
});

test('a command that fails because the run is stopped is not reported as denied', async () => {
  const puppets = await startPuppets();
  const world = makeWorld({ 'tasks.md': '- [ ] T001 One\n' });
  const failure = (command) => {
    const item = { id: command, type: 'command_execution', command, status: 'failed', aggregated_output: 'bwrap: no' };
    return JSON.stringify({ type: 'item.completed', item });
  };
  world.write({ '../refused': `${failure('refused')}\n`, '../killed': `${failure('killed')}\n` });
  const program = `#!/bin/sh
    test $1 = exec || exit 0
    trap 'cat ${world.root}/killed; exit 1' INT TERM
    cat ${world.root}/refused
    ${puppets.check} >&2 &
    wait`;
  writeFileSync(join(world.env.PATH, 'codex'), program, { mode: 0o755 });
  const run = world.start('run', 'tasks.md', '--agent', 'codex', '--json');
  await puppets.next('check');
  await world.start('logs', 'T001', '--follow').prints(/denied: . refused/);
  const { json } = await run.signal('SIGINT');
  expect(json.tasks[0].denied).toEqual(['$ refused']);
});
