import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { serve } from '../support/dashboard.ts';
import { startPuppets } from '../support/puppets.ts';
import { makeWorld } from '../support/world.ts';
import { open } from './stage.ts';

const TABS = ['activity', 'prompt', 'diff', 'checks', 'result', 'attempts'];

async function live(tasks) {
  const puppets = await startPuppets();
  const world = makeWorld({ 'plan.json': JSON.stringify({ tasks }) });
  const server = await serve(world);
  const view = await open(server.url);
  await view.sees('No runs yet');
  const running = world.start('run', 'plan.json', '--agent-command', puppets.agent);
  await view.link(/^plan/).click();
  return { ...view, world, puppets, server, running };
}

test('a live run is followed, answered, retried, added to and taken to its end', async () => {
  const { page, link, press, fill, sees, drawn, choose, world, puppets } = await live({
    build: { prompt: 'Build it' },
    ship: { needs: 'build', ask: 'Ship it?' },
    tell: { needs: 'ship', prompt: 'Tell them: ${{ tasks.ship.output }}' },
  });
  const first = await puppets.next('build');
  await drawn('build', 'running');
  await choose('build');
  first.print('Reading the schema\n');
  await sees('Reading the schema');
  await first.finish({}, 'out of ideas', 1);
  await drawn('build', 'failed');

  await press('Retry');
  await (await puppets.next('build')).finish({ 'built.txt': 'the new line\n' });
  await drawn('ship', 'waiting');
  await press('Add task');
  await fill('New id', 'lint');
  await fill('Prompt', 'Lint it');
  await fill('Needs', 'nowhere');
  await press('Preview');
  await sees('unknown task "nowhere"');
  await fill('Needs', 'ship');
  await press('Preview');
  await sees('lint is added');
  expect((await world.slipway('status', '--json')).json.tasks.length).toBe(3);
  await press('Apply');
  await drawn('lint', 'pending');

  await link(/^inbox/).click();
  await sees('+the new line');
  await fill('An answer', 'On Monday');
  await press('Answer');
  const [tell, lint] = await Promise.all(['tell', 'lint'].map(puppets.next));
  expect(tell.prompt).toBe('Tell them: On Monday');
  await Promise.all([tell.finish(), lint.finish()]);
  await page.locator('.head .status.done').waitFor();
  await link('changes').click();
  await sees('built.txt');
});

test('a run is stopped and resumed, its agent gets context, and the page outlives a restart of the server', async () => {
  const { page, press, fill, sees, drawn, choose, world, puppets, server } = await live({
    one: { prompt: 'One' },
    two: { needs: 'one', prompt: 'Two' },
  });
  const first = await puppets.next('one');
  await choose('one');
  await press('Give context');
  await fill('Context', 'Use port 8081');
  await press('Preview');
  await press('Apply');
  await press('Stop');
  await first.gone;
  await press('Resume');
  const second = await puppets.next('one');
  expect(second.prompt).toContain('Use port 8081');
  second.print('before\n');
  await sees('before');

  await server.signal('SIGKILL');
  await sees('The server does not answer');
  await second.finish({ one: '' }, 'meanwhile\n');
  const last = await puppets.next('two');
  await serve(world, server.url.port);
  await drawn('two', 'running');
  await sees('meanwhile');
  expect([
    await page.getByText('before', { exact: true }).count(),
    await page.getByText('does not answer').count(),
  ]).toEqual([1, 0]);
  await last.finish();
  await page.locator('.head .status.done').waitFor();
  const { spans } = (await server.call(await server.routeOf('plan'))).json;
  expect(spans.map(({ label }) => label)).toContain('one waits until the run is resumed');
});

