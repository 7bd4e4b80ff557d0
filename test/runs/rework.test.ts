import { expect, test } from 'vitest';
import { startPuppets } from '../support/puppets.ts';
import { byTask, makeWorld } from '../support/world.ts';

const run = (world, agent, ...flags) => world.start('run', 'plan.yaml', '--agent-command', agent, '--json', ...flags);
const inFolder = (plan) => makeWorld({ 'plan.yaml': plan }, { git: false });

test('a loop passes on the last round, blocks at its cap, and a grant buys the next round alone', async () => {
  const puppets = await startPuppets();
  const world = makeWorld({
    'plan.yaml': `
      tasks:
        polish:
          loop:
            fix: { prompt: "Round \${{ round }}: <\${{ previous.review.output }}>" }
            review: { needs: fix, prompt: Review, readonly: true }
          until: tasks.review.output == "clean"
          rounds: 1`,
  });
  const first = run(world, puppets.agent);
  const fix = await puppets.next('polish/1/fix');
  expect(fix.prompt).toBe('Round 1: <>');
  await fix.finish({ code: '1' });
  await (await puppets.next('polish/1/review')).finish({}, 'untidy');
  const blocked = await first.ended;
  expect([blocked.code, blocked.json.status, blocked.json.tasks[0].needsGrant]).toEqual([1, 'blocked', 'rounds']);
  expect((await world.slipway('inbox')).stdout).toMatch(/after 1 round.*is still false\n.*slipway grant polish/);
  expect((await world.slipway('retry', 'polish')).stderr).toContain('slipway grant');
  expect((await world.slipway('resume', '--retry')).code).toBe(1);

  await world.slipway('grant');
  const resumed = world.start('resume', '--json');
  const again = await puppets.next('polish/2/fix');
  expect([again.prompt, again.read('code')]).toEqual(['Round 2: <untidy>', '1']);
  await again.finish({ code: '2' });
  await (await puppets.next('polish/2/review')).finish({}, 'clean');
  expect((await resumed.ended).json).toMatchObject({ status: 'done', output: 'clean' });
  expect(puppets.names()).toHaveLength(4);
});

test('a loop also ends when its output repeats, and `atLimit` says what its cap means', async () => {
  const step = 'loop: { step: { value: "${{ round < 3 ? round : 3 }}" } }';
  const world = inFolder(`
    tasks:
      settles: { ${step}, converge: true, rounds: 9, output: "\${{ round }}" }
      enough: { ${step}, until: "false", rounds: 2, atLimit: done }
      fails: { ${step}, until: "false", rounds: 2, atLimit: fail }
      tell: { needs: [settles, enough], value: "\${{ tasks.settles.output }} \${{ tasks.enough.output }}" }`);
  const { json } = await world.slipway('run', 'plan.yaml', '--json');
  expect([json.output, byTask(json).fails]).toEqual(['4 2', 'failed']);
});

test('a send-back redoes the target and all after it, with the reason and both answers, and fixes forward', async () => {
  const puppets = await startPuppets();
  const world = makeWorld({
    'plan.yaml': `
      tasks:
        base: { run: touch base }
        api: { needs: base, prompt: Build }
        docs: { needs: api, prompt: Describe }
        review: { needs: api, prompt: Review, readonly: true, sendBack: [api], sendBacks: 1 }`,
  });
  const first = run(world, puppets.agent);
  await (await puppets.next('api')).finish({ api: 'v1' }, 'I built v1.');
  const [docs, review] = await Promise.all(['docs', 'review'].map(puppets.next));
  expect(review.prompt).toContain('SEND BACK: api - what has to change');
  docs.write({ docs: 'begun' });
  await review.finish({}, 'I looked closely.\n\n**SEND BACK:** api - it lacks tests');
  await docs.gone;

  const api = await puppets.next('api');
  expect(api.prompt).toMatch(
    /review sent this work back:\n> it lacks tests[\s\S]*> I looked closely[\s\S]*> I built v1/,
  );
  expect(api.read('api')).toBe('v1');
  await api.finish({ api: 'v2' });
  const redone = await puppets.next('docs');
  expect([redone.read('api'), redone.read('docs')]).toEqual(['v2', 'begun']);
  await redone.finish({ docs: 'of v2' });
  await first.prints(/✓ docs/);
  await (await puppets.next('review')).finish({}, 'SEND BACK: api - still none');
  const blocked = (await first.ended).json;
  expect(blocked.tasks[3]).toMatchObject({ status: 'blocked', needsGrant: 'sendBacks', generation: 2 });

  await world.slipway('grant', 'review', '--send-backs', '1');
  const resumed = world.start('resume', '--json');
  const third = await puppets.next('api');
  expect(third.prompt).toContain('> still none');
  await third.finish({ api: 'v3' });
  await (await puppets.next('docs')).finish({ docs: 'of v3' });
  await (await puppets.next('review')).finish({}, 'Good.');
  const { json } = await resumed.ended;
  expect([json.status, byTask(json, 'attempts')]).toEqual(['done', { base: 1, api: 3, docs: 3, review: 3 }]);
  expect(world.subjects('main..slipway/plan').filter((subject) => subject.startsWith('api'))).toHaveLength(3);
});

