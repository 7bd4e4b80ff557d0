import { describe, expect, test } from 'vitest';
import { codex } from '../../src/agents/codex/index.ts';
import { replay } from './replay.ts';

const thread = { type: 'thread.started', thread_id: 't1' };
const started = (item) => ({ type: 'item.started', item: { ...item, status: 'in_progress' } });
const completed = (item) => ({ type: 'item.completed', item });
const command = (id, command, more) => ({ id, type: 'command_execution', command, status: 'completed', ...more });
const said = (id, text) => completed({ id, type: 'agent_message', text });
const done = { type: 'turn.completed', usage: { input_tokens: 1200, cached_input_tokens: 500, output_tokens: 90 } };
const error = (message) => ({ type: 'error', message });
const verdictOn = (message) =>
  replay(codex, [thread, error(message), { type: 'turn.failed', error: { message } }]).verdict;

describe('activity', () => {
  test('a tool call is one short line, shown once', () => {
    const quoted = command('1', String.raw`/bin/bash -c "node -e \"console.log('x')\"; echo "'$PATH'`);
    const changes = [
      { path: '/repo/a.ts', kind: 'update' },
      { path: '/repo/b.ts', kind: 'delete' },
    ];
    const turn = replay(codex, [
      started(quoted),
      completed(quoted),
      completed(command('2', '/bin/zsh -lc pwd')),
      completed({ id: '3', type: 'file_change', changes, status: 'completed' }),
      started({ id: '4', type: 'mcp_tool_call', server: 'db', tool: 'reset' }),
      started({ id: '5', type: 'web_search', query: '' }),
      completed({ id: '5', type: 'web_search', query: 'vitest' }),
    ]);
    expect(turn.texts('tool')).toEqual([
      `$ node -e "console.log('x')"; echo $PATH`,
      '$ pwd',
      'Edit a.ts',
      'Delete b.ts',
      'db.reset',
      'Search vitest',
    ]);
  });

  test('a command that the sandbox stopped is denied; one that merely failed is not', () => {
    const events = [
      command('1', "sh -c 'touch /a'", { status: 'failed', aggregated_output: "touch: '/a': Read-only file system" }),
      command('2', "sh -c 'npm test'", { status: 'failed', aggregated_output: '1 failed' }),
      command('3', "sh -c 'cat errors.md'", { aggregated_output: 'EPERM' }),
    ].map(completed);
    expect(replay(codex, events).texts('denied')).toEqual(['$ touch /a']);
    expect(replay(codex, events, { access: 'full' }).texts('denied')).toEqual([]);
  });
});

describe('usage', () => {
  const conversation = { id: 't1', counted: { inputTokens: 1000, outputTokens: 50, usd: null } };

  test('a continued turn leaves out what was counted', () => {
    const turn = replay(codex, [thread, done], { conversation });
    expect(turn.usage).toEqual({ inputTokens: 200, outputTokens: 40, usd: null });
    expect(turn.conversation.counted).toEqual({ inputTokens: 1200, outputTokens: 90, usd: null });
  });

  test('a killed turn leaves its tokens to the next', () => {
    expect(replay(codex, [thread], { conversation, exit: { code: 1 } }).conversation).toEqual(conversation);
  });

  test('a new thread starts from nothing', () => {
    const turn = replay(codex, [{ ...thread, thread_id: 't2' }, done], { conversation });
    expect(turn.usage.inputTokens).toBe(1200);
    expect(turn.conversation.id).toBe('t2');
  });
});

describe('verdicts', () => {
  const refused = error('Reconnecting... 1/5 (unexpected status 401 Unauthorized: Incorrect API key provided)');
  const offline = error('Reconnecting... waiting for network (Connection failed: error sending request)');

  test('the answer is the last message, and retries on the way are only notices', () => {
    const turn = replay(codex, [thread, refused, refused, said('1', 'Looking.'), refused, said('2', 'Done.'), done]);
    expect(turn).toMatchObject({ hopeless: false, verdict: { type: 'answered', answer: 'Done.' } });
    expect(turn.texts('notice')).toHaveLength(3);
  });

  test.each([
    ['unusable', refused],
    ['unavailable', offline],
  ])('futile retries are hopeless, and %s', (type, retry) => {
    const turn = replay(codex, [thread, retry, retry, retry], { exit: { code: 1 } });
    expect(turn).toMatchObject({ hopeless: true, verdict: { type } });
  });

  test.each([
    ['unusable', 'unexpected status 403 Forbidden: Not allowed'],
    ['unusable', 'Missing environment variable: `PROXY_KEY`.'],
    ['unusable', 'Quota exceeded. Check your plan and billing details.'],
    ['unusable', 'Your workspace is out of credits. Add credits to continue.'],
    ['unavailable', 'exceeded retry limit, last status: 429 Too Many Requests'],
    ['unavailable', 'You’ve hit your usage limit. Try again later.'],
    ['unavailable', 'Selected model is at capacity. Please try a different model.'],
    ['unavailable', 'stream disconnected before completion: error sending request'],
    ['failed', "Codex ran out of room in the model's context window."],
  ])('%s after %j', (type, message) => {
    const isLimit = message.includes('usage limit') || undefined;
    expect(verdictOn(message)).toEqual({ type, reason: expect.stringContaining(message), isLimit });
  });

  test("a rejected request gives the API's words, not its JSON", () => {
    const body = JSON.stringify({ error: { message: 'Bad input.', type: 'invalid_request_error' } });
    expect(verdictOn(body)).toEqual({ type: 'failed', reason: 'Codex: Bad input.' });
  });

  test('a usage limit ends a minute after the local time that it names', () => {
    const until = (time) => verdictOn(`You’ve hit your usage limit. Try again at ${time}.`).until;
    expect(until('Jan 2nd, 2027 12:05 AM')).toBe(new Date(2027, 0, 2, 0, 6).getTime());
    expect(new Date(until('3:05 PM')).toTimeString()).toMatch(/^15:06:00/);
  });
});
