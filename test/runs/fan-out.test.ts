import { expect, test } from 'vitest';
import { startPuppets } from '../support/puppets.ts';
import { byTask, makeWorld } from '../support/world.ts';

const run = (world, agent, ...flags) => world.start('run', 'plan.yaml', '--agent-command', agent, '--json', ...flags);
const byPart = (json, field = 'status') => byTask({ tasks: json.parts }, field);

test('a list found at run time is worked through, and each item lands by itself', async () => {
  const world = makeWorld({
    'a.js': '',
    'b c.js': '',
    'plan.yaml': `
      tasks:
        find: { run: ls *.js, readonly: true }
        migrate:
          needs: find
          forEach: lines(tasks.find.output)
          as: file
          do: { prompt: "\${{ file }}", title: "Convert \${{ file }}", paths: ["\${{ file }}"] }
        tell: { needs: migrate, value: "\${{ tasks.migrate.result }}" }`,
  });
  const { json } = await run(world, 'f=$(cat); mv "$f" "$f.ts"; echo "$f done"').ended;
  expect([json.status, json.output]).toEqual(['done', '["a.js done","b c.js done"]']);
  expect(byTask(json)).toEqual({ find: 'done', migrate: 'done', tell: 'done' });
  expect(world.subjects('main..slipway/plan').sort()).toEqual(['migrate/1: Convert a.js', 'migrate/2: Convert b c.js']);
  expect((await world.slipway('diff', 'migrate', '--stat')).stdout).toMatch(/a\.js\.ts[\s\S]*b c\.js\.ts/);
  expect((await world.slipway('logs', 'migrate')).stdout).toMatch(/migrate\/1 attempt 1[\s\S]*a\.js done/);
});

test('after a kill, finished items stay finished and the one at work is picked up', async () => {
  const puppets = await startPuppets();
  const world = makeWorld(
    { 'plan.yaml': 'tasks:\n  each: { forEach: [a, b, c], jobs: 1, do: { prompt: "${{ item }}${{ index }}" } }' },
    { git: false },
  );
  const first = run(world, puppets.agent);
  await (await puppets.next('each/1')).finish({}, 'A');
  const second = await puppets.next('each/2');
  expect([second.prompt, puppets.names()]).toEqual(['b1', ['each/1', 'each/2']]);
  expect((await world.slipway('why', 'each/3')).stdout).toContain('the group each has 1');
  await first.signal('SIGKILL');

  const resumed = world.start('resume', '--json');
  await second.finish({}, 'B');
  await (await puppets.next('each/3')).finish({}, 'C');
  const { json } = await resumed.ended;
  expect([json.output, puppets.names().length]).toEqual(['## 1\n\nA\n\n## 2\n\nB\n\n## 3\n\nC', 3]);
});

test('a failed item fails the for-each once the others are through, and a retry runs only that one', async () => {
  const world = makeWorld(
    {
      'plan.yaml': `
        tasks:
          each: { forEach: [a, b, c], do: { run: [sh, -c, 'test $0 != b -o -e mended', "\${{ item }}"] } }
          after: { needs: each, run: "true" }
          lenient: { forEach: [0, 1], do: { run: [sh, -c, 'echo $0; exit $0', "\${{ item }}"], optional: true } }
          count: { needs: lenient, value: "\${{ tasks.lenient.result }} of \${{ size(tasks.lenient.parts) }}" }`,
    },
    { git: false },
  );
  const failed = await world.slipway('run', 'plan.yaml', '--json');
  expect([failed.code, failed.json.status, failed.json.output]).toEqual([1, 'failed', '[0] of 2']);
  expect(byTask(failed.json)).toMatchObject({ each: 'failed', after: 'pending', lenient: 'done' });
  expect((await world.slipway('why', 'after')).stdout).toContain('each/2 failed');
  world.write({ mended: '' });
  const { json } = await world.slipway('resume', '--retry', '--json');
  expect(json.status).toBe('done');
  expect(byPart(json, 'attempts')).toEqual({ 'each/1': 1, 'each/2': 2, 'each/3': 1, 'lenient/1': 1, 'lenient/2': 1 });
});

