import { expect, test } from 'vitest';
import { startPuppets } from '../support/puppets.ts';
import { byTask, makeWorld } from '../support/world.ts';

const run = (world, agent, ...flags) => world.start('run', 'plan.yaml', '--agent-command', agent, '--json', ...flags);
const byPart = (json, field = 'status') => byTask({ tasks: json.parts }, field);
const rivals = (...ids) => ids.map((id) => `${id}: { prompt: Solve it, paths: [answer], repairs: 0 }`).join(', ');
const CHECK = 'check: "! grep -s wrong answer"';

test('a race is won by the first to pass the check; the loser is ended, and its work is kept but never lands', async () => {
  const puppets = await startPuppets();
  const world = makeWorld({
    'plan.yaml': `${CHECK}\ntasks:\n  first: { race: { ${rivals('hasty', 'good', 'slow')} } }\n  next: { needs: first, run: cat answer }`,
  });
  const running = run(world, puppets.agent);
  const [hasty, good, slow] = await Promise.all(['hasty', 'good', 'slow'].map((id) => puppets.next(`first/${id}`)));
  expect(new Set([hasty.cwd, good.cwd, slow.cwd]).size).toBe(3);
  slow.write({ answer: 'half' });
  await hasty.finish({ answer: 'wrong' });
  await running.prints(/first\/hasty is blocked/);
  await good.finish({ answer: 'right' }, 'Solved.');
  await slow.gone;

  const { code, json } = await running.ended;
  expect([code, json.output]).toEqual([0, 'right']);
  expect(byPart(json)).toEqual({ 'first/hasty': 'cancelled', 'first/good': 'done', 'first/slow': 'cancelled' });
  expect(world.subjects('main..slipway/plan')).toEqual(['first: Solve it (by good)']);
  expect(world.show(byPart(json, 'ref')['first/slow'], 'answer')).toBe('half');
  expect((await world.slipway('inbox')).stdout).toContain('Nothing waits');
});

test('a judge sees the changes that passed, is asked again for a readable pick, and only its pick lands', async () => {
  const puppets = await startPuppets();
  const world = makeWorld({
    'plan.yaml': `${CHECK}\ntasks:\n  best:\n    tournament: { ${rivals('a', 'b', 'c')} }\n    judge: { prompt: Pick the shortest. }`,
  });
  const first = run(world, puppets.agent);
  await (await puppets.next('best/a')).finish({ answer: 'long way\n', extra: '' }, 'Mine is long.');
  await (await puppets.next('best/b')).finish({ answer: 'wrong\n' });
  await (await puppets.next('best/c')).finish({ answer: 'short\n' }, 'WINNER: a');
  const judge = await puppets.next('best/judge');
  expect(judge.prompt).toMatch(
    /Pick the shortest[\s\S]*> Solve it\n\n## The entries\n\n### a\n\n> Mine is long[\s\S]*\+long way[\s\S]*### c[\s\S]*\+short/,
  );
  expect([judge.prompt.includes('wrong'), judge.read('answer')]).toEqual([false, undefined]);
  await first.signal('SIGKILL');

  const resumed = world.start('resume', '--json');
  await judge.finish({}, 'WINNER: b');
  const again = await puppets.next('best/judge');
  expect(again.prompt).toContain('no line "WINNER: ID" that names an entry');
  await again.finish({ stray: '' }, '> WINNER: a\n**Winner:** `c` (it is short)');
  const { json } = await resumed.ended;
  expect([json.status, puppets.names().length]).toEqual(['done', 5]);
  expect([world.files('slipway/plan'), world.show('slipway/plan', 'answer')]).toEqual([
    ['answer', 'plan.yaml'],
    'short\n',
  ]);
  expect(byPart(json, 'passedOver')).toMatchObject({ 'best/a': true, 'best/c': undefined });
  expect(byPart(json, 'commit')['best/c']).toBe(world.git('rev-parse', 'slipway/plan'));
  expect((await world.slipway('why', 'best/a')).stdout).toContain('does not land');
  await world.slipway('clean');
  expect(world.show(byPart(json, 'ref')['best/a'], 'answer')).toBe('long way\n');
  expect(byPart(json, 'onBranch')).toMatchObject({ 'best/a': undefined, 'best/c': true });
});

