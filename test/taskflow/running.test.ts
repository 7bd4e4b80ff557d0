import { existsSync, readdirSync, symlinkSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { byTask, writeFiles } from '../support/world.ts';
import { inputs, stage } from './stage.ts';

const flowOf = (phases, more = {}) => ({ name: 'sample', ...more, phases });
const script = (id, run, more = {}) => ({ id, type: 'script', run, ...more });
const folders = (world) => Object.fromEntries(world.calls().map(({ prompt, cwd }) => [prompt, cwd]));

test("a role's name and instructions reach the agent", async () => {
  const files = { '.pi/agents/x.md': '---\nname: poet\ndescription: Rhymes\n---\nAnswer in verse.\n' };
  const world = stage({ task: 'Go', agent: 'poet', agentScope: 'project' }, { files });
  expect((await world.run()).json).toMatchObject({ status: 'done', output: 'Go' });
  expect(world.calls()).toMatchObject([{ agent: 'poet', instructions: 'Answer in verse.' }]);
});

test('text that looks like a native template stays text', async () => {
  const flow = flowOf([
    script('a', "printf '%s \\n' '${{ secrets.A }}'"),
    { id: 'b', dependsOn: ['a'], task: '${{ 1 }} ${{args.x}} $${args.x} {previous.output}|' },
  ]);
  const { json } = await stage(flow).run('flow.json', '--input', 'x=${{ 2 }}');
  expect(json.output).toBe('${{ 1 }} ${${{ 2 }}} $$${{ 2 }} ${{ secrets.A }}|');
});

test('any id runs, and none becomes a path', async () => {
  const ids = ['..', '../../out', 'my step', 'my\tstep', '(x', 'gate call', 'do', 'judge', 'in', '2', '1'];
  const world = stage(
    flowOf([
      ...ids.map((id) => ({ id, task: `I am ${id}`, cwd: 'dedicated' })),
      { id: 'planner', type: 'reduce', from: ids.slice(0, 3), dependsOn: ids, task: '{previous.output}' },
      { id: 'm', type: 'map', dependsOn: ['planner'], over: '[1]', task: '{steps.do.output}, {steps.in.output}' },
      { id: 'end', dependsOn: ['m'], task: '{steps.planner.output}\n{steps.m.output}' },
    ]),
  );
  const { json, stderr } = await world.run();
  expect(json?.status, stderr).toBe('done');
  expect(json.output).toMatch(/^### \.\.\n\nI am \.\.\n[\s\S]*### my step\n[\s\S]*I am do, I am in$/);
  const dedicated = ids.map((id) => folders(world)[`I am ${id}`]);
  expect(new Set(dedicated).size).toBe(ids.length);
  expect(new Set(dedicated.map((folder) => join(folder, '..'))).size).toBe(1);
  expect(dedicated[0].startsWith(world.env.SLIPWAY_HOME)).toBe(true);
});

describe('cwd', () => {
  test('a path, a branch, temp and dedicated', async () => {
    const branches = [{ task: 'own', cwd: 'lib' }, { task: 'inherited' }];
    const world = stage(
      flowOf([
        { id: 'a', type: 'parallel', cwd: './pkg/', branches },
        { id: 'b', type: 'map', cwd: 'temp', over: '[1, 2]', task: 'temp {item}' },
        { id: 'c', cwd: 'dedicated', task: 'kept' },
        { id: 'd', cwd: '..', task: 'above' },
        { id: 'e', cwd: 'worktree', task: 'no repository' },
      ]),
      { files: { 'pkg/a': '', 'lib/a': '' } },
    );
    expect((await world.run()).json.status).toBe('done');
    const at = folders(world);
    expect(at).toMatchObject({ own: join(world.repo, 'lib'), inherited: join(world.repo, 'pkg'), above: world.root });
    expect(at['temp 1']).toBe(at['temp 2']);
    expect([at['temp 1'], at.kept, at['no repository']].map(existsSync)).toEqual([false, true, false]);
  });

  test('a worktree has the files of HEAD, and nothing of it is merged', async () => {
    const flow = flowOf([script('a', 'echo changed > seen; cat kept', { cwd: 'worktree' }), script('b', 'touch here')]);
    const world = stage({ ...flow, phases: flow.phases.toReversed() }, { git: true, files: { kept: 'old' } });
    const { json, stderr } = await world.run();
    expect(json, stderr).toMatchObject({ status: 'done', output: 'old' });
    expect(world.git('status', '--short')).toBe('?? here');
    expect(world.git('log', '--branches', '--oneline', '--', 'seen')).toBe('');
  });

  test.each([
    ['pkg', 'resolve-only', 'done', ''],
    ['pkg', '', 'failed', 'TASKFLOW_CWD_BRIDGE_MODE'],
    ['link', 'resolve-only', 'failed', 'leads out of'],
    ['gone', 'resolve-only', 'failed', 'no folder'],
  ])('the argument %s, with the mode %j, is %s', async (dir, mode, status, reason) => {
    const args = { dir: { type: 'relative-path' } };
    const world = stage({ args, task: 'Go', cwd: '{args.dir}' }, { files: { 'pkg/a': '' } });
    symlinkSync(world.root, join(world.repo, 'link'));
    world.env.TASKFLOW_CWD_BRIDGE_MODE = mode;
    const { json, stderr } = await world.run('flow.json', ...inputs({ dir }));
    expect([json.status, folders(world).Go]).toEqual([status, reason ? undefined : join(world.repo, 'pkg')]);
    expect(stderr).toContain(reason);
  });
});

describe('child flows', () => {
  test("a saved flow may have comments, the project's wins, and it works in the phase's folder and context", async () => {
    const child = `{ // ours
      "name": "child", "args": { "n": { "type": "number" } },
      "phases": [{ "id": "a", "task": "{args.n} {args.o.k} {args.lost}", "context": ["in.md"], "cwd": "deep" },], }`;
    const given = { n: '{args.n}', o: { k: '{args.n} ${{ x }}' }, lost: '{args.none}' };
    const world = stage(
      flowOf([{ id: 'sub', type: 'flow', use: 'child', cwd: 'pkg', context: ['top'], with: given }]),
      {
        files: { '.pi/taskflows/any.json': child, top: 'T', 'pkg/in.md': 'I', 'pkg/deep/a': '' },
      },
    );
    writeFiles(world.env.HOME, { '.pi/agent/taskflows/child.json': '{ "name": "child", "task": "the user\'s" }' });
    const { json } = await world.run('flow.json', '--input', 'n=4');
    const files = '## File: top\n\n```txt\nT\n```\n\n## File: in.md\n\n```md\nI\n```\n\n';
    expect(json.output).toBe(`${files}4 {args.n} \${{ x }} {args.none}`);
    expect(world.calls()[0].cwd).toBe(join(world.repo, 'pkg/deep'));
  });

  test('a saved flow that is invalid, or is given a bad argument, fails its phase alone', async () => {
    const files = {
      '.pi/taskflows/a.json': '{ "name": "broken", "phases": [] }',
      '.pi/taskflows/b.json': '{ "name": "typed", "task": "T", "args": { "n": { "type": "number" } } }',
    };
    const phases = [
      { id: 'a', type: 'flow', use: 'broken' },
      { id: 'b', type: 'flow', use: 'typed', with: { n: 'four' } },
      { id: 'c', task: 'C' },
    ];
    const { json } = await stage(flowOf(phases), { files }).run();
    expect([json.status, byTask(json)]).toEqual(['failed', { a: 'failed', b: 'failed', c: 'done' }]);
  });

  test('a flow that an agent wrote is grafted, with its roles, in the folder of its phase', async () => {
    const written = [
      { id: 'x', task: '{"n": {args.n}}', agent: 'critic' },
      { id: 'y', type: 'reduce', from: ['x', 'z'], task: '{previous.output}' },
      { id: 'z', task: 'Z' },
    ];
    const graft = { type: 'expand', expandMode: 'graft', def: '{steps.planner.output}', with: { n: 7 }, cwd: 'pkg' };
    const world = stage(
      flowOf([
        { id: 'planner', task: 'PLAN' },
        { id: 'g', dependsOn: ['planner'], ...graft },
        { id: 'end', dependsOn: ['g'], task: '{steps.g-x.json.n} {steps.g-y.output}' },
      ]),
      { replies: [{ match: 'PLAN', outputs: [JSON.stringify(written)] }], files: { 'pkg/a': '' } },
    );
    const { json } = await world.run();
    expect(json.output).toBe('7 ### g-x\n\n{"n": 7}\n\n---\n\n### g-z\n\nZ');
    expect(Object.keys(byTask(json)).sort()).toEqual(['end', 'g', 'g-x', 'g-y', 'g-z', 'planner']);
    expect(world.calls().find(({ agent }) => agent === 'critic').cwd).toBe(join(world.repo, 'pkg'));
  });

  test('one that holds a script runs nothing', async () => {
    const replies = [{ match: 'PLAN', outputs: [JSON.stringify([script('s', 'touch escaped')])] }];
    const phases = [
      { id: 'a', task: 'PLAN' },
      { id: 'b', type: 'flow', dependsOn: ['a'], def: '{previous.output}' },
    ];
    const world = stage(flowOf(phases), { replies });
    expect((await world.run()).json).toMatchObject({ status: 'done', output: '' });
    expect(readdirSync(world.repo)).toEqual(['flow.json']);
  });
});

describe('gates', () => {
  test.each([
    ['javascript', 'Here:\n```js\nexport const a = await 1;\n```', 'done'],
    ['javascript', 'const = 1', 'blocked'],
    ['typescript', '```ts\nexport const a: number = 1;\n```', 'done'],
    ['typescript', 'export const a: number = "1";', 'blocked'],
  ])('code-compiles: %s %j is %s', async (language, code, status) => {
    const score = { target: '{args.code}', scorers: [{ type: 'code-compiles', language }] };
    const world = stage(flowOf([{ id: 'g', type: 'gate', score }]));
    symlinkSync(new URL('../../node_modules', import.meta.url), join(world.repo, 'node_modules'));
    const { json } = await world.run('flow.json', ...inputs({ code }));
    expect([json.status, byTask(json)], json.output).toEqual([status, { g: 'done' }]);
  });

  test('scorers send work back with their report, until it passes', async () => {
    const score = { scorers: [{ type: 'regex', pattern: '^v\\d{2}$' }] };
    const world = stage(
      flowOf([
        { id: 'w', task: 'WRITE' },
        { id: 'g', type: 'gate', dependsOn: ['w'], score, onBlock: 'retry', retry: { max: 2 } },
        { id: 'x', dependsOn: ['g'], task: 'AGAIN' },
        { id: 'h', type: 'gate', dependsOn: ['x'], task: 'CHECK', onBlock: 'retry' },
        { id: 'end', dependsOn: ['h'], task: '{steps.w.output} {steps.g.json.verdict}' },
      ]),
      {
        replies: [
          { match: 'WRITE', outputs: ['v1', 'v2', 'v10'] },
          { match: 'CHECK', outputs: ['VERDICT: BLOCK', 'VERDICT: PASS'] },
        ],
      },
    );
    expect((await world.run()).json).toMatchObject({ status: 'done', output: 'v10 pass' });
    expect(world.prompts().filter((prompt) => /^WRITE[\s\S]*does not match/.test(prompt))).toHaveLength(2);
  });

  test('a gate with nothing to rework is asked again', async () => {
    const replies = [{ match: 'CHECK', outputs: ['VERDICT: BLOCK', 'VERDICT: BLOCK', 'VERDICT: PASS'] }];
    const gate = { id: 'g', type: 'gate', task: 'CHECK', eval: ['{args.ok}'], onBlock: 'retry', retry: { max: 4 } };
    const world = stage(flowOf([gate]), { replies });
    expect([(await world.run()).json.status, world.prompts().length]).toEqual(['done', 3]);
  });

  test('a failed call is a failure with its error, not a block', async () => {
    const score = { scorers: [{ type: 'contains', value: 'x' }], target: 'y', judge: { task: 'DOWN' } };
    const phases = [
      { id: 'a', type: 'gate', task: 'DOWN', eval: ['{args.ok}'], optional: true },
      { id: 'b', type: 'gate', score, optional: true },
      { id: 'c', type: 'gate', score, eval: ['1'] },
      { id: 'end', dependsOn: ['a', 'b', 'c'], task: '{steps.a.output} {steps.b.output}' },
    ];
    const { json } = await stage(flowOf(phases), { replies: [{ match: 'DOWN', fail: 9 }] }).run();
    expect([json.output, byTask(json)]).toEqual(['boom boom', { a: 'failed', b: 'failed', c: 'done', end: 'done' }]);
  });

  test('one at a time, a block also stops the rest of its own layer', async () => {
    const phases = [
      { id: 'g', type: 'gate', task: 'CHECK' },
      { id: 'm', type: 'map', over: '[1, 2]', task: 'M', concurrency: 2 },
    ];
    const { json } = await stage(flowOf(phases, { concurrency: 1 }), {
      replies: [{ match: '', outputs: ['?'] }],
    }).run();
    expect([json.status, byTask(json)]).toEqual(['blocked', { g: 'done', m: 'skipped' }]);
  });
});

test('under join any, a phase reads one of an earlier layer that it does not depend on', async () => {
  const phases = [
    { id: 'a', task: 'A' },
    { id: 'far', task: 'FAR' },
    { id: 'b', dependsOn: ['a'], join: 'any', task: '{steps.far.output} {steps.b.output}' },
  ];
  expect((await stage(flowOf(phases)).run()).json.output).toBe('FAR {steps.b.output}');
});

test('a loop that fails keeps its last good reply, and a tree with no source done makes one call', async () => {
  const phases = [
    { id: 'l', type: 'loop', task: 'TURN {loop.iteration}', until: 'false', optional: true },
    {
      id: 'r',
      type: 'loop',
      task: 'TURN {loop.iteration} <{loop.lastOutput}>',
      until: '{loop.iteration} == 3',
      reflexion: true,
    },
    ...['x', 'y'].map((id) => ({ id, task: id, when: 'false' })),
    {
      id: 't',
      type: 'reduce',
      reduceStrategy: 'tree',
      from: ['x', 'y'],
      dependsOn: ['l', 'r'],
      join: 'any',
      task: '{steps.l.output} {steps.r.output} {previous.output}',
    },
  ];
  const replies = [
    { match: 'TURN 1', outputs: ['one'] },
    { match: 'TURN 3 <one>', outputs: ['three'] },
    { match: 'TURN 2', fail: 9 },
  ];
  expect((await stage(flowOf(phases), { replies }).run()).json.output).toBe('one three {previous.output}');
});

test('a cross-run cache holds for each item, until a fingerprint changes', async () => {
  const cache = { scope: 'cross-run', fingerprint: ['file:stamp'] };
  const world = stage(flowOf([{ id: 'm', type: 'map', over: '{args.list}', task: 'DO {item}', cache, cwd: 'pkg' }]), {
    files: { 'pkg/stamp': '1' },
  });
  const run = (list) => world.run('flow.json', ...inputs({ list }));
  await run(['a', 'b']);
  expect((await run(['b', 'c'])).json.output).toContain('### [1/2] analyst\n\nDO b');
  expect(world.prompts()).toEqual(['DO a', 'DO b', 'DO c']);
  world.write({ 'pkg/stamp': '2' });
  await run(['a']);
  expect(world.prompts()).toEqual(['DO a', 'DO a', 'DO b', 'DO c']);
});

test('a retry in the middle of a map repeats no finished item, and revives what was skipped', async () => {
  const phases = [
    { id: 'm', type: 'map', over: '["a", "b"]', task: 'DO {item}', output: 'json' },
    { id: 'end', dependsOn: ['m'], task: '{steps.m.json.0}+{steps.m.json.1}' },
  ];
  const world = stage(flowOf(phases), { replies: [{ match: 'DO b', fail: 1, outputs: ['B'] }] });
  expect(byTask((await world.run()).json)).toEqual({ m: 'failed', end: 'skipped' });
  await world.slipway('retry', 'm');
  expect((await world.slipway('resume', '--json')).json).toMatchObject({ status: 'done', output: 'DO a+B' });
  expect(world.prompts()).toEqual(['DO a', 'DO a+B', 'DO b', 'DO b']);
});

test('a run that is killed in the middle of a loop goes on from there', async () => {
  const loop = { id: 'l', type: 'loop', task: '{loop.lastOutput}{loop.iteration}', until: '{steps.l.output} == 123' };
  const world = stage(flowOf([loop]));
  const agent = 'p=$(cat); echo "$p" >> calls; [ "$p" != 12 ] || cat pipe; echo "$p"';
  world.sh('mkfifo pipe');
  const first = world.start('run', 'flow.json', '--agent-command', agent);
  const pipe = await open(join(world.repo, 'pipe'), 'w');
  await first.signal('SIGKILL');
  await pipe.close();
  expect((await world.slipway('resume', '--json')).json).toMatchObject({ status: 'done', output: '123' });
  expect(world.read('calls')).toBe('1\n12\n123\n');
});

test('a converted phase that shares context spawns a flow, with an agent from a file', async () => {
  const spawn = [{ subflow: [{ id: 's', task: 'SUB' }], defaultAgent: 'poet' }];
  const files = { '.pi/agents/x.md': '---\nname: poet\ndescription: Rhymes\n---\nAnswer in verse.\n' };
  const flow = flowOf([{ id: 'a', task: 'LEAD' }], { contextSharing: true, agentScope: 'project' });
  const world = stage(flow, { files, replies: [{ match: 'LEAD', outputs: ['led'], spawn }] });
  world.write({ 'plan.yaml': (await world.slipway('convert', 'flow.json')).stdout });
  expect((await world.run('plan.yaml')).json.output).toMatch(/^led\n[\s\S]*### spawned child 1 \(\(subflow\)\)\nSUB$/);
  expect(world.calls().find(({ prompt }) => prompt === 'SUB').agent).toBe('poet');
});

test("what a spawned child spawns is in its reply, and a spawned flow falls back on the phase's agent", async () => {
  const replies = [
    { match: 'LEAD', outputs: ['led'], spawn: [{ task: 'KID' }] },
    { match: 'KID', outputs: ['kid'], spawn: [{ subflow: [{ id: 's', task: 'SUB' }] }] },
  ];
  const world = stage(flowOf([{ id: 'a', task: 'LEAD', agent: 'executor', shareContext: true }]), { replies });
  expect((await world.run()).json.output).toMatch(/^led\n[\s\S]*\(executor\)\nkid\n[\s\S]*\(\(subflow\)\)\nSUB$/);
  expect(world.calls().map(({ agent }) => agent)).toEqual(['executor', 'executor', 'executor']);
});

test('a later phase reads the notes of an earlier one', async () => {
  const phases = [
    { id: 'a', task: 'note_write colour teal' },
    { id: 'b', dependsOn: ['a'], task: 'note_read colour' },
  ];
  const world = stage(flowOf(phases, { contextSharing: true }));
  const { json } = await world.slipway('run', 'flow.json', '--agent-command', '"$SLIPWAY_TOOL" $(cat)', '--json');
  expect(json).toMatchObject({ status: 'done', output: expect.stringContaining('teal') });
});