test('what cannot help is not offered, or says why, and a dropped task can still be opened', async () => {
  const tasks = {
    group: { parallel: { a: { value: 'a' } }, expect: 'false' },
    'a,b': { needs: 'group', run: 'true' },
    spare: { needs: 'group', prompt: 'Spare' },
  };
  const world = makeWorld({
    'plan.json': JSON.stringify({ tasks }),
    'picky.yaml': 'expect: "false"\ntasks: { a: { value: a } }',
  });
  for (const plan of ['picky.yaml', 'plan.json']) await world.slipway('run', plan, '--agent-command', 'true');
  await world.slipway('drop', 'spare');
  const { page, link, press, fill, sees, choose } = await open((await serve(world)).url);
  const offered = (name) => page.getByRole('button', { name }).count();
  await sees('correct the plan and start a new run');
  expect(await offered('Resume')).toBe(0);

  await link(/^plan/).click();
  await choose('group');
  const version = await page.getByRole('slider').inputValue();
  await press('Retry');
  await expect.poll(() => page.getByRole('slider').inputValue()).not.toBe(version);
  await sees('group has nothing to run again');

  await choose('spare');
  await sees('spare was dropped');
  await choose('a,b');
  await sees('a,b needs group');
  expect(await offered('Give context')).toBe(0);
  await press('Add task');
  await fill('New id', 'last');
  await fill('Prompt', 'Last');
  await fill('Needs', 'a,b, group');
  await press('Preview');
  await sees('last is added, after a,b, group');
});

test('the keyboard finds a task, opens it and goes back in time, and a link leads to the same place', async () => {
  const tasks = {
    first: { run: 'touch a' },
    many: {
      needs: 'first',
      forEach: Array.from({ length: 200 }, (_, index) => index),
      do: { value: 'Item ${{ item }}' },
    },
  };
  const world = makeWorld({ 'plan.json': JSON.stringify({ tasks }) });
  await world.slipway('run', 'plan.json');
  const { url } = await serve(world);
  const { page, link, press, sees, drawn, listed } = await open(url);
  await link(/^plan/).press('Enter');
  await sees('200 of 200 tasks');
  await press('Unfold many');
  await press('Unfold 31 to 60');
  await drawn('45', 'done');

  await page.getByRole('searchbox').fill('many/177');
  expect(await listed()).toEqual(['many/177']);
  for (const key of ['Tab', 'Tab', 'Enter']) await page.keyboard.press(key);
  await drawn('177', 'done');
  await press('result');
  await sees('Item 176');
  expect(page.url()).toMatch(/\/#\/\w+\/plan\/graph\?task=many%2F177$/);
  await page.getByRole('button', { name: 'Fold many' }).press('Enter');
  await sees('200 of 200 tasks');
  await page.reload();
  await page.getByRole('region', { name: 'Task many/177' }).press('Escape');

  await page.getByRole('slider').press('Home');
  await drawn('first', 'pending');
  expect(await page.getByRole('button', { name: 'Add task' }).count()).toBe(0);
  await press('Back to now');
  await drawn('first', 'done');

  await (await open(url.origin)).sees('This needs the token');
  rmSync(join(world.env.SLIPWAY_HOME, page.url().split('/')[4], 'runs/plan'), { recursive: true });
  await sees('There is no run');
  expect(await page.getByText('does not answer').count()).toBe(0);
});

test('a drag through the history changes the address seldom, and the slider follows the Back button', async () => {
  const world = makeWorld({ 'plan.yaml': 'tasks: { a: { run: touch a } }' });
  await world.slipway('run', 'plan.yaml');
  const { page, link, drawn } = await open((await serve(world)).url);
  await link(/^plan/).click();
  await link('timeline').click();
  const slider = page.getByRole('slider');
  const [last, place] = [await slider.inputValue(), await slider.boundingBox()];
  await slider.evaluate((input) => {
    window.moves = 0;
    addEventListener('hashchange', () => window.moves++);
    for (let step = 300; step >= 0; step--) {
      Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, 'value').set.call(input, 1 + (step % 2));
      input.dispatchEvent(new Event('input', { bubbles: true }));
    }
  });
  await page.getByRole('button', { name: 'Back to now' }).waitFor();
  expect([await page.evaluate(() => window.moves), page.url().split('?')[1]]).toEqual([1, 'at=1']);
  expect(await slider.boundingBox()).toMatchObject({ x: place.x, width: place.width });
  await page.goBack();
  await drawn('a', 'done');
  await expect.poll(() => slider.inputValue()).toBe(last);
});

