import { describe, expect, test } from 'vitest';
import { startPuppets } from '../support/puppets.ts';
import { byTask, makeWorld } from '../support/world.ts';

const planWith = (task) =>
  `tasks:\n  unit:\n    tasks:\n      other: { run: "true" }\n${task ? `      a: ${task}\n` : ''}`;
const OLD = '{ prompt: Old words }';
const NEW = planWith('{ prompt: New words }');

/** The result of `a` is in the queue, and the check on it does not end unless the test says so. */
async function queued(task, ...flags) {
  const puppets = await startPuppets();
  const world = makeWorld({ 'plan.yaml': planWith(task) });
  const check = `test ! -e old || ${puppets.check}`;
  const run = world.start('run', 'plan.yaml', '--agent-command', puppets.agent, '--check', check, ...flags);
  if (task === OLD) await (await puppets.next('a')).finish({ old: '' });
  return { world, puppets, run, check: await puppets.next('check') };
}

async function expectRedone({ world, puppets }, run) {
  const again = await puppets.next('a');
  expect([again.prompt, again.read('old')]).toEqual([expect.stringContaining('New words'), '']);
  expect(world.files('slipway/plan')).toEqual(['plan.yaml']);
  await again.finish({ old: null, new: '' });
  expect([(await run.ended).code, world.files('slipway/plan')]).toEqual([0, ['new', 'plan.yaml']]);
}

function inEditor(world, text) {
  world.write({ '../typed': text });
  world.env.EDITOR = `cp ${world.root}/typed`;
  return world.slipway('edit');
}

describe('a result that waits in the queue', () => {
  test.each([
    ['amended', (world) => world.slipway('amend', 'a', 'New words')],
    ['in a group that is amended', (world) => world.slipway('amend', 'unit', 'New words')],
    ['reworded in a watched file', (world) => world.write({ 'plan.yaml': NEW })],
  ])('goes back to its agent when its task is %s', async (_, rewrite) => {
    const context = await queued(OLD, '--watch');
    await rewrite(context.world);
    await context.check.gone;
    await expectRedone(context, context.run);
  });

  test('is made afresh when its command is changed', async () => {
    const { world, run } = await queued('{ run: touch old }');
    expect((await inEditor(world, planWith('{ run: touch new }'))).stdout).toContain('does not land as it is');
    expect([(await run.ended).code, world.files('slipway/plan')]).toEqual([0, ['new', 'plan.yaml']]);
  });

  test('lands all the same after a change that asks nothing else of it', async () => {
    const { world, puppets, run, check } = await queued(OLD);
    await inEditor(world, planWith('{ prompt: Old words, retries: 5 }'));
    await check.finish();
    expect([(await run.ended).code, puppets.names()]).toEqual([0, ['a', 'check']]);
  });

  test('stays out when its task is parked in a watched file', async () => {
    const { world, run, check } = await queued(OLD, '--watch');
    world.write({ 'plan.yaml': planWith('{ prompt: Old words, parked: true }') });
    await check.gone;
    await run.signal('SIGINT');
    expect(world.files('slipway/plan')).toEqual(['plan.yaml']);
  });
});

describe('a result that passed its check while nothing drove the run', () => {
  async function crashed() {
    const context = await queued(OLD);
    await context.run.signal('SIGKILL');
    await context.check.finish();
    return context;
  }

  test.each([
    ['cancel', 'parked'],
    ['drop', undefined],
  ])('never lands after %s', async (verb, status) => {
    const { world } = await crashed();
    expect((await world.slipway(verb, 'a')).code).toBe(0);
    const { json } = await world.slipway('resume', '--json');
    expect([byTask(json).a, world.files('slipway/plan')]).toEqual([status, ['plan.yaml']]);
  });

  test('goes back to its agent when the run goes on from a reworded file', async () => {
    const context = await crashed();
    context.world.write({ 'plan.yaml': NEW });
    await expectRedone(context, context.world.start('run', 'plan.yaml', '--continue'));
  });

  test('never lands when its box is reworded', async () => {
    const puppets = await startPuppets();
    const world = makeWorld({ 'tasks.md': '- [ ] T001 Old words\n' });
    const agent = 'grep -q "New words" && touch new || touch old';
    const run = world.start(
      'run',
      'tasks.md',
      '--agent-command',
      agent,
      '--check',
      `test ! -e old || ${puppets.check}`,
    );
    const check = await puppets.next('check');
    await run.signal('SIGKILL');
    await check.finish();
    world.write({ 'tasks.md': '- [ ] T001 New words\n' });
    expect((await world.slipway('resume', '--watch')).code).toBe(0);
    expect(world.files('slipway/tasks')).toEqual(['new', 'tasks.md']);
  });
});

test('a result whose landing was blocked does not land at a retry once its task is amended', async () => {
  const puppets = await startPuppets();
  const world = makeWorld({ 'plan.yaml': planWith(OLD) });
  const run = world.start('run', 'plan.yaml', '--agent-command', puppets.agent, '--check', 'true', '--json');
  const agent = await puppets.next('a');
  // A ref below the candidate's own keeps git from writing that.
  const candidate = world.git('for-each-ref', '--format=%(refname)', 'refs/slipway/plan/candidates');
  world.git('update-ref', '-d', candidate);
  world.git('update-ref', `${candidate}/in-the-way`, 'HEAD');
  await agent.finish({ old: '' });
  expect(byTask((await run.ended).json).a).toBe('blocked');

  world.git('update-ref', '-d', `${candidate}/in-the-way`);
  await world.slipway('amend', 'a', 'New words');
  await expectRedone({ world, puppets }, world.start('resume', '--retry'));
});