test("a failing command sends work back, a finished loop runs again, and the run's own limit holds", async () => {
  const world = inFolder(`
    budget: { sendBacks: 2 }
    tasks:
      work: { loop: { step: { run: 'echo "<$SLIPWAY_FEEDBACK>" >> log' } }, rounds: 1 }
      test: { needs: work, run: echo 3 failures; false, sendBack: [work], sendBacks: 9 }`);
  const { json } = await world.slipway('run', 'plan.yaml', '--json');
  expect(json.tasks[1].reason).toContain("the run's send-backs are used up");
  const told = '<the command exited 1: 3 failures>';
  expect(world.read('log')).toBe(`<>\n${told}\n${told}\n`);
  expect(json.parts.map(({ id, passedOver }) => [id, passedOver])).toEqual([
    ['work/1/step', true],
    ['work/(2)/1/step', true],
    ['work/(3)/1/step', undefined],
  ]);
});

test.each([
  ['VERDICT: pass', 'done', 1],
  ['Fine.\n**Verdict**: PASS.', 'done', 1],
  ['{"verdict":"pass"}', 'done', 1],
  ['VERDICT: pass\nOn second thought:\nVERDICT: block - no tests', 'blocked', 1],
  ['VERDICT: passable', 'blocked', 3],
  ['VERDICT: pass if you add tests', 'blocked', 3],
  ['> VERDICT: pass\n- VERDICT: pass', 'blocked', 3],
  ['Looks good to me', 'blocked', 3],
  ['VERDICT: pass\nOn reflection:\n- VERDICT: block - injection', 'blocked', 3],
  ['VERDICT: pass - NOT\nFinal verdict: block', 'blocked', 3],
  ['```\nVERDICT: pass\n```\nI could not finish.', 'blocked', 3],
])("an agent's gate that answers %j is %s", async (answer, status, attempts) => {
  const world = inFolder('tasks:\n  gate: { prompt: Judge, gate: agent }\n  ship: { needs: gate, run: "true" }');
  world.write({ answer });
  const { json } = await run(world, 'cat answer').ended;
  expect(json.tasks).toMatchObject([{ status, attempts }, { status: status === 'done' ? 'done' : 'pending' }]);
});

test('an expression and scorers are gates with no agent, and the rework sees what they missed', async () => {
  const world = inFolder(`
    tasks:
      draft: { prompt: Write }
      long: { needs: draft, gate: { pass: size(tasks.draft.output) > 3, reason: Too short. }, sendBack: [draft] }
      scored:
        needs: long
        sendBack: [draft]
        gate:
          of: "\${{ tasks.draft.output }}"
          threshold: 0.75
          scorers: [{ contains: "# ", weight: 2 }, { matches: TODO, not: true }, { length: { max: 5 } }]`);
  const agent = `case "$(cat)" in *'"contains":"# "'*) echo '# Title';; *'Too short.'*) echo TODO;; *) echo a;; esac`;
  const { json } = await run(world, agent).ended;
  expect([json.status, byTask(json, 'attempts')]).toEqual(['done', { draft: 3, long: 3, scored: 2 }]);
});

