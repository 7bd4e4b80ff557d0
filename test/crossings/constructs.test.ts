import { expect, test } from 'vitest';
import { startPuppets } from '../support/puppets.ts';
import { makeWorld } from '../support/world.ts';

async function begin(plan, files = {}, flagsFor = (_check) => []) {
  const puppets = await startPuppets();
  const world = makeWorld({ 'plan.yaml': plan, ...files });
  const running = world.start(
    'run',
    'plan.yaml',
    '--agent-command',
    puppets.agent,
    '--json',
    ...flagsFor(puppets.check),
  );
  /** Applies the plan with these replacements, and gives what was said of it. */
  async function save(...changes) {
    world.write({
      'plan.yaml': changes.reduce((text, [old, now]) => text.replaceAll(old, now), world.read('plan.yaml')),
    });
    const { stdout, stderr } = await world.slipway('run', 'plan.yaml', '--continue');
    return stdout + stderr;
  }
  return { puppets, world, running, save };
}

const firstLine = ({ prompt }) => prompt.split('\n').find((line) => /^(Old|New)/.test(line));

test('a for-each under way takes new words, a condition and more jobs for all its unfinished items', async () => {
  const { puppets, world, running, save } = await begin(`
    tasks:
      each:
        forEach: [done, failed, working, waiting, unwanted, dropped]
        jobs: 1
        do: { prompt: "Old \${{ item }}" }`);
  await (await puppets.next('each/1')).finish({ done: '' });
  await (await puppets.next('each/2')).finish({}, '', 1);
  const working = await puppets.next('each/3');
  await running.prints(/✓ each\/1/);
  await world.slipway('amend', 'each/4', 'Mind the tests.');
  await world.slipway('drop', 'each/6');

  const said = await save(['Old', 'New'], ['jobs: 1', 'jobs: 3'], ['{ prompt', `{ if: 'item != "unwanted"', prompt`]);
  expect(said).toMatch(/each\/2 gets another attempt.*stops each\/3.*stays as it ran: each\/1/s);
  await working.gone;
  const again = await Promise.all(['each/2', 'each/3', 'each/4'].map(puppets.next));
  expect(again.map(firstLine)).toEqual(['New failed', 'New working', 'New waiting']);
  expect(again[2].prompt).toContain('Mind the tests.');
  expect(await save(['dropped]', 'dropped, more]'])).toContain('its list is settled');
  await Promise.all(again.map((item, index) => item.finish({ [`new-${index}`]: '' })));

  expect([(await running.ended).code, puppets.names().length]).toEqual([0, 6]);
  expect(world.files('slipway/plan')).toEqual(['done', 'new-0', 'new-1', 'new-2', 'plan.yaml']);
});

test('a round takes a new body unless it has got too far, and a loop at its limit goes on when that is raised', async () => {
  const { puppets, world, running, save } = await begin(`
    tasks:
      polish:
        until: round == 2
        rounds: 1
        loop:
          fix: { prompt: Old fix }
          look: { needs: fix, prompt: Old look }`);
  const before = (id) => `${id}: { needs: fix, prompt: New ${id} }\n          look: { needs: ${id}`;
  await puppets.next('polish/1/fix');
  await save(['Old', 'New'], ['look: { needs: fix', before('lint')]);
  for (const id of ['fix', 'lint']) {
    const task = await puppets.next(`polish/1/${id}`);
    expect(firstLine(task)).toBe(`New ${id}`);
    await task.finish();
  }
  const look = await puppets.next('polish/1/look');
  expect(await save(['look: { needs: lint', before('test')])).toContain('goes on as it was written: polish/1');
  await look.finish();
  expect((await running.ended).json.status).toBe('blocked');

  const saved = save(['rounds: 1', 'rounds: 2']);
  for (const id of ['fix', 'lint', 'test', 'look']) await (await puppets.next(`polish/2/${id}`)).finish();
  await saved;
  expect((await world.slipway('status', '--json')).json.status).toBe('done');
});

