import { execFile } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { start } from '../../dist/index.js';
import { startPuppets } from '../support/puppets.ts';
import { byTask, makeWorld } from '../support/world.ts';

const KIB = 1024;
const VERDICT = { type: 'object', required: ['score'], properties: { score: { type: 'integer' } } };

/** No PATH, and no marker by which a process would be ended with its attempt. */
const callerEnv = ({ env }) => ({ SLIPWAY_CALLER: env.SLIPWAY_CALLER, PATH: '', HOME: env.HOME });

/** Runs a plan whose agents are puppets. Each can `call` a tool as its own process would. */
async function running(plan, ...flags) {
  const world = makeWorld({ 'plan.json': JSON.stringify({ workspace: 'temp', check: false, retries: 0, ...plan }) });
  const puppets = await startPuppets();
  const run = world.start('run', 'plan.json', '--agent-command', puppets.agent, '--json', ...flags);
  async function next(task) {
    const agent = await puppets.next(task);
    const exec = (words, stdin = '') =>
      new Promise((resolve) => {
        const options = { env: callerEnv(agent), cwd: world.root };
        execFile(agent.env.SLIPWAY_TOOL, words, options, (error, stdout, stderr) =>
          resolve({ code: error?.code ?? 0, text: (stdout + stderr).trimEnd() }),
        )
          .stdin.on('error', () => {})
          .end(stdin);
      });
    return {
      ...agent,
      call: (...words) => exec(words),
      give: (tool, input) => exec([tool, '--stdin'], JSON.stringify(input)),
      notes: async () => JSON.parse((await exec(['note_read'])).text),
      answer: (text = 'Done.') => agent.finish({}, text),
    };
  }
  return { world, run, next, puppets };
}

/** An MCP client of the agent's tools. */
async function connect(agent) {
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(
    new StdioClientTransport({ command: agent.env.SLIPWAY_TOOL, args: ['mcp'], env: callerEnv(agent) }),
  );
  onTestFinished(() => client.close());
  return {
    list: async () => (await client.listTools()).tools,
    async call(name, input) {
      const { isError, content } = await client.callTool({ name, arguments: input });
      return { code: isError ? 2 : 0, text: content[0].text };
    },
  };
}

const accepted = (text = '') => ({ code: 0, text: expect.stringContaining(text) });
const refused = (text) => ({ code: 2, text: expect.stringContaining(text) });

describe('ask', () => {
  test('frees the slot, and the next attempt gets the answer', async () => {
    const { world, run, next } = await running({
      jobs: 1,
      output: '${{ tasks.a.output }}',
      tasks: { a: { prompt: 'Pick.' }, b: { prompt: 'Other.' } },
    });
    const a = await next('a');
    expect(a.prompt).toBe('Pick.');
    expect(await a.call('ask', 'Which ${{ store }}?', 'sqlite', 'postgres')).toEqual(accepted('End your turn'));
    expect(await a.call('ask', 'And why?')).toEqual(refused('You have asked a question'));
    await a.answer();
    await (await next('b')).answer();
    const { code, json } = await run.ended;
    expect(code).toBe(3);
    expect(json.tasks[0]).toMatchObject({ status: 'waiting', question: 'Which ${{ store }}?' });

    expect((await world.slipway('answer', 'a', 'mysql')).code).toBe(2);
    expect((await world.slipway('answer', 'a', 'postgres')).code).toBe(0);
    const resumed = world.start('resume', '--json');
    const again = await next('a');
    expect(again.prompt).toMatch(/Which \$\{\{ store }}\?.*postgres/s);
    await again.answer('Postgres it is.');
    expect((await resumed.ended).json.output).toBe('Postgres it is.');
  });

  test('works with no coordinator alive', async () => {
    const { world, run, next } = await running({ tasks: { a: { prompt: 'Pick.' } } });
    const a = await next('a');
    await run.signal('SIGKILL');
    expect(await a.call('note_write', 'seen', 'three stores')).toEqual(accepted());
    expect(await a.call('ask', 'Which?')).toEqual(accepted());
    await a.answer();
    expect(byTask((await world.slipway('resume', '--json')).json, 'question')).toEqual({ a: 'Which?' });
    expect((await world.slipway('inbox')).stdout).toMatch(/slipway answer a --run \S+ TEXT/);

    await world.slipway('answer', 'a', 'The first.');
    world.start('resume');
    expect(await (await next('a')).notes()).toEqual({ seen: 'three stores' });
  });
});