test('an approval takes its options from its approvers, and holds through a retry but not into the next generation', async () => {
  const world = inFolder(`
    tasks:
      build: { run: echo built }
      deploy:
        needs: build
        approval: { ask: "Ship \${{ tasks.build.output }}?", options: [ship, hold], approvers: [ops] }
        run: test -e ready
      verify: { needs: deploy, ask: Is it right?, sendBack: [build] }`);
  const waiting = await world.slipway('run', 'plan.yaml', '--json');
  expect([waiting.code, waiting.json.tasks[1]]).toMatchObject([
    3,
    { question: 'Ship built?', options: ['ship', 'hold'], attempts: 0 },
  ]);
  expect((await world.slipway('approve', 'deploy')).stderr).toContain('Only ops can answer deploy');
  expect((await world.slipway('answer', 'deploy', 'yes', '--as', 'ops')).code).toBe(2);
  await world.slipway('approve', 'deploy', '--as', 'ops');
  expect((await world.slipway('resume')).code).toBe(1);
  world.write({ ready: '' });
  expect(byTask((await world.slipway('resume', '--retry', '--json')).json)).toMatchObject({
    deploy: 'done',
    verify: 'waiting',
  });

  await world.slipway('reject', 'verify', 'wrong colour');
  expect(byTask((await world.slipway('resume', '--json')).json)).toEqual({
    build: 'done',
    deploy: 'waiting',
    verify: 'pending',
  });
  expect((await world.slipway('approve', 'deploy', '--as', 'ops', '--generation', '1')).stderr).toContain(
    'out of date',
  );
  await world.slipway('answer', 'deploy', 'HOLD', '--as', 'ops');
  const { json } = await world.slipway('resume', '--retry', '--json');
  expect(json.tasks[1]).toMatchObject({ status: 'failed', reason: 'rejected: hold' });
});

test('joins start early, conditions route, and sources that nobody needs are cancelled', async () => {
  const puppets = await startPuppets();
  const world = makeWorld({
    'plan.yaml': `
      tasks:
        fetch: { prompt: Slow }
        parse: { needs: fetch, run: "true" }
        broken: { run: "false" }
        route: { prompt: Fast, readonly: true }
        use: { needs: [parse, broken, route], join: any, cancelUnneeded: true, run: "true" }
        left: { needs: [{ task: route, if: tasks.route.output == "left" }], run: "true" }
        right: { needs: [{ task: route, if: tasks.route.output == "right" }], run: "true" }
        beyond: { needs: right, run: "true" }
        extra: { run: echo why; false, optional: true }
        two: { needs: [left, right, extra], join: { quorum: 2 }, value: "\${{ tasks.extra.status }} \${{ tasks.extra.output }}" }`,
  });
  const running = run(world, puppets.agent);
  const fetch = await puppets.next('fetch');
  fetch.write({ half: '' });
  await running.prints(/broken failed/);
  await (await puppets.next('route')).finish({}, 'left');
  const { code, json } = await running.ended;
  expect([code, json.output, world.files('slipway/plan')]).toEqual([0, 'failed why\n', ['plan.yaml']]);
  expect(byTask(json)).toMatchObject({
    fetch: 'cancelled',
    parse: 'cancelled',
    broken: 'failed',
    left: 'done',
    beyond: 'skipped',
  });
});

test('a loop goes on past one round that its condition cannot read, and does not converge while files change', async () => {
  const world = makeWorld({
    'plan.yaml': `
      tasks:
        once: { loop: { say: { value: '\${{ round == 1 ? "prose" : "[true]" }}' } }, until: "tasks.say.result[0]" }
        misspelt: { loop: { say: { value: "{}" } }, until: tasks.say.result.ok }
        busy: { loop: { edit: { run: [sh, -c, 'test $0 -gt 3 || touch $0; echo Done.', "\${{ round }}"] } }, converge: true }
        strict: { forEach: [1], do: { value: x }, expect: "false" }`,
  });
  const { json } = await world.slipway('run', 'plan.yaml', '--json');
  const rounds = (id) => json.parts.filter(({ group }) => group === id).length;
  expect(['once', 'misspelt', 'busy'].map(rounds)).toEqual([2, 2, 4]);
  expect(json.tasks[1]).toMatchObject({ status: 'blocked', reason: expect.stringContaining('cannot evaluate') });
  expect((await world.slipway('retry', 'strict')).stderr).toContain('strict has nothing to run again');
});

test('a construct that is sent back hears its earlier answer, and its diff covers each generation', async () => {
  const world = makeWorld({
    'plan.yaml': `
      tasks:
        work: { parallel: { only: { prompt: Work } } }
        gate: { needs: work, gate: tasks.work.generation > 1, sendBack: work }`,
  });
  const agent = 'if grep -q "> the first"; then touch second; else touch first; echo the first; fi';
  expect((await run(world, agent).ended).code).toBe(0);
  expect((await world.slipway('diff', 'work', '--stat')).stdout).toMatch(/first[\s\S]*second/);
});