test('competitors and their judge take new words, and one that is out cannot be attested into the contest', async () => {
  const { puppets, world, running, save } = await begin(`
    tasks:
      best:
        tournament: { a: { prompt: Old a }, b: { prompt: Old b } }
        judge: { prompt: Ancient judge }`);
  const [, b] = await Promise.all(['best/a', 'best/b'].map(puppets.next));
  await b.finish({}, '', 1);
  await running.prints(/✗ best\/b/);
  expect((await world.slipway('attest', 'best/b')).stderr).toContain('would have no work to enter');
  await save(['Old', 'New']);
  for (const id of ['a', 'b']) {
    const competitor = await puppets.next(`best/${id}`);
    await competitor.finish({ entry: firstLine(competitor) });
  }
  await puppets.next('best/judge');
  await save(['Ancient', 'New']);
  const judge = await puppets.next('best/judge');
  await judge.finish({}, 'WINNER: b');
  expect([(await running.ended).code, firstLine(judge)]).toEqual([0, 'New judge']);
  expect(world.show('slipway/plan', 'entry')).toBe('New b');
});

test('a sub-plan takes new inputs and tasks, but a list whose finished boxes would change places stays as it was', async () => {
  const sub = (more) =>
    `{ inputs: { x: { type: string } }, tasks: { a: { prompt: 'New \${{ inputs.x }}' }, ${more} } }`;
  const { puppets, world, running, save } = await begin(
    'tasks: { sub: { plan: sub.yaml, with: { x: one } }, list: { plan: list.md } }',
    { 'sub.yaml': sub('b: { needs: a, prompt: Old }'), 'list.md': '- [ ] First\n- [ ] Second\n' },
  );
  const a = await puppets.next('sub/a');
  await (await puppets.next('list/unnamed-1')).finish({ first: '' });
  const second = await puppets.next('list/unnamed-2');
  world.write({
    'sub.yaml': sub("c: { needs: a, prompt: 'New ${{ inputs.x }}' }"),
    'list.md': `- [ ] Zeroth\n${world.read('list.md')}`,
  });
  expect(await save(['one', 'two'])).toContain('goes on as it was written: list');
  await Promise.all([a.finish(), second.finish({ second: '' })]);
  const c = await puppets.next('sub/c');
  await c.finish();
  expect([(await running.ended).code, firstLine(c), puppets.names().length]).toEqual([0, 'New two', 4]);
});

test('a finished task takes new words for as long as a reviewer may send it back', async () => {
  const { puppets, world, running, save } = await begin(`
    tasks:
      build: { prompt: Old build }
      review: { needs: build, readonly: true, prompt: Review, sendBack: build }`);
  await (await puppets.next('build')).finish({ built: 'first' });
  const review = await puppets.next('review');
  expect(await save(['Old', 'New'])).toContain('runs as it reads now if it is sent back');
  await world.slipway('amend', 'build', 'Mind the tests.');
  await review.finish({}, 'SEND BACK: build - again');
  const again = await puppets.next('build');
  expect(again.prompt).toMatch(/^New build.*Mind the tests/s);
  await again.finish({ built: 'second' });
  await (await puppets.next('review')).finish();
  await running.ended;
  expect((await world.slipway('amend', 'build', 'Too late.')).stderr).toContain('build is done');
  await world.slipway('accept');
  expect(world.read('built')).toBe('second');
});

test("after a kill, an item's work that waits to land does not land under new words", async () => {
  const { puppets, world, running } = await begin(
    'tasks: { each: { forEach: [x], do: { prompt: Old } } }',
    {},
    (check) => ['--check', `! grep -q Old item || ${check}`],
  );
  await (await puppets.next('each/1')).finish({ item: 'Old' });
  const check = await puppets.next('check');
  await running.signal('SIGKILL');
  world.write({ '../editor.sh': 'sed s/Old/New/ "$1" > "$1~"; mv "$1~" "$1"' });
  world.env.EDITOR = `sh ${world.root}/editor.sh`;
  expect((await world.slipway('edit', '--json')).json.stops).toEqual(['each/1']);
  await check.finish();

  const resumed = world.start('resume');
  const again = await puppets.next('each/1');
  await again.finish({ item: `${firstLine(again)} after ${again.read('item').toLowerCase()}` });
  expect([(await resumed.ended).code, world.subjects('main..slipway/plan').length]).toEqual([0, 1]);
  expect(world.show('slipway/plan', 'item')).toBe('New after old');
});
