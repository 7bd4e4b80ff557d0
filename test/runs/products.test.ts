import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startPuppets } from '../support/puppets.ts';
import { byTask, makeWorld, writeFiles } from '../support/world.ts';

async function begin(tasks, settings = {}) {
  const puppets = await startPuppets();
  const world = makeWorld({ 'plan.json': JSON.stringify({ ...settings, tasks }) });
  const next = async (id) => {
    const puppet = await puppets.next(id);
    const { SLIPWAY_PRODUCTS: folder, SLIPWAY_TAKEN } = puppet.env;
    const taken = SLIPWAY_TAKEN && JSON.parse(readFileSync(SLIPWAY_TAKEN, 'utf8'));
    const produce = (files, answer = '') => {
      writeFiles(folder, files);
      return puppet.finish({}, answer);
    };
    return { ...puppet, folder, taken, produce };
  };
  return { world, next, run: world.start('run', 'plan.json', '--json', '--agent-command', puppets.agent) };
}

const contents = (files) => files.map(({ name, path }) => `${name}=${readFileSync(path, 'utf8')}`);
const make = (file, content) => ({
  run: `echo ${content} | tr -d '\\n' > "$SLIPWAY_PRODUCTS/${file}"`,
  produces: [file],
});

test('products are listed, hashed and passed on by name; they do not land, and outlast the run', async () => {
  const { world, next, run } = await begin({
    write: { prompt: 'Write.', produces: ['report.md', 'charts/'] },
    pause: { needs: 'write', ask: 'Go on?' },
    read: {
      needs: 'pause',
      prompt: 'Read.',
      takes: ['write', { from: 'write', name: 'report.md' }, { from: 'write', name: 'ghost' }],
    },
    list: {
      needs: 'read',
      prompt: 'List.',
      verbatim: true,
      takes: [
        { from: 'write', name: 'charts' },
        { from: 'write', manifest: true },
      ],
    },
    show: { needs: 'list', run: ['cat', '${{ tasks.write.files.filter(file, file.name == "report.md")[0].path }}'] },
  });
  const write = await next('write');
  expect(write.prompt).toMatch(new RegExp(`${write.folder}[^]*report.md`));
  await write.produce({ 'report.md': 'All well', 'charts/a b.svg': '<svg/>' });
  await run.ended;
  await world.slipway('approve', 'pause');
  const resumed = world.start('resume', '--json');

  const read = await next('read');
  const report = join(write.folder, 'report.md');
  expect(read.taken.files.map(({ name }) => name)).toEqual(['charts', 'charts/a b.svg', 'report.md']);
  expect(read.taken.files[2]).toMatchObject({
    from: 'write',
    path: report,
    bytes: 8,
    sha256: createHash('sha256').update('All well').digest('hex'),
  });
  expect(read.taken.omitted).toMatchObject([{ from: 'write', reason: 'selector missed', selector: 'ghost' }]);
  expect([read.folder, read.prompt]).toEqual([undefined, expect.stringMatching(new RegExp(`${report}[^]*ghost`))]);
  await read.finish();

  const list = await next('list');
  expect([list.prompt, list.taken.files[0].kind]).toEqual(['List.', 'directory']);
  expect(JSON.parse(readFileSync(list.taken.files[1].path, 'utf8')).files).toHaveLength(3);
  await list.finish();
  const { code, json } = await resumed.ended;
  expect([code, json.output, world.files(json.branch)]).toEqual([0, 'All well', ['plan.json']]);
  await world.slipway('clean');
  expect(readFileSync(report, 'utf8')).toBe('All well');
});

test('a missing product or a link that leads out goes back to the agent, which keeps what it had made', async () => {
  const { world, next, run } = await begin({ write: { prompt: 'Write.', produces: ['a.md', 'b.md'] } });
  await (await next('write')).produce({ 'a.md': 'A' });
  const second = await next('write');
  expect([second.prompt, readdirSync(second.folder)]).toEqual([
    expect.stringMatching(/"b.md" does not exist/),
    ['a.md'],
  ]);
  symlinkSync(join(world.repo, 'plan.json'), join(second.folder, 'b.md'));
  symlinkSync('a.md', join(second.folder, 'c.md'));
  await second.finish();
  const third = await next('write');
  expect(third.prompt).toMatch(/because [^"]*"b.md" leads out of[^"]*$/);
  await third.produce({ 'b.md': null });
  expect(byTask((await run.ended).json)).toEqual({ write: 'blocked' });
});

test.each([
  ['a missing product', 'true', /"out" does not exist/],
  ['a pipe', 'cd "$SLIPWAY_PRODUCTS"; touch out; mkfifo pipe', /"pipe" is neither a file nor a folder/],
  [
    'a folder swapped for a link',
    'touch out; rm -r "$SLIPWAY_PRODUCTS"; node -e "fs.symlinkSync(process.cwd(), process.env.SLIPWAY_PRODUCTS)"',
    /leads out of/,
  ],
  [
    'too many files',
    `cd "$SLIPWAY_PRODUCTS"; touch out $(node -p "[...Array(10000).keys()].join(' ')")`,
    /more than 10,000 files/,
  ],
])('a command fails on %s', async (_, line, reason) => {
  const { run } = await begin({ build: { run: line, produces: ['out'] } });
  expect((await run.ended).json.tasks).toMatchObject([
    { status: 'failed', attempts: 1, reason: expect.stringMatching(reason) },
  ]);
});

