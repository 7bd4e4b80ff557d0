import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { expect, onTestFinished, test } from 'vitest';
import { startPuppets } from '../support/puppets.ts';
import { CLI, makeWorld } from '../support/world.ts';

/** The SDK's own client, on a server of its own. A reply is parsed, and a refusal is `{ error }`. */
async function connect({ repo, env }) {
  const client = new Client({ name: 'test', version: '1' });
  const strays = [];
  client.onerror = (error) => strays.push(error);
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [CLI, 'mcp'], cwd: repo, env }));
  onTestFinished(() => client.close());
  async function call(name, input = {}) {
    const { content, isError } = await client.callTool({ name, arguments: input });
    expect(strays).toEqual([]);
    expect(content[0].text.length).toBeLessThanOrEqual(12_100);
    return isError ? { error: content[0].text } : JSON.parse(content[0].text);
  }
  return { client, call };
}

test('a client steers a whole run, which outlives its server', async () => {
  const puppets = await startPuppets();
  const world = makeWorld({
    'slipway.yaml': JSON.stringify({ agent: 'puppet', agents: { puppet: { command: puppets.agent } } }),
    'bad.yaml': 'tasks:\n  a: { prompt: A, needs: nobody }\n',
    'plan.yaml': 'tasks:\n  a: { prompt: A }\n  old: { prompt: Old, needs: a }\n  ship: { ask: Ship it?, needs: a }\n',
  });
  const first = await connect(world);
  expect((await first.client.listTools()).tools.map(({ name }) => name).join(' ')).toBe(
    'validate start status wait explain edit answer resume stop',
  );
  expect((await first.call('status')).error).toMatch(/no run here/);
  expect(await first.call('validate', { plan: 'bad.yaml' })).toMatchObject({ valid: false, problems: [{ line: 2 }] });
  expect((await first.call('start', { plan: 'bad.yaml' })).error).toMatch(/bad.yaml:2: .*nobody/);
  expect((await first.call('validate', { plan: 'plan.yaml' })).tasks).toContainEqual({ id: 'ship', needs: ['a'] });
  expect(await first.call('start', { plan: 'plan.yaml', id: 'r' })).toMatchObject({ run: 'r', status: 'running' });
  const a = await puppets.next('a');
  const abandoned = first.call('wait').catch(() => {});
  await first.client.close();
  await abandoned;

  const { call } = await connect(world);
  expect(await call('wait', { seconds: 0 })).toMatchObject({ status: 'running', tasks: { running: ['a'] } });
  const commands = [
    { op: 'drop', id: 'old', dependents: 'drop' },
    { op: 'add', node: { id: 'b', prompt: 'B', needs: ['ship'] } },
  ];
  expect((await call('edit', { commands: [...commands, { op: 'cancel', id: 'c' }] })).error).toMatch(/Command 3/);
  expect(await call('edit', { commands, dryRun: true })).toMatchObject({ edit: 'dry run' });
  const edited = await call('edit', { commands });
  expect(edited.tasks).toEqual({ running: ['a'], pending: ['ship', 'b'] });
  expect(edited.events).toContainEqual({ type: 'edited', author: 'planner', commands });

  const asked = call('wait');
  await a.finish({ 'a.txt': 'a\n' }, 'Wrote it.');
  expect((await asked).needYou).toEqual([{ id: 'ship', status: 'waiting', question: 'Ship it?' }]);
  expect(await call('explain', { task: 'a' })).toMatchObject({
    status: 'done',
    output: 'Wrote it.',
    changes: expect.stringContaining('a.txt'),
  });
  expect((await call('answer', { task: 'ship' })).error).toMatch(/Give `text` or `decision`/);
  await call('answer', { task: 'ship', decision: 'approve' });

  await puppets.next('b');
  expect((await call('stop')).status).toBe('stopped');
  expect((await call('edit', { commands: [{ op: 'amend', id: 'b', text: 'Be brief.' }] })).status).toBe('stopped');
  await call('resume');
  const b = await puppets.next('b');
  expect(b.prompt).toContain('Be brief.');
  await b.finish({}, 'No luck.', 1);
  expect(await call('wait')).toMatchObject({ status: 'failed', needYou: [{ id: 'b' }] });
  expect((await call('explain', { task: 'b' })).endOfLog.join()).toContain('No luck.');

  await call('resume', { retry: ['b'] });
  await (await puppets.next('b')).finish({ 'b.txt': 'b\n' });
  expect(await call('wait')).toMatchObject({ status: 'done', next: expect.stringContaining('slipway accept r') });
  expect(world.files('slipway/r')).toEqual(expect.arrayContaining(['a.txt', 'b.txt']));
  await world.slipway('events', '--follow');
});

test('replies stay small whatever the size of the run', async () => {
  const ids = Array.from({ length: 300 }, (_, index) => `q${index}`);
  const tasks = Object.fromEntries(ids.map((id) => [id, { ask: 'Well? '.repeat(500) }]));
  const world = makeWorld({ 'plan.json': JSON.stringify({ workspace: 'here', tasks }) });
  const { call } = await connect(world);
  expect((await call('validate', { plan: 'plan.json' })).tasks.at(-1)).toBe('… and 268 more');
  const { status, needYou } = await call('start', { plan: 'plan.json' });
  expect([status, needYou[0].id, needYou.at(-1)]).toEqual(['waiting', 'q0', expect.stringMatching(/and 29\d more/)]);
  await world.slipway('events', '--follow');
});