test('a judge that combines has its own work land, and a person can be the judge', async () => {
  const world = makeWorld({
    'plan.yaml': `
      tasks:
        blend: { tournament: { ${rivals('a', 'b')} }, combine: true }
        taste:
          tournament: { x: { run: echo x > taste }, y: { run: echo y > taste } }
          judge: { ask: Which one? }`,
  });
  const { code, json } = await run(world, 'echo $SLIPWAY_TASK > answer').ended;
  expect([code, byPart(json, 'options')['taste/judge']]).toEqual([3, ['x', 'y']]);
  expect((await world.slipway('answer', 'taste', 'z')).stderr).toContain('takes one of these answers: x, y');
  await world.slipway('answer', 'taste', 'y');
  expect((await world.slipway('resume')).code).toBe(0);
  expect(['answer', 'taste'].map((file) => world.show('slipway/plan', file))).toEqual(['blend/judge\n', 'y\n']);
});

test('a lone finisher needs no judge, and with none the contest fails until it is retried', async () => {
  const world = makeWorld(
    {
      'plan.yaml': `
        tasks:
          lone: { tournament: { bad: { run: "false" }, good: { run: echo fine } }, judge: { run: "false" } }
          none: { race: { a: { run: cat mended }, b: { run: exit 3 } } }`,
    },
    { git: false },
  );
  const failed = await world.slipway('run', 'plan.yaml', '--json');
  expect([failed.json.status, failed.json.output]).toEqual(['failed', 'fine']);
  expect(failed.json.tasks[1].reason).toMatch(/no competitor finished \(a: .*b: the command exited 3/s);
  world.write({ mended: 'now' });
  await world.slipway('retry', 'none');
  expect((await world.slipway('resume', '--json')).json).toMatchObject({ status: 'done', output: 'now' });
});

test('competitors that turn a red test green are held to the check, and may be whole groups', async () => {
  const world = makeWorld({
    'plan.yaml': `
      check: test ! -e wanted || grep -qs 42 answer
      repairs: 0
      tasks:
        tests: { run: echo 42 > wanted, red: true }
        best:
          needs: tests
          tournament:
            off: { run: echo 41 > answer }
            team: { tasks: { one: { run: printf 4 > answer }, two: { needs: one, run: echo 2 >> answer } } }`,
  });
  const { json } = await run(world, 'false').ended;
  expect([json.status, world.show('slipway/plan', 'answer')]).toEqual(['done', '42\n']);
});

test('on a tip that a later task turns green, competitors are not blamed for the check', async () => {
  const world = makeWorld({
    'plan.yaml': `
      check: test ! -e wanted -o -e made
      tasks:
        tests: { run: touch wanted, red: true }
        model: { needs: tests, race: { a: { prompt: Model }, b: { prompt: Model } } }
        make: { needs: model, run: touch made }`,
  });
  const { json } = await run(world, 'touch model').ended;
  expect([json.status, Object.values(byPart(json, 'attempts'))]).toEqual(['done', [1, 1]]);
  expect(world.files('slipway/plan')).toEqual(['made', 'model', 'plan.yaml', 'wanted']);
});

test('a competitor that changes nothing stops nobody, and the winner itself repairs its landing', async () => {
  const puppets = await startPuppets();
  const world = makeWorld({
    'plan.yaml': `
      agents: { second: { instructions: Be quick. } }
      tasks:
        first: { race: { idle: { prompt: Solve it }, busy: { agent: second, prompt: Solve it } } }
        other: { prompt: Clash }`,
  });
  const running = run(world, puppets.agent);
  await (await puppets.next('first/idle')).finish({}, 'I could not.');
  await (await puppets.next('other')).finish({ answer: 'theirs\n' });
  await Promise.all([/✓ first\/idle/, /✓ other/].map(running.prints));
  await (await puppets.next('first/busy')).finish({ answer: 'mine\n' });
  const repair = await puppets.next('first/(land)');
  expect([repair.env.SLIPWAY_AGENT, repair.prompt]).toEqual([
    'second',
    expect.stringMatching(/^Solve it[\s\S]*conflict/),
  ]);
  await repair.finish({ answer: 'theirs\nmine\n' });
  expect([(await running.ended).code, world.show('slipway/plan', 'answer')]).toEqual([0, 'theirs\nmine\n']);
});

test('a race that is decided while nothing drives the run goes to the one that ended first', async () => {
  const puppets = await startPuppets();
  const world = makeWorld(
    { 'plan.yaml': 'tasks:\n  first: { race: { slow: { prompt: Go }, fast: { prompt: Go } } }' },
    { git: false },
  );
  const running = run(world, puppets.agent);
  const calls = await Promise.all(['first/fast', 'first/slow'].map(puppets.next));
  await running.signal('SIGKILL');
  for (const call of calls) {
    await call.finish({}, call.name);
    await world.slipway('logs', call.name, '--follow');
  }
  expect((await world.slipway('resume', '--json')).json.output).toBe('first/fast');
});