describe('report', () => {
  test('becomes the output and the result, once it fits', async () => {
    const { run, next } = await running({
      tasks: {
        a: { prompt: 'Score.', returns: VERDICT },
        b: { needs: ['a'], value: '${{ tasks.a.output }} ${{ tasks.a.result.score }}' },
      },
    });
    const a = await next('a');
    expect(await a.call('report', 'Good.')).toEqual(refused('none was given'));
    expect(await a.call('report', 'Good.', 'seven')).toEqual(refused('not JSON'));
    expect(await a.call('report', 'Good.', '{"score":"seven"}')).toEqual(refused('/score must be integer'));
    expect(await a.give('report', { summary: 'Fair.', result: '{"score":5}' })).toEqual(accepted());
    expect(await a.call('report', '-Very good:', '{"score":7}')).toEqual(accepted());
    await a.answer('That is all.');
    expect((await run.ended).json.output).toBe('-Very good: 7');
  });

  test('of a failed attempt does not stand for the next', async () => {
    const { run, next } = await running({ tasks: { a: { prompt: 'Work.', retries: 1, backoff: 0 } } });
    const first = await next('a');
    await first.call('report', 'Stale.');
    await first.finish({}, '', 1);
    const second = await next('a');
    expect(await first.call('report', 'Late.')).toEqual(refused('is over'));
    await second.answer('Fresh.');
    expect((await run.ended).json.output).toBe('Fresh.');
    expect(await second.call('note_read')).toEqual(refused('is over'));
  });
});

describe('notes', () => {
  test("are those of done tasks, under those of the reader's sources, under its own", async () => {
    const { next } = await running({
      tasks: {
        far: { prompt: 'Work.' },
        near: { prompt: 'Work.', needs: ['far'] },
        reader: { prompt: 'Work.', needs: ['near'] },
        aside: { prompt: 'Work.' },
        after: { prompt: 'Work.', needs: ['aside'] },
        busy: { prompt: 'Work.' },
      },
    });
    const leave = async (task, ...keys) => {
      const agent = await next(task);
      for (const key of keys) expect(await agent.call('note_write', key, task)).toEqual(accepted());
      return agent;
    };
    await (await leave('far', 'a', 'b', 'c')).answer();
    await (await leave('near', 'b', 'c')).answer();
    await leave('busy', 'a', 'e');
    const reader = await leave('reader', 'c');
    await (await leave('aside', 'a', 'd')).answer();
    await next('after');

    expect(await reader.notes()).toEqual({ a: 'far', b: 'near', c: 'reader', d: 'aside' });
    expect(await reader.call('note_read', 'b')).toEqual({ code: 0, text: 'near' });
    expect(await reader.call('note_read', 'e')).toEqual(refused('There is no note e'));
  });

  test('of a lost race are not seen', async () => {
    const slow = { parallel: { first: { prompt: 'Work.' }, second: { prompt: 'Work.', needs: ['first'] } } };
    const { next } = await running({
      tasks: { best: { race: { slow, fast: { prompt: 'Work.' } } }, reader: { prompt: 'Work.', needs: ['best'] } },
    });
    const [first, fast] = await Promise.all([next('best/slow/first'), next('best/fast')]);
    await first.call('note_write', 'lost', 'slow');
    await first.answer();
    await next('best/slow/second');
    await fast.call('note_write', 'won', 'fast');
    await fast.answer();
    expect(await (await next('reader')).notes()).toEqual({ won: 'fast' });
  });

  test('keep their writers and readers out of the cache', async () => {
    const tasks = {
      writer: { prompt: 'Write.' },
      reader: { prompt: 'Read.', needs: ['writer'] },
      plain: { prompt: 'Rest.' },
    };
    const world = makeWorld({ 'plan.json': JSON.stringify({ workspace: 'temp', cache: true, tasks }) }, { git: false });
    const agent = `case $SLIPWAY_TASK in
      writer) "$SLIPWAY_TOOL" note_write run "$SLIPWAY_RUN" ;;
      reader) "$SLIPWAY_TOOL" note_read run >> ${world.repo}/seen ;;
      plain) echo plain >> ${world.repo}/rested ;;
    esac`;
    for (const id of ['one', 'two']) await world.slipway('run', 'plan.json', '--id', id, '--agent-command', agent);
    expect([world.read('seen'), world.read('rested')]).toEqual(['one\ntwo\n', 'plain\n']);
  });

  test('keep to their limits, and no key is a path', async () => {
    const { world, next } = await running({ tasks: { a: { prompt: 'Work.' } } });
    const a = await next('a');
    const { call } = await connect(a);
    for (const key of ['', '..', '../up', 'a/b', 'a b', 'k'.repeat(129)])
      expect(await call('note_write', { key, value: 1 })).toEqual(refused('key'));
    expect(await call('note_write', { key: 'big', value: 'é'.repeat(128 * KIB + 1) })).toEqual(refused('256 KiB'));
    expect(await a.give('note_write', { key: 'none' })).toEqual(refused('value'));

    const odd = ['.', '__proto__', 'Key', 'key', 'k'.repeat(128)];
    const keys = [...odd, ...Array.from({ length: 256 }, (_, index) => `n${index}`)];
    for (const key of odd) await call('note_write', { key, value: [key] });
    const replies = await Promise.all(keys.slice(odd.length).map((key) => call('note_write', { key, value: null })));
    expect(replies.filter((reply) => reply.code !== 0)).toEqual(odd.map(() => refused('256 notes')));
    const notes = await a.notes();
    expect(Object.keys(notes)).toHaveLength(256);
    expect(odd.map((key) => notes[key])).toEqual(odd.map((key) => [key]));

    const value = 'x'.repeat(256 * KIB);
    expect(await a.give('note_write', { key: 'key', value })).toEqual(accepted());
    expect(await a.call('note_read', 'key')).toEqual({ code: 0, text: value });
    expect(readdirSync(world.root).sort()).toEqual(['bin', 'home', 'repo', 'state']);
  });
});

