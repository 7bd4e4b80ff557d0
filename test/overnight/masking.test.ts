import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { maskFor } from '../../src/system/secrets.ts';
import { makeWorld } from '../support/world.ts';

const STAND_IN = fileURLToPath(new URL('acp-stand-in.mjs', import.meta.url));

test.each([
  ['AWS_SECRET_NAME', 'billing-service'],
  ['SECRETS_DIR', 'config/secrets'],
  ['DB_PASSWORD_FILE', 'db-password.txt'],
  ['PASSWORD_STORE_DIR', '~/.password-store'],
  ['GCM_CREDENTIAL_STORE', 'secretservice'],
  ['API_KEY_HEADER', 'Authorization'],
])('%s says where a secret is, and is none', (name, value) => {
  expect(maskFor([[name, value]])(value)).toBe(value);
});

test.each([
  ['its folder', (root) => ({ kind: 'edit', locations: [{ path: `${root}/shop_app/a` }] }), { folder: 'shop_app' }],
  ['an allowed command', () => ({ kind: 'execute', title: 'pytest shop_app' }), { allow: ['pytest shop_app'] }],
])('a password that is also the name of %s does not get an agent denied', async (_, callIn, { allow, folder }) => {
  const world = makeWorld({ 'shop_app/a': '' });
  const args = [STAND_IN, 'asks', JSON.stringify(callIn(world.repo))];
  const agents = { mine: { use: 'acp', program: process.execPath, args } };
  const tasks = { a: { agent: 'mine', prompt: 'Work', folder } };
  world.write({ 'plan.json': JSON.stringify({ workspace: 'here', allow, agents, tasks }) });
  world.env.POSTGRES_PASSWORD = 'shop_app';
  const { json, stderr } = await world.slipway('run', 'plan.json', '--json');
  expect(json.output, stderr).toBe('allow_once');
});
