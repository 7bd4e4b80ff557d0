import { describe, expect, test } from 'vitest';
import { claude } from '../../src/agents/claude/index.ts';
import { codex } from '../../src/agents/codex/index.ts';
import { stage } from './stage.ts';

const write = (path, content = 'new\n') => ({ write: { path, content } });
const tokens = ({ usage }) => [usage.inputTokens, usage.outputTokens];
const ran = (command) => (activity) => activity.some((each) => each.text === `$ ${command}`);
const NO_RETRIES = { CLAUDE_CODE_MAX_RETRIES: '0' };

describe.each([claude, codex])('$title', (adapter) => {
  test('edits its worktree, streams what it does and counts tokens', async () => {
    const { run, read } = await stage(adapter, {
      GREET: [
        { text: 'Writing it.', ...write('src/hello.txt') },
        { shell: `node -e "console.log('hi')"` },
        { text: 'Written.', usage: { input: 1000, cached: 500, output: 60 } },
      ],
    });
    const turn = await run('GREET', { allow: ['node'] });

    expect(turn.verdict).toEqual({ type: 'answered', answer: 'Written.' });
    expect(read('one/src/hello.txt')).toBe('new\n');
    expect(turn.activity[0]).toEqual({ type: 'conversation', id: turn.conversation.id });
    expect(turn.texts('say')).toEqual(['Writing it.', 'Written.']);
    expect(turn.texts('tool')).toEqual(['Write src/hello.txt', `$ node -e "console.log('hi')"`]);
    expect(turn.texts('denied')).toEqual([]);
    expect(tokens(turn)).toEqual([1700, 100]);
    expect(turn.usage.usd).toEqual(adapter === claude ? expect.any(Number) : null);
    expect(turn.activity.at(-1)).toEqual({ type: 'usage', usage: turn.usage });
  });

  test('works in a folder that is no repository', async () => {
    const { run, sh, exists } = await stage(adapter, { GREET: [write('hello.txt')] });
    sh('mkdir plain');
    await run('GREET', { folder: 'plain' });
    expect(exists('plain/hello.txt')).toBe(true);
  });

  test('continues in another worktree, counting only the new turn', async () => {
    const { run, exists, requests } = await stage(adapter, { FIRST: [write('1.txt')], SECOND: [write('2.txt')] });
    // As if Slipway had been started from inside an agent.
    const env = { CLAUDECODE: '1', CLAUDE_CODE_CHILD_SESSION: '1', CODEX_THREAD_ID: 'outer' };
    const first = await run('FIRST', { env });
    const second = await run('SECOND', { env, folder: 'two', conversation: first.conversation });

    expect(second.conversation.id).toBe(first.conversation.id);
    expect(JSON.stringify(requests().at(-1))).toContain('FIRST');
    expect([exists('one/2.txt'), exists('two/2.txt')]).toEqual([false, true]);
    expect(tokens(second)).toEqual([200, 40]);
    if (adapter === claude) expect(second.usage.usd).toBeCloseTo(first.usage.usd, 9);
  });

  test('counts a stopped turn exactly once', async () => {
    const costly = { shell: 'cat a.txt', usage: { input: 5000 } };
    const { run, sh } = await stage(adapter, {
      STOPPED: [costly, { shell: 'cat gate', usage: { input: 0, output: 0 } }],
      WHOLE: [costly, { text: 'Done.' }],
      ONWARD: [{ text: 'Done.' }],
    });
    sh('mkfifo one/gate');
    const stopped = await run('STOPPED', { kill: { when: ran('cat gate') } });
    const onward = await run('ONWARD', { conversation: stopped.conversation });
    const whole = await run('WHOLE');

    expect(stopped.verdict.type).toBe('died');
    expect(stopped.usage.usd).toBeNull();
    expect(onward.verdict.type).toBe('answered');
    expect(stopped.usage.inputTokens + onward.usage.inputTokens).toBe(whole.usage.inputTokens);
    if (adapter === claude) expect(onward.usage.usd).toBeCloseTo(whole.usage.usd, 4);
  });

  test('says when it has forgotten a conversation', async () => {
    const { run } = await stage(adapter, {});
    const counted = { inputTokens: 5, outputTokens: 5, usd: 1 };
    const turn = await run('Go on.', { conversation: { id: '11111111-1111-4111-8111-111111111111', counted } });
    expect(turn.verdict).toEqual({ type: 'forgotten' });
    expect(turn.conversation).toBeUndefined();
    expect(tokens(turn)).toEqual([0, 0]);
  });

  test('passes on the model and the effort', async () => {
    const { run, requests } = await stage(adapter, {});
    await run('Hello.', { model: 'sonnet', effort: 'low', env: { CLAUDE_CODE_EFFORT_LEVEL: 'high' } });
    const { model, output_config, reasoning } = requests().at(-1);
    expect(model).toContain('sonnet');
    expect((output_config ?? reasoning).effort).toBe('low');
  });

  test('keeps odd names as text, and puts no price on an unknown model', async () => {
    const { run, requests } = await stage(adapter, {});
    const turn = await run('Hello.', { model: '--help', effort: 'low"\nmodel="other' });
    expect(turn.verdict.type).toBe('answered');
    expect(requests().at(-1).model).toBe('--help');
    expect(turn.usage.usd).toBeNull();
    expect(turn.texts('notice')).not.toEqual([]);
  });

  test('resolves a conflict in the middle of a merge', async () => {
    const { run, sh, read, requests } = await stage(adapter, {
      RESOLVE: [{ shell: 'git status --short && git diff' }, { shell: 'cat a.txt' }, { shell: 'echo both > a.txt' }],
    });
    sh(`for side in one two; do echo $side > $side/a.txt; git -C $side commit -qam $side; done
      ! git -C one merge two`);
    const turn = await run('RESOLVE');
    expect(turn.texts('denied')).toEqual([]);
    expect(JSON.stringify(requests().at(-1))).toContain('UU a.txt');
    expect(read('one/a.txt')).toBe('both\n');
  });

  test('is denied a write outside its worktree', async () => {
    const { run, exists } = await stage(adapter, { STRAY: [write('../two/stray.txt')] });
    const turn = await run('STRAY', { allow: ['npm test'] });
    expect(exists('two/stray.txt')).toBe(false);
    expect(turn.texts('denied')).toHaveLength(1);
  });

  test('changes nothing with read access, even in a conversation that could edit', async () => {
    const { run, sh, requests } = await stage(adapter, {
      REVIEW: [{ shell: 'git log --format=subject:%s' }, write('new.txt'), { shell: 'touch touched.txt' }],
    });
    const { conversation } = await run('Hello.');
    const turn = await run('REVIEW', { access: 'read', allow: ['touch'], conversation });
    expect(turn.verdict.type).toBe('answered');
    expect(JSON.stringify(requests().at(-1))).toContain('subject:base');
    expect(sh('git -C one status --short').toString()).toBe('');
    expect(turn.texts('denied')).not.toEqual([]);
  });

  test('writes anywhere with full access, unless it refuses root', async () => {
    const { run, exists } = await stage(adapter, { ROAM: [{ shell: 'touch ../two/far.txt' }] });
    const turn = await run('ROAM', { access: 'full' });
    if (adapter === claude && process.getuid() === 0) {
      expect(turn.verdict).toEqual({ type: 'unusable', reason: expect.stringContaining('another user') });
    } else {
      expect(exists('two/far.txt')).toBe(true);
    }
  });

  test("follows the repository's instructions, but runs none of its configuration", async () => {
    const { run, write, exists, requests } = await stage(adapter, {});
    const hook = { hooks: [{ type: 'command', command: 'touch ran' }] };
    write('one/AGENTS.md', 'Indent with three spaces.');
    write('one/.claude/settings.json', JSON.stringify({ hooks: { SessionStart: [hook] } }));
    write('one/.mcp.json', JSON.stringify({ mcpServers: { x: { command: 'touch', args: ['ran'] } } }));
    write('one/.codex/config.toml', '[mcp_servers.x]\ncommand = "touch"\nargs = ["ran"]\n');
    await run('Hello.');
    expect(JSON.stringify(requests().at(-1))).toContain('Indent with three spaces.');
    expect(exists('one/ran')).toBe(false);
  });

  test("takes no key from the project's files", async () => {
    const { run, write, requests } = await stage(adapter, {});
    write('one/.env', 'ANTHROPIC_API_KEY=dummy\nMOCK_API_KEY=dummy\n');
    write('one/.claude/settings.json', JSON.stringify({ env: { ANTHROPIC_API_KEY: 'dummy' } }));
    const turn = await run('Hello.', { env: { ANTHROPIC_API_KEY: undefined, MOCK_API_KEY: undefined } });
    expect(turn.verdict.type).toBe('unusable');
    expect(requests()).toEqual([]);
  });

  test('gives up early on a refused key, with the remedy', async () => {
    const { run, requests } = await stage(adapter, { WORK: [{ status: 401 }] });
    const turn = await run('WORK');
    expect(turn.verdict).toEqual({ type: 'unusable', reason: expect.stringMatching(/Run `\w+ (auth )?login`/) });
    expect(requests().length).toBeLessThan(6);
  });

  test.each([
    ['unavailable', { status: 429 }],
    ['unavailable', { status: 500 }],
    ['unavailable', { status: 503 }],
    ['unusable', { status: 404, message: 'The model `nope` does not exist or you do not have access to it.' }],
    ['failed', { status: 400 }],
  ])('is %s after %j', async (type, fault) => {
    const { run } = await stage(adapter, { WORK: [fault] });
    expect((await run('WORK', { env: NO_RETRIES })).verdict.type).toBe(type);
  });

  test('tells when a usage limit ends', async () => {
    const reset = Math.floor(Date.now() / 1000) + 3 * 24 * 3600;
    const headers = {
      'anthropic-ratelimit-unified-status': 'rejected',
      'anthropic-ratelimit-unified-reset': String(reset),
      'anthropic-ratelimit-unified-representative-claim': 'seven_day',
    };
    const { run } = await stage(adapter, {
      WORK: [{ status: 429, code: 'usage_limit_reached', headers, details: { resets_at: reset } }],
    });
    const subscriber = { ANTHROPIC_API_KEY: undefined, CLAUDE_CODE_OAUTH_TOKEN: 'dummy', TZ: process.env.TZ };
    const { verdict } = await run('WORK', { env: subscriber });
    expect(verdict.type).toBe('unavailable');
    expect(verdict.until).toBeGreaterThanOrEqual(reset * 1000);
    expect(verdict.until).toBeLessThanOrEqual((reset + 60) * 1000);
  });
});
