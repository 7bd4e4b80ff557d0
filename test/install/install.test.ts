import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { makeWorld, writeFiles } from '../support/world.ts';

const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));
const { version, devDependencies } = JSON.parse(readFileSync(join(CHECKOUT, 'package.json'), 'utf8'));

const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'slipway-install-')));
const [origin, clone] = ['origin', 'clone'].map((name) => join(scratch, name));
const gitUrl = `git+file://${origin}`;
const tarball = join(clone, `slipway-${version}.tgz`);

vi.setConfig({ testTimeout: 600_000, hookTimeout: 600_000 });

async function sh(line, cwd, env) {
  const { stdout } = await promisify(execFile)('sh', ['-ec', line], { cwd, env });
  return stdout;
}

/** Only installing gets the machine's environment, for its registry settings. */
const install = (line, cwd) => sh(line, cwd, process.env);

function emptyProject() {
  const world = makeWorld({ 'package.json': '{ "type": "module" }\n', '.gitignore': 'node_modules\n' });
  world.env.TMPDIR = world.root;
  return world;
}

async function expectDemo(line, { repo, env }, cwd = repo) {
  const output = await sh(line, cwd, env);
  expect(output).toContain('10 of 10 tasks done');
  expect(await sh(output.split('Try it yourself')[1], cwd, env)).toContain('| Phobos, Deimos |');
  return output;
}

// The origin holds the checkout as it is now, committed or not.
beforeAll(async () => {
  const listed = await install('git ls-files -z --cached --others --exclude-standard', CHECKOUT);
  const files = listed.split('\0').filter((file) => file && existsSync(join(CHECKOUT, file)));
  for (const file of files) cpSync(join(CHECKOUT, file), join(origin, file));
  await install(
    `git init -q; git add -A
    git -c user.name=Tester -c user.email=tester@example.com commit -q --no-verify --no-gpg-sign -m Snapshot
    git clone -q . ../clone; cd ../clone; npm ci; npm pack`,
    origin,
  );
});

afterAll(() => rmSync(scratch, { recursive: true, force: true }));

test('a fresh clone runs the demo, and its bin is runnable', async () => {
  const world = emptyProject();
  await expectDemo('npm run demo', world, clone);
  expect(await sh('dist/cli/main.js --version', clone, world.env)).toBe(`${version}\n`);
});

test('the tarball runs the demo, with no install script and so no compiler', async () => {
  const world = emptyProject();
  await install(`npm install --ignore-scripts '${tarball}'`, world.repo);
  await expectDemo('npm exec --offline -- slipway demo', world);
});

test('a git URL installs into a project, and runs the demo', async () => {
  const world = emptyProject();
  await install(`npm install '${gitUrl}'`, world.repo);
  await expectDemo('npm exec --offline -- slipway demo', world);
});

test('a git URL installs globally by the command that a direct attempt names, and runs the demo', async () => {
  const world = emptyProject();
  const prefix = join(world.root, 'global');
  const globally = (line) => install(`export npm_config_prefix='${prefix}'; ${line}`, world.root);
  const refusal = await globally(`npm install --global '${gitUrl}'`).catch((error) => error.stderr);
  const [remedy] = refusal.match(/npm install --global "\$.*/);
  await globally(remedy.replace('URL', `'${gitUrl}'`));

  world.env.PATH += delimiter + join(prefix, 'bin');
  expect(await expectDemo('slipway demo', world)).not.toContain('slipway()');
});

test('a strict TypeScript program compiles against the library, and runs', async () => {
  const { repo, env, show } = emptyProject();
  const compilerOptions = { module: 'nodenext', types: ['node'], strict: true, skipLibCheck: false };
  writeFiles(repo, {
    'tsconfig.json': JSON.stringify({ compilerOptions }),
    'main.ts': readFileSync(new URL('library-user.ts', import.meta.url)),
  });
  const tools = ['typescript', '@types/node'].map((name) => `'${name}@${devDependencies[name]}'`);
  await install(`npm install '${tarball}' ${tools.join(' ')}`, repo);

  expect(await sh('node_modules/.bin/tsc || true', repo, env)).toBe('');
  const { watched, stored } = JSON.parse(await sh('node main.js', repo, env));
  expect([watched[0], watched.at(-1)]).toEqual(['running', 'done']);
  expect(stored).toMatchObject({ run: 'letters', output: 'Wrote farewell.txt', usage: { inputTokens: 20, usd: 0.5 } });
  expect(show(stored.branch, 'greeting.txt')).toBe('Hello');
});

test('Temporal and OpenTelemetry are not installed, and the command that a refusal names installs them', async () => {
  const world = emptyProject();
  const prefix = join(world.root, 'global');
  const globally = (line) => install(`export npm_config_prefix='${prefix}'; ${line}`, world.root);
  await globally(`npm install --global '${tarball}'`);
  world.env.PATH += delimiter + join(prefix, 'bin');
  world.write({ 'plan.yaml': 'tasks: { a: { value: x } }' });
  const said = (line) => sh(`slipway ${line} 2>&1 || true`, world.repo, world.env);
  const closed = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  await once(closed, 'listening');
  onTestFinished(() => closed.close());
  const address = `127.0.0.1:${closed.address().port}`;
  world.env.OTEL_EXPORTER_OTLP_ENDPOINT = `http://${address}`;

  for (const [line, then] of [
    [`worker --temporal ${address}`, 'The worker cannot use Temporal'],
    ['run plan.yaml --trace', '1 of 1 task done'],
  ]) {
    await globally((await said(line)).match(/npm install --global .*/)[0]);
    expect(await said(line)).toContain(then);
  }
});
