// How soon a large live run is usable in the dashboard, and an event on screen. Usage: node bench/dashboard.mjs [PICTURE]
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { launchChromium } from '../test/support/chromium.mjs';
import { CLI } from './schedules.mjs';

const [TASKS, DONE, LAYER, LOADS, EVENTS] = [5000, 2500, 8, 5, 40];

const root = mkdtempSync(join(tmpdir(), 'slipway-bench-'));
process.env.SLIPWAY_HOME = join(root, 'state');
const { start } = await import('slipway');

const idOf = (index) => `T${String(index + 1).padStart(4, '0')}`;
const taskOf = (index) => ({
  prompt: `Migrate module ${index + 1}`,
  needs: index < LAYER ? [] : [idOf(index - LAYER)],
});
const tasks = Object.fromEntries(Array.from({ length: TASKS }, (_, index) => [idOf(index), taskOf(index)]));

// After the first half, each agent waits to be let go.
const waiting = [];
let started = 0;
async function agent({ signal }) {
  if (++started > DONE) await Promise.race([new Promise((go) => waiting.push(go)), once(signal, 'abort')]);
  return { answer: 'Done', usage: { inputTokens: 9000, outputTokens: 400, usd: 0.04 } };
}

const run = await start({ name: 'migration', tasks }, { cwd: root, agent, jobs: LAYER });
const ui = spawn(process.execPath, [CLI, 'ui', '--no-open', '--port', '0'], {
  env: { SLIPWAY_HOME: process.env.SLIPWAY_HOME },
});
const url = String((await once(ui.stdout, 'data'))[0]).trim();
const browser = await launchChromium(root);
try {
  while (waiting.length < LAYER) await sleep(100);
  const [{ project }] = (await (await fetch(url.replace('/?', '/api/runs?'))).json()).runs;

  // From the address to a graph, and a search that has found its task.
  const loads = [];
  let page;
  while (loads.length < LOADS) {
    await page?.close();
    page = await browser.newPage({ viewport: { width: 1440, height: 860 } });
    const began = performance.now();
    await page.goto(`${url}#/${project}/migration/graph`);
    await page.locator('.graph .node').first().waitFor();
    await page.getByRole('searchbox').fill('T4321');
    await page.getByText('Migrate module 4321').waitFor();
    loads.push(performance.now() - began);
  }
  await page.getByRole('searchbox').fill('');

  // From an agent's return, through its report and the journal, to the frame after the page's count has changed.
  const delaysIn = async (view) => {
    await page.getByRole('link', { name: view }).click();
    const delays = [];
    while (delays.length < EVENTS) {
      await page.evaluate(() => {
        window.shown = new Promise((resolve) => {
          const paint = () => requestAnimationFrame(() => setTimeout(() => resolve(Date.now())));
          new MutationObserver(paint).observe(document.querySelector('.figures dd').firstChild, {
            characterData: true,
          });
        });
      });
      await sleep(200 + Math.random() * 100);
      const began = Date.now();
      waiting.shift()();
      delays.push((await page.evaluate(() => window.shown)) - began);
    }
    if (process.argv[2]) await page.screenshot({ path: `${process.argv[2]}-${view}.png` });
    return delays;
  };
  const figures = {
    'usable after': loads,
    'event in the graph': await delaysIn('graph'),
    'event in the timeline': await delaysIn('timeline'),
  };
  for (const [name, times] of Object.entries(figures)) {
    times.sort((a, b) => a - b);
    console.log(
      `${name}: median ${Math.round(times[times.length >> 1])} ms, worst ${Math.round(times.at(-1))} ms of ${times.length}`,
    );
  }
} finally {
  await Promise.all([browser.close(), run.stop()]);
  ui.kill();
  rmSync(root, { recursive: true, force: true });
}