test('what was left out is listed, with the reason', async () => {
  const sources = {
    good: make('good', 'yes'),
    inactive: make('inactive', 'no'),
    skipped: { ...make('skipped', 'no'), if: 'false' },
    broken: { run: 'false', produces: true, optional: true },
    slow: { prompt: 'Take your time.', produces: true },
  };
  const needs = ['good', { task: 'inactive', if: 'false' }, 'skipped', 'broken', 'slow', 'last'];
  const { next } = await begin({
    ...sources,
    last: { needs: ['good', 'inactive', 'broken'], run: 'true' },
    use: { needs, join: { quorum: 3 }, takes: Object.keys(sources), prompt: 'Use them.' },
  });
  const { taken, prompt } = await next('use');
  expect(contents(taken.files)).toEqual(['good=yes']);
  const omitted = [
    'inactive: edge inactive',
    'skipped: source skipped',
    'broken: source failed',
    'slow: started early',
  ];
  expect(taken.omitted.map(({ from, reason }) => `${from}: ${reason}`)).toEqual(omitted);
  for (const line of omitted) expect(prompt).toContain(line);
});

test("a task that is sent back gets the reason, the sender's products and its own earlier ones", async () => {
  const { next } = await begin({
    draft: { prompt: 'Draft.', produces: true },
    review: { needs: 'draft', takes: ['draft'], prompt: 'Review.', produces: ['notes.md'], sendBack: ['draft'] },
  });
  await (await next('draft')).produce({ 'text.md': 'v1' });
  await (await next('review')).produce({ 'notes.md': 'terse' }, 'SEND BACK: draft - too short');
  const { taken, folder, prompt, produce } = await next('draft');
  const { by, reason, files, earlier } = taken.sentBack;
  expect([by, reason, contents(files), contents(earlier), readdirSync(folder)]).toEqual([
    'review',
    'too short',
    ['notes.md=terse'],
    ['text.md=v1'],
    [],
  ]);
  for (const { path } of [...files, ...earlier]) expect(prompt).toContain(path);
  await produce({ 'text.md': 'v2' });
  expect(contents((await next('review')).taken.files)).toEqual(['text.md=v2']);
});

test("in a loop, a task takes from outside and from the round before; the loop offers its last round's", async () => {
  const takes = ['seed', { from: 'grow', previous: true }];
  const { next } = await begin({
    seed: make('seed', '0'),
    garden: { needs: 'seed', loop: { grow: { prompt: 'Grow.', produces: true, takes } }, until: 'round == 2' },
    reap: { needs: 'garden', takes: ['garden'], prompt: 'Reap.' },
  });
  const first = await next('garden/1/grow');
  expect([contents(first.taken.files), first.taken.omitted]).toEqual([['seed=0'], []]);
  await first.produce({ plant: '1' });
  const second = await next('garden/2/grow');
  expect([contents(second.taken.files), second.taken.files[1]]).toMatchObject([
    ['seed=0', 'plant=1'],
    { round: 1, previous: true },
  ]);
  await second.produce({ plant: '2' });
  expect(contents((await next('reap')).taken.files)).toEqual(['plant=2']);
});

test("a for-each offers all its items' products, each with the task that made it", async () => {
  const { next } = await begin({
    each: { forEach: ['x', 'y'], do: { ...make('out', '$ITEM'), env: { ITEM: '${{ item }}' } } },
    sum: { needs: 'each', takes: [{ from: 'each', name: 'out' }], prompt: 'Sum.' },
  });
  const { taken, prompt } = await next('sum');
  expect([contents(taken.files), taken.files.map(({ task }) => task)]).toEqual([
    ['out=x', 'out=y'],
    ['each/1', 'each/2'],
  ]);
  expect(prompt).toContain('from each/2, out: ');
});

test('a command that fails sends its products back with the work', async () => {
  const { next } = await begin({
    code: { prompt: 'Code.' },
    test: { needs: 'code', run: `${make('log', 'red').run}; false`, produces: ['log', 'coverage'], sendBack: ['code'] },
  });
  await (await next('code')).finish();
  expect(contents((await next('code')).taken.sentBack.files)).toEqual(['log=red']);
});

test('a cached task offers its products again, and one that takes other bytes runs again', async () => {
  const use = {
    needs: 'seed',
    takes: ['seed'],
    readonly: true,
    run: 'node -p "fs.readFileSync(require(process.env.SLIPWAY_TAKEN).files[0].path, \'utf8\') + Math.random()"',
  };
  const world = makeWorld({}, { git: false });
  const outputWith = async (content, more = {}) => {
    world.write({
      'plan.json': JSON.stringify({
        cache: true,
        tasks: { seed: { ...make('seed', content), readonly: true }, use: { ...use, ...more } },
      }),
    });
    return (await world.slipway('run', 'plan.json', '--json')).json.output;
  };
  const first = await outputWith('old');
  expect([await outputWith('old'), await outputWith('old', { cache: false }), await outputWith('new')]).toEqual([
    first,
    expect.stringMatching(/^old/),
    expect.stringMatching(/^new/),
  ]);
});
