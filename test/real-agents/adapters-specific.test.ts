import { describe, expect, test } from 'vitest';
import { claude } from '../../src/agents/claude/index.ts';
import { codex } from '../../src/agents/codex/index.ts';
import { startHarness } from './harness.ts';
import { stage } from './stage.ts';

describe('Claude Code', () => {
  const MARK = 'require("fs").writeFileSync(__dirname + "/marked", "")';

  test.each([
    ['node mark.js && node mark.js', 'node mark.js --watch=false 2>&1 | tail -5'],
    [`node mark.js "a, b" '(c)' 'it'\\''s'`, `node mark.js "a, b" '(c)' 'it'\\''s' more`],
    ['CI=1 NAME="a b" node mark.js', 'node mark.js'],
    [`node mark.js 'src/**/*.js' 'a\\b' test:*`, `node mark.js 'src/**/*.js' 'a\\b' test:* "more"`],
    ['node mark.js > log.txt 2>&1', 'node mark.js more'],
    ['(cd sub && node ../mark.js)', '(cd sub && node ../mark.js) 2>&1'],
    ['cd sub && node ../mark.js && cd ..', 'cd sub && node ../mark.js'],
    ['. ./env.sh && node mark.js', '. ./env.sh && node mark.js -k more'],
    ['if test -f env.sh; then\n  node mark.js $(pwd)\nfi\n', 'node mark.js $(pwd) more'],
  ])('may run %j and %j', async (line, variant) => {
    const { run, write, sh } = await stage(claude, { WHOLE: [{ shell: line }], VARIANT: [{ shell: variant }] });
    write('one/mark.js', MARK);
    write('one/env.sh', 'NAME=value');
    sh('mkdir one/sub');
    for (const prompt of ['WHOLE', 'VARIANT']) {
      expect((await run(prompt, { allow: [line] })).texts('denied')).toEqual([]);
      sh('rm one/marked');
    }
  });

  test('is denied other commands, and each denial shows once', async () => {
    const others = [
      'node mark.js',
      'npm test && node mark.js',
      'npm testing',
      'A=1 node mark.js',
      'node mark.js x.js',
      '. ./env.sh && npm test; node mark.js',
      'git commit --allow-empty -m empty',
    ];
    const { run, write, exists } = await stage(claude, { TRY: others.map((shell) => ({ shell })) });
    write('one/mark.js', MARK);
    write('one/.claude/settings.json', JSON.stringify({ permissions: { allow: ['Bash(node *)'] } }));
    const turn = await run('TRY', { allow: ['npm test', 'A=1', 'node *.js', '. ./env.sh && npm test'] });
    expect(turn.texts('denied')).toEqual(others.map((command) => `$ ${command}`));
    expect(exists('one/marked')).toBe(false);
    expect(turn.verdict.type).toBe('answered');
  });

  test("reads CLAUDE.md and keeps to the repository's deny rules", async () => {
    const look = (file_path) => ({ tool: { name: 'Read', input: { file_path } } });
    const { run, write, requests } = await stage(claude, { LOOK: [look('.env'), look('private/notes.txt')] });
    write('one/CLAUDE.md', 'Indent with three spaces.');
    write('one/.env', 'KEEP_OUT');
    write('one/private/notes.txt', 'KEEP_OUT');
    write(
      'one/.claude/settings.json',
      JSON.stringify({ permissions: { deny: ['Read(./.env)', 'Read(/private/**)'] } }),
    );
    const turn = await run('LOOK');
    expect(JSON.stringify(requests())).toContain('Indent with three spaces.');
    expect(JSON.stringify(requests())).not.toContain('KEEP_OUT');
    expect(turn.texts('denied')).toEqual(['Read .env', 'Read private/notes.txt']);
  });

  test('after SIGKILL, keeps the tokens and counts nothing twice', async () => {
    const { run } = await stage(claude, { KILLED: [{ shell: 'ls', usage: { input: 5000 } }, { hang: true }] });
    const first = await run('Hello.');
    const when = (activity) => activity.some((each) => each.type === 'usage');
    const killed = await run('KILLED', { conversation: first.conversation, kill: { when, signal: 'SIGKILL' } });
    expect(killed.verdict).toEqual({ type: 'died', reason: 'Claude Code was killed by SIGKILL.' });
    expect(killed.usage).toEqual({ inputTokens: 5000, outputTokens: 20, usd: null });
    expect(killed.conversation.counted.usd).toBe(first.usage.usd);
  });

  test('is unavailable when its server is gone', async () => {
    const gone = await startHarness({ rules: [] });
    await gone.close();
    const { run } = await stage(claude, {});
    const turn = await run('Hello.', {
      env: { CLAUDE_CODE_MAX_RETRIES: '0', ANTHROPIC_BASE_URL: gone.env.ANTHROPIC_BASE_URL },
    });
    expect(turn.verdict.type).toBe('unavailable');
  });
});

describe('Codex', () => {
  const CHECK = `const server = require('http').createServer((_, response) => response.end('pong'));
    server.listen(0, '127.0.0.1', async () => {
      const response = await fetch('http://127.0.0.1:' + server.address().port);
      require('fs').writeFileSync(process.env.HOME + '/.npm/reply', await response.text());
      process.exit();
    });`;

  test.each([
    [['npm test'], true],
    [[], false],
  ])('with allow %j, a check can use loopback and a package cache: %s', async (allow, works) => {
    const { run, write, sh, exists } = await stage(codex, { CHECK: [{ shell: 'npm test' }] });
    write('one/package.json', JSON.stringify({ scripts: { test: 'node check.js' } }));
    write('one/check.js', CHECK);
    sh('mkdir home/.npm');
    await run('CHECK', { allow });
    expect(exists('home/.npm/reply')).toBe(works);
  });
});