test('send_back starts a generation that sees the reason, and none of the old notes', async () => {
  const { run, next } = await running({
    tasks: { build: { prompt: 'Build.' }, review: { prompt: 'Review.', needs: ['build'], sendBack: ['build'] } },
  });
  const build = await next('build');
  expect(await build.call('send_back', 'review', 'No.')).toEqual(refused('sendBack'));
  await build.call('note_write', 'old', 'build');
  await build.answer();
  const review = await next('review');
  await review.call('note_write', 'older', 'review');
  expect(await review.call('send_back', 'review', 'No.')).toEqual(refused('only to build'));
  expect(await review.call('send_back', 'build', 'It lacks tests.')).toEqual(accepted('End your turn'));
  await review.answer();

  const rebuild = await next('build');
  expect(rebuild.prompt).toContain('It lacks tests.');
  expect(await rebuild.notes()).toEqual({});
  await rebuild.answer();
  const last = await next('review');
  expect(await last.notes()).toEqual({});
  await last.answer();
  expect((await run.ended).code).toBe(0);
});

describe('spawn', () => {
  test('runs sub-tasks after the turn, and the agent goes on with their answers', async () => {
    const { run, next, puppets } = await running({ jobs: 1, tasks: { a: { prompt: 'Lead.', tools: true } } });
    const a = await next('a');
    expect(a.prompt).toContain('"$SLIPWAY_TOOL"');
    await a.call('note_write', 'style', 'terse');
    expect(await a.call('spawn', 'Count ${{ inputs.none }}.')).toEqual(accepted('queued: 1.'));
    expect(await a.give('spawn', { tasks: [{ task: 'Fail.' }] })).toEqual(accepted('queued: 2.'));
    expect(await a.call('ask', 'May I?')).toEqual(refused('You have spawned'));
    expect(puppets.names()).toEqual(['a']);
    await a.answer();

    const one = await next('a/1/1');
    expect(one.prompt).toMatch(/^Count \$\{\{ inputs.none }}\./);
    expect(await one.notes()).toEqual({ style: 'terse' });
    await one.call('note_write', 'count', '12');
    await one.answer('There are twelve.');
    await (await next('a/1/2')).finish({}, 'No luck.', 1);

    const again = await next('a');
    expect(again.prompt).toMatch(/There are twelve\..*No luck\./s);
    expect(await again.notes()).toEqual({ count: '12', style: 'terse' });
    expect(await again.call('spawn', 'Once more.')).toEqual(accepted('queued: 3.'));
    await again.answer();
    await (await next('a/2/3')).answer();
    await (await next('a')).answer('All counted.');
    const { code, json } = await run.ended;
    expect([code, json.output]).toEqual([0, 'All counted.']);
  });

  test('takes a plan, and tells its faults at once', async () => {
    const output = '${{ self.parts.map(part, part.output).join("+") }}';
    const { run, next } = await running({
      tasks: { a: { prompt: 'Lead.', tools: ['spawn'], afterSpawn: 'finish', output } },
    });
    const a = await next('a');
    const spawn = (...tasks) => a.give('spawn', { tasks });
    const plan = { tasks: { x: { prompt: 'X.' }, y: { prompt: 'After ${{ tasks.x.output }}', needs: ['x'] } } };
    expect(await spawn({ prompt: 'Fine.' }, { plan: { tasks: { x: { run: 'true' } } } })).toEqual(refused('tasks[1]'));
    expect(await spawn({ plan: { tasks: { x: { prompt: 'X.', needs: ['z'] } } } })).toEqual(refused('z'));
    expect(await spawn({ plan, prompt: 'Both.' })).toEqual(refused('either'));
    expect(await spawn({ prompt: 'Who?', agent: 'nobody' })).toEqual(refused('nobody'));
    expect(await spawn({ prompt: 'Where?', paths: ['../outside'] })).toEqual(refused('paths'));
    expect(await spawn({ plan }, { prompt: 'Last.' })).toEqual(accepted('queued: 1, 2.'));
    await a.answer();

    await (await next('a/1/1/x')).answer('ex');
    const y = await next('a/1/1/y');
    expect(y.prompt).toMatch(/^After ex/);
    await y.answer('why');
    await (await next('a/1/2')).answer('last');
    expect((await run.ended).json.output).toBe('why+last');
  });

  test('keeps to 16 in a call, 200 for a task and 5 levels', async () => {
    const { next } = await running({ tools: ['spawn'], tasks: { wide: { prompt: 'Go.' }, deep: { prompt: 'Go.' } } });
    const { call } = await connect(await next('wide'));
    const spawn = (length, prompt = 'Go.') => call('spawn', { tasks: Array.from({ length }, () => ({ prompt })) });
    expect(await spawn(17)).toEqual(refused('16'));
    expect(await spawn(1, 'x'.repeat(64 * KIB + 1))).toEqual(refused('64 KiB'));
    await Promise.all(Array.from({ length: 12 }, () => spawn(16)));
    expect(await spawn(9)).toEqual(refused('200'));
    expect(await spawn(8)).toEqual(accepted('199, 200.'));

    for (let level = 0; level <= 5; level++) {
      const agent = await next(`deep${'/1/1'.repeat(level)}`);
      expect(await agent.call('spawn', 'Go.')).toEqual(level < 5 ? accepted() : refused('5 levels'));
      if (level < 5) await agent.answer();
    }
  });

  test('gives no more access than the caller has', async () => {
    const { world, run, next } = await running(
      { workspace: 'worktree', tasks: { a: { prompt: 'Look.', tools: ['spawn'], readonly: true } } },
      ...['--id', 'r'],
    );
    const a = await next('a');
    const tasks = [{ prompt: 'Edit.', readonly: false }, { plan: 'tasks: { x: { prompt: Edit. } }' }];
    expect(await a.give('spawn', { tasks })).toEqual(accepted());
    await a.answer();
    await (await next('a/1/1')).finish({ 'one.txt': '1' }, 'Edited.');
    await (await next('a/1/2/x')).finish({ 'two.txt': '2' }, 'Edited.');
    await (await next('a')).answer();
    expect((await run.ended).code).toBe(0);
    expect(world.files('slipway/r')).toEqual(['plan.json']);
  });

  test("reads a plan in the run's format, and casts it as asked", async () => {
    const phases = [{ id: 'a', type: 'agent', task: 'Lead.', shareContext: true }];
    const { run, next } = await running({
      name: 'flow',
      phases,
      workspace: undefined,
      check: undefined,
      retries: undefined,
    });
    const a = await next('a');
    const subflow = { name: 'inner', phases: [{ id: 'x', type: 'agent', task: 'Foreign.' }] };
    const native = { plan: { tasks: { y: { prompt: 'Native.' } } }, format: 'native', agent: 'reviewer' };
    expect(await a.give('spawn', { tasks: [{ subflow, defaultAgent: 'reviewer' }, native] })).toEqual(accepted());
    await a.answer();
    for (const id of ['a/1/1/x', 'a/1/2/y']) {
      const agent = await next(id);
      expect(agent.env.SLIPWAY_AGENT).toBe('reviewer');
      await agent.answer(`From ${id}.`);
    }
    expect((await run.ended).json.output).toContain('From a/1/1/x.');
  });

  test("lands a sub-task's work, which its parent then has", async () => {
    const { world, run, next } = await running(
      { workspace: 'worktree', jobs: 1, tasks: { a: { prompt: 'Lead.', tools: ['spawn'], paths: ['src/**'] } } },
      ...['--id', 'r'],
    );
    const a = await next('a');
    await a.give('spawn', { tasks: [{ prompt: 'Help.', paths: ['src/help.js'] }] });
    await a.finish({ 'src/lead.js': 'lead\n' }, 'Begun.');
    await (await next('a/1/1')).finish({ 'src/help.js': 'help\n' }, 'Helped.');
    const again = await next('a');
    expect([again.read('src/lead.js'), again.read('src/help.js')]).toEqual(['lead\n', 'help\n']);
    await again.answer();
    expect((await run.ended).code).toBe(0);
    expect(world.files('slipway/r')).toEqual(['plan.json', 'src/help.js', 'src/lead.js']);
  });
});

