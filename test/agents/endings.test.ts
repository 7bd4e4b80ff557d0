import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { claude } from '../../src/agents/claude/index.ts';
import { codex } from '../../src/agents/codex/index.ts';
import { replay } from './replay.ts';

const conversation = { id: 'c1', counted: { inputTokens: 700, outputTokens: 70, usd: 0.5 } };

describe.each([claude, codex])('$title without a final event', (adapter) => {
  test('ignores garbage, half lines and unknown events, and knows no cost', () => {
    const turn = replay(adapter, ['', 'Segmentation fault', '{"type":"result","is_er', 'null', '[1]', { type: 'new' }]);
    expect(turn.activity).toEqual([]);
    expect(turn.verdict.type).toBe('died');
    expect(turn.usage).toEqual({ inputTokens: 0, outputTokens: 0, usd: null });
  });

  test('keeps the conversation when it is killed before its first event', () => {
    const turn = replay(adapter, [], { conversation, exit: { code: null, signal: 'SIGKILL' } });
    expect(turn.verdict).toEqual({ type: 'died', reason: `${adapter.title} was killed by SIGKILL.` });
    expect(turn.conversation).toEqual(conversation);
  });

  test.each([
    ["error: unknown option '--permission-prompts=none'\n", /permission-prompts.*Update/],
    ["error: unexpected argument '--cd' found\n\nUsage: codex exec\n", /--cd.*Update/],
    ['WARNING: no aliases\nError loading config.toml:\nconfig.toml:14:5: extra `=`\n', /14:5.*configuration/],
  ])('is unusable when it cannot start: %j', (stderr, reason) => {
    const { verdict } = replay(adapter, [], { exit: { code: 1, stderr } });
    expect(verdict).toEqual({ type: 'unusable', reason: expect.stringMatching(reason) });
  });

  test('survives known events with fields of any shape', () => {
    const types =
      `system assistant stream_event rate_limit_event result thread.started item.started item.completed error
      turn.failed turn.completed init api_retry permission_denied message_start message_delta text tool_use
      agent_message command_execution file_change`.split(/\s+/);
    const keys = `message content event item usage error input changes errors result permission_denials total_cost_usd
      model_usage_since_last_result input_tokens is_error`.split(/\s+/);
    const kind = fc.constantFrom(...types);
    const { event } = fc.letrec((tie) => ({
      event: fc
        .tuple(kind, kind, fc.dictionary(fc.constantFrom(...keys), tie('value'), { maxKeys: 4 }))
        .map(([type, subtype, rest]) => ({ ...rest, type, subtype })),
      value: fc.oneof(
        { maxDepth: 3 },
        fc.jsonValue({ maxDepth: 1 }),
        tie('event'),
        fc.array(tie('event'), { maxLength: 2 }),
      ),
    }));
    fc.assert(
      fc.property(fc.array(event), (events) => {
        expect(replay(adapter, events).usage.inputTokens).not.toBeNaN();
      }),
      { seed: 1 },
    );
  });
});
