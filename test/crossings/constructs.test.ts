import { expect, test } from 'vitest';
import { startPuppets } from '../support/puppets.ts';
import { makeWorld } from '../support/world.ts';

async function begin(plan) {
  const puppets = await startPuppets();
  const world = makeWorld({ 'plan.yaml': plan });
  const running = world.start('run', 'plan.yaml', '--agent-command', puppets.agent, '--json');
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
  expect(said).toMatch(/each\/2 gets another attempt.*stays as it ran: each\/1.*stops each\/3/s);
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