describe('the tools of a task', () => {
  test('are those that it enables, as commands and over MCP', async () => {
    const { next } = await running({
      tasks: {
        usual: { prompt: 'Work.' },
        few: { prompt: 'Work.', tools: ['report'] },
        after: { prompt: 'After ${{ tasks.few.output }}', needs: ['few'] },
      },
    });
    const [usual, few] = await Promise.all([next('usual'), next('few')]);
    const [usualServer, fewServer] = await Promise.all([usual, few].map(connect));
    expect((await usualServer.list()).map((tool) => tool.name)).toEqual(['ask', 'note_write', 'note_read', 'report']);
    expect(await fewServer.list()).toMatchObject([{ name: 'report', inputSchema: { required: ['summary'] } }]);
    expect(await usual.call('spawn', 'Help.')).toEqual(refused('no tool spawn'));
    expect(await few.call('ask', 'Why?')).toEqual(refused('It has report.'));
    expect(await fewServer.call('ask', { question: 'Why?' })).toEqual(refused('ask'));
    expect((await few.call('--help')).text).toMatch(/^ {2}report <summary>/m);
    expect((await few.call('--help')).text).not.toMatch(/^ {2}ask/m);

    expect(await fewServer.call('report', { summary: 'Over MCP.' })).toEqual(accepted());
    await few.answer();
    expect((await next('after')).prompt).toBe('After Over MCP.');
    expect(await fewServer.call('report', { summary: 'Late.' })).toEqual(refused('is over'));
  });

  test('take text as it is, and refuse a misused command', async () => {
    const { world, next } = await running({ tasks: { a: { prompt: 'Work.' } } });
    const a = await next('a');
    expect(await a.call('note_write', 'a', '- one\n- $(two)')).toEqual(accepted());
    expect(await a.call('note_write', '--', 'b', '--json')).toEqual(accepted());
    expect(await a.notes()).toEqual({ a: '- one\n- $(two)', b: '--json' });
    expect(await a.call('note_read', 'b', '--json')).toEqual({ code: 0, text: '"--json"' });
    expect(await a.call('note_write', 'c', 'two', 'words')).toEqual(refused('note_write <key> <value>'));
    expect(await a.call('ask', 'Which?', '--option', 'one')).toEqual(refused('no option --option'));
    expect(await a.call('ask', ' ')).toEqual(refused('question: is empty'));
    expect(await a.call('ask', '--stdin')).toEqual(refused('one JSON object'));
    expect(await a.call('ask', '--help')).toEqual(accepted('"options"'));
    expect(await world.slipway('task', 'note_read')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('agent of a task'),
    });
  });

  test('reach a function agent', async () => {
    const world = makeWorld({}, { git: false });
    vi.stubEnv('SLIPWAY_HOME', world.env.SLIPWAY_HOME);
    onTestFinished(() => vi.unstubAllEnvs());
    const plan = { workspace: 'temp', tasks: { a: { prompt: 'Count.' }, b: { prompt: 'Tell.', needs: ['a'] } } };
    async function agent({ task, tools }) {
      if (task === 'a') return tools.note_write({ key: 'count', value: 12 });
      await tools.report({ summary: `${(await tools.note_read({ key: 'count' })) + 1}` });
      return Object.keys(tools).join();
    }
    const status = await (await start(plan, { cwd: world.repo, agent })).wait();
    expect(status.output).toBe('13');
  });
});
