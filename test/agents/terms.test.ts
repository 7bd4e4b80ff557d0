import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { claudeBilling } from '../../src/agents/claude/billing.ts';
import { codexBilling } from '../../src/agents/codex/billing.ts';
import { parseBudget } from '../../src/cli/budget.ts';
import { proposeAllowed } from '../../src/engine/project/allowlist.ts';
import { writeFiles } from '../support/world.ts';

test.each([
  ['none', { loggedIn: false, authMethod: 'none' }, {}],
  ['subscription', { authMethod: 'claude.ai' }, {}],
  ['key', { authMethod: 'claude.ai', apiKeySource: '/login managed key' }, {}],
  ['cloud', { authMethod: 'third_party' }, {}],
  ['key', { authMethod: 'oauth_token' }, { ANTHROPIC_AUTH_TOKEN: 'x' }],
  ['subscription', { authMethod: 'oauth_token' }, { CLAUDE_CODE_OAUTH_TOKEN: 'x' }],
  ['unknown', 'no JSON object', {}],
])("Claude Code's billing is %s after %j", (billing, status, env) => {
  expect(claudeBilling({ stdout: JSON.stringify(status) }, env)).toBe(billing);
});

test.each([
  ['subscription', 'WARNING: x\nLogged in using ChatGPT', {}],
  ['key', 'API key configured - a***b', {}],
  ['key', 'Not logged in', { CODEX_API_KEY: 'x' }],
  ['none', 'Not logged in', {}],
  ['cloud', 'Logged in using Amazon Bedrock API key', {}],
  ['unknown', 'Logged in using workload identity', {}],
])("Codex's billing is %s after %j", (billing, stderr, env) => {
  expect(codexBilling({ stderr }, env)).toBe(billing);
});

test('a budget is money, tokens or calls', () => {
  for (const text of ['20', '$20', '20usd', '20 USD']) expect(parseBudget([text])).toEqual({ usd: 20 });
  for (const text of ['1.1M', '1100k', '1.1m tokens']) expect(parseBudget([text])).toEqual({ tokens: 1_100_000 });
  expect(parseBudget(['$2k', '9 calls'])).toEqual({ usd: 2000, calls: 9 });
});

test.each([['500000'], ['20m'], ['$5 tokens'], ['1,5'], ['0'], [''], ['-3'], ['1.5 calls'], ['20€'], ['5', '$6']])(
  'the budget %j is refused',
  (...texts) => expect(() => parseBudget(texts)).toThrow(/budget/),
);

describe('the proposed commands', () => {
  function proposed(files, lines = [], prompts = []) {
    const root = mkdtempSync(join(tmpdir(), 'slipway-test-'));
    onTestFinished(() => {
      vi.unstubAllEnvs();
      rmSync(root, { recursive: true });
    });
    vi.stubEnv('CLAUDE_CONFIG_DIR', join(root, 'own-claude'));
    vi.stubEnv('CODEX_HOME', join(root, 'own-codex'));
    writeFiles(root, files);
    return proposeAllowed(root, lines, prompts);
  }

  test('follow the lock file, and leave out the check and scripts that do harm at any remove', () => {
    const scripts = {
      test: 'x',
      lint: 'x',
      deploy: 'x',
      build: 'pnpm run ship',
      ship: 'npm publish',
      gen: 'x',
      pregen: 'rm a',
    };
    expect(proposed({ 'package.json': JSON.stringify({ scripts }), 'pnpm-lock.yaml': '' }, ['pnpm test'])).toEqual(
      ['install', 'add', 'exec tsc', 'run test', 'run lint'].map((words) => `pnpm ${words}`),
    );
    const Makefile = 'build:\n\tcargo build --release\ncheck: up\nup:\n\tgit push\nclean:\n\ttrue\n';
    expect(proposed({ Makefile })).toEqual(['make build']);
  });

  test('leave out scripts that reach other machines, and whole programs behind a launcher', () => {
    const scripts = { 'build:pages': 'gh-pages -d dist', 'test:infra': 'bin/terraform apply', build: 'tsc', docs: 'x' };
    const allow = ['npx prisma', 'python manage.py', 'supabase db', 'npm run docs'].map((line) => `Bash(${line}:*)`);
    const files = {
      'package.json': JSON.stringify({ scripts }),
      Makefile: 'build-site:\n\trsync -a site prod:/www\n',
      '.claude/settings.json': JSON.stringify({ permissions: { allow } }),
    };
    const commands = proposed(files);
    expect(commands.filter((command) => /pages|infra|site|prisma|manage|supabase/.test(command))).toEqual([]);
    expect(commands).toEqual(expect.arrayContaining(['npm run build', 'npm run docs']));
  });

  test('of a new project come from its setup and its code spans', () => {
    expect(proposed({}, ['npm install'])).toEqual(expect.arrayContaining(['npm create', 'npm run build']));
    expect(proposed({}, [], ['Run `cd a && go install x@1`'])).toContain('go install');
    expect(proposed({}, [], ['`go away`, `git push`, `npm publish`, `make release`'])).toEqual([]);
  });

  test("take in Claude Code's rules, cut down to what is harmless and not denied", () => {
    const rules = (...all) => all.map((rule) => `Bash(${rule})`);
    const allow = rules(
      'just lint:*',
      'cargo *',
      'git:*',
      'npm publish:*',
      'tool:*',
      'a b && c',
      '*',
      'swag init *',
      'x y *',
    );
    const files = {
      '.claude/settings.local.json': JSON.stringify({ permissions: { allow: [...allow, 'Bash', 'Read(a b)'] } }),
      '.claude/settings.json': JSON.stringify({ permissions: { deny: rules('cargo c*', 'x y --force:*') } }),
      'own-claude/settings.json': JSON.stringify({ permissions: { ask: rules('cargo add:*', '* init') } }),
    };
    expect(proposed(files)).toEqual(['just lint', 'cargo build', 'cargo test', 'cargo fmt', 'cargo new']);
  });

  test("take in Codex's rules", () => {
    const rules = `# prefix_rule(pattern=["old", "one"])
      prefix_rule(pattern = ["just", ["lint", "docs"]], justification = "safe (#1)")
      prefix_rule(pattern=['just', 'docs'], decision='forbidden', match=[["just", "docs"]])`;
    expect(proposed({ 'own-codex/rules/default.rules': rules })).toEqual(['just lint']);
  });
});