test('on a phone, questions that wait at once do not hide each other, and their buttons stay together', async () => {
  const world = makeWorld({ 'plan.yaml': 'tasks: { a: { ask: A? }, b: { ask: B? }, c: { run: touch c } }' });
  await world.slipway('run', 'plan.yaml');
  const { page, link } = await open((await serve(world)).url, { viewport: { width: 375, height: 800 } });
  const topOf = async (role, name) => (await page.getByRole(role, { name }).first().boundingBox()).y;
  expect(await topOf('button', 'Approve')).toBe(await topOf('button', 'Reject'));
  await link(/^plan/).click();
  await link('timeline').click();
  expect(await topOf('link', 'a waits for an answer')).not.toBe(await topOf('link', 'b waits for an answer'));
});

test('a new card brings a notification, and one that has gone stale is refused', async () => {
  const world = makeWorld({ 'plan.yaml': 'tasks: { ship: { ask: Ship it? } }' });
  const { page, press, sees } = await open((await serve(world)).url);
  // Chromium with no display shows none, so the page's own calls are recorded.
  await page.addInitScript(() => {
    window.told = [];
    window.Notification = class {
      static permission = 'default';
      static requestPermission = async () => 'granted';
      constructor(title, { body }) {
        window.told.push([title, body]);
      }
    };
  });
  await page.reload();
  await sees('No runs yet');
  await press('Notify me');
  await world.slipway('run', 'plan.yaml');
  await page.waitForFunction(() => window.told.length > 0);
  expect(await page.evaluate(() => window.told)).toEqual([['ship in plan needs you', 'Ship it?']]);

  await page.route('**/api/runs', (request) => request.abort());
  await sees('The server does not answer');
  await world.slipway('reject', 'ship');
  await press('Approve');
  await sees('That card is out of date');
});

test('a diff names its files as they are, whatever git is set to, and output reads as in a terminal', async () => {
  const world = makeWorld({
    'plan.yaml': 'tasks: { a: { run: sh work.sh } }',
    'old é': 'It is only renamed.\n',
    'work.sh': String.raw`mkdir 'plan b'; echo > 'plan b/x y'; echo > 'ü"\303'; mv 'old é' 'new é'; printf '\0' > image
      printf %01000000d 0 > ÿ
      printf '10%%\r100%%\r\n\033[38;5;196mbad\033(B\033[m \033[38;2;20;200;60mgood\033[0m\n'`,
  });
  await world.slipway('run', 'plan.yaml');
  const { page, link, sees, choose } = await open((await serve(world)).url);
  await link(/^plan/).click();
  await choose('a');
  await sees('good');
  const texts = (selector) => page.locator(selector).allTextContents();
  expect(await Promise.all(['.log > .output', '.ansi-red', '.ansi-green'].map(texts))).toEqual([
    ['100%', 'bad good'],
    ['bad'],
    ['good'],
  ]);

  for (const noPrefix of ['false', 'true']) {
    world.git('config', 'diff.noprefix', noPrefix);
    await link('changes').click();
    await sees('only the start of a longer diff');
    expect(await texts('.diff summary code')).toEqual(['image', 'new é', 'plan b/x y', 'ü"\\303', 'ÿ']);
    expect((await texts('.diff .tag')).slice(0, 2)).toEqual(['new file, binary', 'rename from old é']);
    await link('graph').click();
  }
});

const HOSTILE = '<img src=x onerror=alert(1)></script><script>alert(2)</script><!--';

