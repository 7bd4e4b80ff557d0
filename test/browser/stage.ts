import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import axe from 'axe-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { launchChromium } from '../support/chromium.mjs';

const home = mkdtempSync(join(tmpdir(), 'slipway-browser-'));
let browser: Awaited<ReturnType<typeof launchChromium>>;
beforeAll(async () => {
  browser = await launchChromium(home);
});
afterAll(async () => {
  await browser?.close();
  rmSync(home, { recursive: true, force: true, maxRetries: 10 });
});

/** A page at that address. The test fails if it throws, opens a dialog, or asks anything of another place. */
export async function open(address, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1400, height: 900 }, ...options });
  const page = await context.newPage();
  page.setDefaultTimeout(60_000);
  const own = String(address).startsWith('file:') ? String(address) : new URL(address).origin;
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.stack));
  page.on('dialog', (dialog) => faults.push(`a dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on('console', (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()));
  page.on('request', (request) => request.url().startsWith(own) || faults.push(`a request for ${request.url()}`));
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  await page.goto(String(address));

  const link = (name, within = page) => within.getByRole('link', { name, exact: typeof name === 'string' });
  const list = page.getByRole('region', { name: 'Tasks' });
  return {
    page,
    link,
    press: (name) => page.getByRole('button', { name, exact: true }).first().click(),
    fill: (name, text) => page.getByRole('textbox', { name }).fill(text),
    sees: (text) => page.getByText(text).filter({ visible: true }).first().waitFor(),
    /** Waits until the graph's card of that task has the status. */
    drawn: (id, status) =>
      link(new RegExp(`^${status} ${id}\\b`), page.getByRole('region', { name: 'Graph' })).waitFor(),
    choose: (id) =>
      link(new RegExp(`^\\w+ ${id}\\b`), list)
        .first()
        .click(),
    listed: () => list.locator('strong').allTextContents(),
    async seriousViolations() {
      await page.evaluate(axe.source);
      const { violations } = await page.evaluate('axe.run()');
      return violations
        .filter(({ impact }) => ['serious', 'critical'].includes(impact))
        .map(
          ({ id, nodes }) =>
            `${id}: ${nodes.slice(0, 3).map(({ html, any }) => `${html.slice(0, 150)} ${any[0]?.message ?? ''}`)}`,
        );
    },
  };
}