test('an empty list is done, and what is no list fails with a hint', async () => {
  const world = makeWorld(
    {
      'plan.yaml': `
        tasks:
          text: { value: a b }
          none: { forEach: "[]", do: { run: "false" } }
          bad: { needs: text, forEach: tasks.text.output, do: { run: "false" } }`,
    },
    { git: false },
  );
  const { json } = await world.slipway('run', 'plan.yaml', '--json');
  expect(json.tasks.slice(1)).toMatchObject([
    { status: 'done' },
    { status: 'failed', reason: expect.stringContaining('must be a list, but it is "a b". lines(TEXT)') },
  ]);
});

test('a tree reduces in batches, and nested bodies see the variables and tasks around them', async () => {
  const world = makeWorld(
    {
      'plan.yaml': `
        jobs: 1
        tasks:
          base: { value: "10" }
          rows:
            needs: base
            forEach: [1, 2, 3]
            as: row
            do:
              tasks:
                cells: { needs: base, forEach: [1, 2], do: { value: "\${{ row * tasks.base.result + item }}" } }
                base: { value: "100" }
                sum: { needs: [cells, base], value: "\${{ tasks.cells.result[1] + tasks.base.result }}" }
          tree: { needs: rows, reduce: tasks.rows.result, batch: 2, do: { prompt: "L\${{ level }}\${{ items }}" } }
          flat: { needs: rows, reduce: tasks.rows.result, do: { prompt: "\${{ items }}" } }
          both:
            needs: [tree, flat]
            parallel: { tree: { value: x }, copy: { needs: tree, value: "\${{ tasks.tree.output }}\${{ tasks.flat.output }}" } }
          all: { needs: both, value: "\${{ tasks.tree.output }} \${{ tasks.both.result }}" }`,
    },
    { git: false },
  );
  const { json } = await run(world, 'cat').ended;
  expect(json.output).toBe('L2["L1[202,302]","L1[402]"] {"tree":"x","copy":"x[202,302,402]"}');
});

test('agents, roles and named pools each keep to their limit within the one `jobs`', async () => {
  const puppets = await startPuppets();
  const world = makeWorld(
    {
      'plan.yaml': `
        jobs: 3
        pools: { database: 1 }
        agents: { critic: { instructions: Be strict., jobs: 1 } }
        tasks:
          critics: { forEach: [1, 2], do: { agent: critic, prompt: Judge } }
          loads: { forEach: [1, 2], do: { prompt: Load, uses: database } }
          others: { forEach: [1, 2], do: { prompt: Work } }`,
    },
    { git: false },
  );
  const running = run(world, puppets.agent);
  const first = await Promise.all(['critics/1', 'loads/1', 'others/1'].map(puppets.next));
  expect(first[0].env).toMatchObject({ SLIPWAY_AGENT: 'critic', SLIPWAY_INSTRUCTIONS: 'Be strict.' });
  await first[2].finish();
  await (await puppets.next('others/2')).finish();
  await running.prints(/✓ others /);
  expect((await world.slipway('why', 'loads/2')).stdout).toContain('the pool database has 1');
  expect((await world.slipway('why', 'critics/2')).stdout).toContain('the agent critic has 1');
  for (const call of first.slice(0, 2)) await call.finish();
  for (const name of ['critics/2', 'loads/2']) await (await puppets.next(name)).finish();
  expect((await running.ended).code).toBe(0);
});

test('a large result stays out of the journal and is passed on whole', async () => {
  const world = makeWorld(
    {
      'plan.yaml': `
        tasks:
          each: { forEach: [1, 2], do: { run: [node, -p, "'x'.repeat(100000)"] } }
          size: { needs: each, value: "\${{ tasks.each.result.map(text, size(text)) }}" }`,
    },
    { git: false },
  );
  expect((await world.slipway('run', 'plan.yaml', '--json')).json.output).toBe('[100000,100000]');
  expect(Number(world.sh('cat $SLIPWAY_HOME/*/runs/plan/journal.db* | tr -cd x | wc -c'))).toBeLessThan(100_000);
});

test('a list whose start was cut is refused, not worked through in part', async () => {
  const list = `list: { run: [node, -p, "'name\\\\n'.repeat(300000)"] }`;
  const world = makeWorld(
    { 'plan.yaml': `tasks:\n  ${list}\n  all: { needs: list, reduce: lines(tasks.list.output), do: { value: x } }` },
    { git: false },
  );
  const { json } = await world.slipway('run', 'plan.yaml', '--json');
  expect(json.tasks[1]).toMatchObject({ status: 'failed', reason: expect.stringContaining('too long to keep whole') });
});
