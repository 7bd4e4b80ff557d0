import { describe, expect, test } from 'vitest';
import { claude } from '../../src/agents/claude/index.ts';
import { replay } from './replay.ts';

const init = { type: 'system', subtype: 'init', session_id: 's1' };
const opening = { input_tokens: 100, cache_read_input_tokens: 50, cache_creation_input_tokens: 10, output_tokens: 1 };
const assistant = (id, block, more) => ({
  type: 'assistant',
  message: { id, content: [block], usage: opening },
  ...more,
});
const text = (text) => ({ type: 'text', text });
const call = (id, name, input) => ({ type: 'tool_use', id, name, input });
const message = (id, ...blocks) => [
  { type: 'stream_event', event: { type: 'message_start', message: { id, usage: opening } } },
  ...blocks.map((block) => assistant(id, block)),
  { type: 'stream_event', event: { type: 'message_delta', usage: { output_tokens: 20 } } },
];
const result = (total, own, more) => ({
  type: 'result',
  subtype: 'success',
  is_error: false,
  result: 'Done.',
  total_cost_usd: total,
  model_usage_since_last_result: { sonnet: { inputTokens: 300, cacheReadInputTokens: 100, outputTokens: 40, ...own } },
  ...more,
});
const failure = (error, status, said, more) => [
  init,
  assistant('synthetic', text(said), { error }),
  result(0, {}, { is_error: true, terminal_reason: 'api_error', api_error_status: status, result: said, ...more }),
];
const retry = (error_status, error) => ({
  type: 'system',
  subtype: 'api_retry',
  attempt: 1,
  max_retries: 10,
  error_status,
  error,
});

describe('activity', () => {
  test('a tool call is one short line', () => {
    const calls = [
      call('1', 'Edit', { file_path: '/repo/src/a.ts', old_string: 'a' }),
      call('2', 'Read', { file_path: '/repository/b.ts' }),
      call('3', 'Bash', { command: 'npm ci &&\n  npm test', description: 'Test' }),
      call('4', 'Grep', { pattern: 'TODO' }),
      call('5', 'mcp__db__reset', {}),
      call('6', 'Bash', { command: 'x'.repeat(500) }),
    ];
    expect(replay(claude, message('m1', ...calls)).texts('tool')).toEqual([
      'Edit src/a.ts',
      'Read /repository/b.ts',
      '$ npm ci && npm test',
      'Grep TODO',
      'mcp__db__reset',
      `$ ${'x'.repeat(197)}…`,
    ]);
  });

  test('a denial shows once, however it is reported', () => {
    const permission_denials = [
      { tool_name: 'Bash', tool_use_id: '1', tool_input: { command: 'node a.js' } },
      { tool_name: 'Write', tool_use_id: '2', tool_input: { file_path: '/etc/a' } },
    ];
    const turn = replay(claude, [
      ...message('m1', call('1', 'Bash', { command: 'node a.js' })),
      { type: 'system', subtype: 'permission_denied', tool_name: 'Bash', tool_use_id: '1' },
      result(1, {}, { permission_denials }),
    ]);
    expect(turn.texts('denied')).toEqual(['$ node a.js', 'Write /etc/a']);
  });

  test("neither a subagent's words nor an API error pass for the agent's", () => {
    const fromSubagent = assistant('m1', text('Found it.'), { parent_tool_use_id: 't1' });
    expect(replay(claude, [fromSubagent, ...failure('server_error', 500, 'API Error')]).texts('say')).toEqual([]);
  });
});

