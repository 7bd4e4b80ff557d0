// Makes the README's picture from the example run. Usage: node scripts/screenshot.mjs
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { launchChromium } from '../test/support/chromium.mjs';
import { linkTools } from '../test/support/tools.mjs';

const CLI = 'dist/cli/main.js';
const root = mkdtempSync(join(tmpdir(), 'slipway-picture-'));
const env = { PATH: join(root, 'bin'), HOME: root };
mkdirSync(env.PATH);
linkTools(env.PATH, ['git', 'npm', 'sh', 'env']);

execFileSync(process.execPath, [CLI, 'demo', join(root, 'csv-viewer')], { env, stdio: 'ignore' });
const ui = spawn(process.execPath, [CLI, 'ui', '--no-open', '--port', '0'], { env });
const url = String((await once(ui.stdout, 'data'))[0]).trim();
const browser = await launchChromium(root);
try {
  const get = async (path, query = '') => (await fetch(`${url.replace('/?', `/api/runs${path}?`)}${query}`)).json();
  const [{ project, run }] = (await get('')).runs;
  // The moment at which the merge conflict is being repaired.
  let [at, task] = [0, undefined];
  while (!task)
    task = (await get(`/${project}/${run}`, `&at=${++at}`)).nodes.find(({ phase }) => phase === 'repairing')?.id;

  const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, reducedMotion: 'reduce' });
  await page.goto(`${url}#/${project}/${run}/graph?task=${task}&at=${at}`);
  await page.getByRole('button', { name: 'diff' }).click();
  await Promise.all(['.diff', '.node.running', '.why:not(:empty)'].map((part) => page.locator(part).first().waitFor()));
  await page.screenshot({ path: 'docs/dashboard.png' });
} finally {
  await browser.close();
  ui.kill();
  rmSync(root, { recursive: true, force: true });
}