/** A run with hostile text in every field that people, plans and agents can fill. */
async function hostile() {
  const id = '<img&#39;src=x>?#%';
  const packet = { taskId: id, status: 'ok', summary: HOSTILE, next: HOSTILE, evidence: [HOSTILE] };
  const world = makeWorld({
    hostile: HOSTILE,
    'agent.cjs': `const fs = require('fs'), text = fs.readFileSync('hostile', 'utf8');
      for (const folder of ['.', process.env.SLIPWAY_PRODUCTS]) fs.writeFileSync(folder + '/<img src=x onerror=alert(3)>', text);
      console.log('\\u001b]8;;javascript:alert(4)\\u0007' + text + '\\n\`\`\`json\\n' + ${JSON.stringify(JSON.stringify(packet))} + '\\n\`\`\`');`,
    '<b>plan.json': JSON.stringify({
      name: 'plan',
      check: `printf '\\033[31mred\\033[0m '; cat hostile # ${HOSTILE}`,
      agents: { [HOSTILE]: { command: 'node agent.cjs' } },
      tasks: {
        [id]: { agent: HOSTILE, title: HOSTILE, prompt: HOSTILE, produces: true, handoff: true },
        asks: { needs: id, ask: HOSTILE, options: [HOSTILE, 'no'], approvers: [HOSTILE] },
        fails: { run: 'cat hostile >&2; false' },
        again: { rounds: 2, loop: { step: { value: HOSTILE } } },
      },
    }),
  });
  expect((await world.slipway('run', '<b>plan.json')).code).toBe(3);
  return world;
}

/** Goes through every view and tab, and calls `look` at each. */
async function tour({ page, link, press, sees }, look) {
  await page.getByRole('region', { name: 'Tasks' }).getByText('<img&#39;src=x>?#%').click();
  for (const tab of TABS) {
    await press(tab);
    await page.getByRole('region', { name: tab }).getByText(HOSTILE).first().waitFor();
    await look(tab);
  }
  await link('Close the task').click();
  for (const [view, text] of [
    ['timeline', 'Cost by model'],
    ['inbox', `+${HOSTILE}`],
    ['changes', `+${HOSTILE}`],
    ['graph', 'Critical path'],
  ]) {
    await link(new RegExp(`^${view}`)).click();
    await sees(text);
    await look(view);
  }
}

const holdsNoMarkup =
  ({ page }) =>
  async (where) =>
    expect(await page.locator('#app :is(img, script, b, a[href^="javascript"])').count(), where).toBe(0);

test('hostile text in every field stays text, in the dashboard and in a report', async () => {
  const world = await hostile();
  const view = await open((await serve(world)).url);
  await view.sees(HOSTILE);
  await holdsNoMarkup(view)('runs');
  await view.link(/^plan/).click();
  await tour(view, async (where) => {
    await holdsNoMarkup(view)(where);
    if (where === 'checks') expect(await view.page.locator('.ansi-red').textContent()).toBe('red');
    if (where === 'result') await view.sees('Handoff');
  });

  const report = await open(pathToFileURL((await world.slipway('report', '--json')).json.file));
  await tour(report, holdsNoMarkup(report));
  expect(await report.page.getByRole('button', { name: /Add task|Retry/ }).count()).toBe(0);
});

test.each([
  ['light', 1400],
  ['dark', 1400],
  ['light', 375],
])(
  'in the %s theme at %i pixels, axe finds nothing serious and nothing is wider than the screen',
  async (colorScheme, width) => {
    const view = await open((await serve(await hostile())).url, { colorScheme, viewport: { width, height: 900 } });
    const look = async (where) => {
      const overflow = await view.page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
      expect.soft([await view.seriousViolations(), overflow], where).toEqual([[], 0]);
    };
    await view.sees('Needs you');
    await look('runs');
    await view.link(/^plan/).click();
    await tour(view, look);
    await view.press('Add task');
    await look('steering');
  },
);