describe('usage', () => {
  const conversation = { id: 's1', counted: { inputTokens: 1000, outputTokens: 100, usd: 2 } };

  test('each message counts once while it runs, and the result has the last word', () => {
    const turn = replay(claude, [
      init,
      ...message('m1', text('Looking.'), call('1', 'Read', {})),
      ...message('m2', text('Done.')),
      result(0.25, { costUSD: 0.25 }),
    ]);
    expect(turn.activity.filter((each) => each.type === 'usage').map((each) => each.usage)).toEqual([
      { inputTokens: 160, outputTokens: 20, usd: null },
      { inputTokens: 320, outputTokens: 40, usd: null },
      { inputTokens: 400, outputTokens: 40, usd: 0.25 },
    ]);
  });

  test.each([
    ['its own share', 2.5, 0.5],
    ["a stopped turn's arrears too", 3.5, 1.5],
    ['its own share when the total has lost some', 1.5, 0.5],
  ])('a continued turn pays %s', (_, total, usd) => {
    const turn = replay(claude, [init, result(total, { costUSD: 0.5 })], { conversation });
    expect(turn.usage).toEqual({ inputTokens: 400, outputTokens: 40, usd });
    expect(turn.conversation.counted).toEqual({ inputTokens: 1400, outputTokens: 140, usd: total });
  });

  test('the cost of a turn that was stopped is settled by the next, and that of a killed one is not', () => {
    const next = (exit) => {
      const cut = replay(claude, [init, ...message('m1')], { exit });
      return replay(claude, [init, result(1)], { conversation: cut.conversation });
    };
    expect(next({ code: 143 }).usage).toMatchObject({ usd: 1, settles: 1 });
    expect(next({ code: 143 }).conversation.arrears).toBeUndefined();
    expect(next({ code: null, signal: 'SIGKILL' }).usage.settles).toBeUndefined();
  });

  test('several results in one turn add up', () => {
    const turn = replay(claude, [
      init,
      result(1, { costUSD: 1 }),
      init,
      result(3, { costUSD: 2 }, { result: 'Last.' }),
    ]);
    expect(turn.usage).toEqual({ inputTokens: 800, outputTokens: 80, usd: 3 });
    expect(turn.verdict).toEqual({ type: 'answered', answer: 'Last.' });
    expect(turn.activity.filter((each) => each.type === 'conversation')).toHaveLength(1);
  });

  test('a guessed price is unknown', () => {
    expect(replay(claude, [init, result(1, { costUSD: 1, costBasis: 'unknown' })]).usage.usd).toBeNull();
  });
});

describe('verdicts', () => {
  test.each([
    ['unusable', 'authentication_failed', null, 'Not logged in · Please run /login'],
    ['unusable', 'authentication_failed', 403, 'API Error: 403'],
    ['unusable', 'billing_error', 400, 'Credit balance is too low'],
    ['unusable', 'invalid_request', 400, 'A disabled organization', { api_error: 'org_disabled_credential' }],
    ['unusable', 'model_not_found', 404, "There's an issue with the selected model"],
    ['unavailable', 'rate_limit', 429, 'API Error: Request rejected (429)'],
    ['unavailable', 'server_error', 529, 'API Error: 529 Overloaded'],
    ['failed', 'invalid_request', 400, 'Prompt is too long'],
  ])('%s after %s %s', (type, error, status, said, more) => {
    const { verdict } = replay(claude, failure(error, status, said, more));
    expect(verdict).toEqual({ type, reason: expect.stringContaining(said) });
  });

  test.each([
    ['rejected', 1798207378000],
    ['allowed', undefined],
  ])('a limit that is %s ends at %s', (status, until) => {
    const limit = {
      type: 'rate_limit_event',
      rate_limit_info: { status, resetsAt: 1798207378, isUsingOverage: false },
    };
    expect(replay(claude, [limit, ...failure('rate_limit', 429, 'Limit')]).verdict.until).toBe(until);
  });

  test("a key's spend limit ends when it says", () => {
    const said = 'You have reached your specified API usage limits. You will regain access on 2027-01-01 at 00:00 UTC.';
    expect(replay(claude, failure('unknown', 400, said)).verdict).toMatchObject({
      type: 'unavailable',
      until: Date.UTC(2027, 0),
    });
  });

  test('only refusals in a row are hopeless', () => {
    const refused = retry(401, 'authentication_failed');
    expect(replay(claude, [init, refused, refused, ...message('m1'), refused]).hopeless).toBe(false);
    expect(replay(claude, [init, ...Array(5).fill(retry(500, 'server_error'))]).hopeless).toBe(false);
    expect(replay(claude, [init, refused, refused, refused], { exit: { code: 143 } })).toMatchObject({
      hopeless: true,
      verdict: { type: 'unusable' },
      usage: { usd: 0 },
    });
  });

  test('an agent that was at work again after a result has not answered', () => {
    const events = [init, result(1), ...message('m2', text('The tests are back.'))];
    expect(replay(claude, events, { exit: { code: 143 } }).verdict.type).toBe('died');
  });
});
