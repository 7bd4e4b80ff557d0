import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readGenerated } from '../../src/formats/generated/index.ts';
import { readPlan } from '../../src/formats/read.ts';
import { writeFiles } from '../support/world.ts';
import { stage } from './stage.ts';

const flowOf = (phases, more = {}) => ({ name: 'sample', ...more, phases });
const agentFile = (name, more = '', body = `You are ${name}.`) =>
  `---\nname: ${name}\ndescription: One: of many\n${more}---\n${body}\n`;

function read(flow, files = {}, home = {}) {
  const world = stage(flow, { files });
  writeFiles(join(world.env.HOME, '.pi/agent'), home);
  world.enter();
  return readPlan('flow.json');
}

const faults = (flow) =>
  read(flow).then(
    () => [],
    ({ problems }) => problems.map(({ line, message }) => `${line}: ${message}`),
  );

test('a chain converts to a plan that a person could have written', async () => {
  const args = { topic: { type: 'string', required: true } };
  const world = stage({ args, chain: ['Study {args.topic}', { task: 'Sum up: {previous.output}', agent: 'critic' }] });
  const { stdout } = await world.slipway('convert', 'flow.json');
  expect(stdout).toContain('prompt: Study ${{ inputs.topic }}');
  expect(stdout).toContain('Sum up: ${{ tasks.step1.output }}');
  expect([...new Set(stdout.match(/taskflow[A-Z]\w+/g))]).toEqual(['taskflowRetry', 'taskflowResult']);
});

describe('faults', () => {
  test('are all reported, each at its line', async () => {
    const text = `{ "name": "x", "phases": [
      { "id": "a", "task": "A", "optonal": true },
      { "id": "b", "task": "{steps.a.output}",
        "dependsOn": ["aa"] },
      { "id": "c", "type": "map", "over": [1], "task": "C" },
      { "id": "d", "type": "loop", "task": "D" } ] }`;
    expect(await faults(text)).toEqual([
      '2: phase "a": unknown field "optonal"; did you mean "optional"?',
      '3: phase "b": `task` reads phase "a", which may not have run yet; add that phase to `dependsOn`',
      '4: phase "b": `dependsOn` names no phase "aa"; did you mean "a"?',
      '5: phase "c": `over` must be text, but it is a list',
      '6: phase "d": `until` is missing or empty; every loop phase needs it',
    ]);
  });

  test.each([
    ['{ "phases": 3 }', /`name` must be text.*missing/],
    ['{ "name": "x", "phases": [null] }', /phase 1: it must be an object, but it is null/],
    ['{ "chain": ["a",\n 7] }', /^2: phase "step2": `task` must be text, but it is 7/],
    ['{ "task": "a", "args": { "x": 1 } }', /argument "x": it must be an object/],
    ['{ "task": "a", "args": { "x": { "type": "enum", "values": [1, 1] } } }', /a value twice/],
    ['{ "task": "a", "args": { "x": { "type": "relative-path", "default": "a/Com1.txt" } } }', /a relative path/],
  ])('%s', async (text, message) => expect((await faults(text))[0]).toMatch(message));
});

describe('warnings', () => {
  const cases = [
    [{ maxIterations: 3 }, '`maxIterations` does nothing outside a loop'],
    [{ type: 'approval', idleTimeout: 1 }, '`idleTimeout` does nothing on approval phases'],
    [{ type: 'approval', idempotent: false }, '`idempotent` does nothing'],
    [{ idempotent: false, cache: { scope: 'cross-run' } }, 'never cached'],
    [{ type: 'gate', eval: ['1'], score: { scorers: [{ type: 'contains', value: 'x' }] } }, '`score` is not tried'],
  ];
  test.each(cases)('%j is a note', async (fields, message) => {
    const phases = [{ id: 'a', task: 'A', ...fields }];
    expect((await read(flowOf(phases))).notes.join()).toContain(message);
  });
  test.each(cases)('%j is a fault under strictInterpolation', async (fields, message) => {
    const phases = [{ id: 'a', task: 'A', ...fields }];
    expect((await faults(flowOf(phases, { strictInterpolation: true }))).join()).toContain(message);
  });

  test.each([
    [{ when: 'a === b' }, '`when` is malformed, so it always counts as true'],
    [{ task: '{steps.ghost.output}' }, '{steps.ghost.output} never resolves'],
    [{ task: '{args.who}' }, 'argument "who" has no default'],
    [{ agent: 'scoot' }, 'did you mean "scout"?'],
    [{ type: 'flow', def: [{ id: 's', type: 'script', run: 'ls' }] }, 'may not run a script'],
    [{ type: 'flow', use: 'nowhere' }, 'no saved flow is named "nowhere"'],
  ])('%j is a note even then', async (fields, message) => {
    const strictInterpolation = !message.startsWith('argument');
    const { notes } = await read(flowOf([{ id: 'a', task: 'A', ...fields }], { strictInterpolation }));
    expect(notes.join()).toContain(message);
  });
});

describe('agent files', () => {
  const phases = ['mine', 'ours', 'scout'].map((agent) => ({ id: agent, agent, task: 'Go' }));
  const home = { 'agents/a.md': agentFile('mine'), 'agents/b.md': agentFile('scout', '', "The user's scout.") };
  const project = { '.pi/agents/a.md': agentFile('ours'), '.pi/agents/b.md': agentFile('scout', '', 'Our scout.') };

  test.each([
    [undefined, ['mine', 'analyst', 'scout'], "The user's scout."],
    ['project', ['analyst', 'ours', 'scout'], 'Our scout.'],
    ['both', ['mine', 'ours', 'scout'], 'Our scout.'],
  ])('with the scope %s', async (agentScope, agents, instructions) => {
    const { tasks, settings } = await read(flowOf(phases, { agentScope }), project, home);
    expect([tasks.map(({ agent }) => agent), settings.agents.scout.instructions]).toEqual([agents, instructions]);
  });

  test('give tools, a model by its role, and thinking, however they were saved', async () => {
    const { tasks, settings, notes } = await read(
      flowOf(['a', 'b', 'c', 'd'].map((id) => ({ id, agent: id, task: 'Go' }))),
      {},
      {
        'agents/a.md': `\uFEFF${agentFile('a', 'tools: read, grep\nmodel: "{{fast}}"\n').replaceAll('\n', '\r\n')}`,
        'agents/b.md': agentFile('b', 'tools:\n  - read\n  - edit\nmodel: {{unset}}\nthinking: minimal\n'),
        'agents/c.md': agentFile('c', 'tools: [read, "ls"]\nmodel: plain\n'),
        'agents/d.md': '---\nname: d\n---\nNo description.',
        'settings.json': JSON.stringify({
          modelRoles: { fast: 'anthropic/claude-haiku' },
          subagents: { globalThinking: 'high' },
          defaultThinkingLevel: 'medium',
        }),
      },
    );
    expect(settings.agents).toMatchObject({
      a: { instructions: 'You are a.', model: 'claude-haiku', effort: 'high' },
      b: { instructions: 'You are b.', effort: 'low' },
      c: { model: 'plain' },
    });
    expect(settings.agents.b.model).toBeUndefined();
    expect(tasks.map(({ agent, readonly = false }) => [agent, readonly])).toEqual([
      ['a', true],
      ['b', false],
      ['c', true],
      ['analyst', false],
    ]);
    expect(notes.join()).toMatch(/d\.md: its front matter lacks/);
  });

  test('are looked for in TASKFLOW_AGENT_DIR, and yield to the phase', async () => {
    const flow = flowOf([{ id: 'a', agent: 'x', task: 'Go', model: 'big', thinking: 'ultra', tools: ['write'] }]);
    stage(flow, { files: { 'elsewhere/agents/x.md': agentFile('x', 'tools: read\nmodel: small\n') } }).enter();
    process.env.TASKFLOW_AGENT_DIR = 'elsewhere';
    const [{ agent, model, effort, readonly }] = (await readPlan('flow.json')).tasks;
    expect([agent, model, effort, readonly]).toEqual(['x', 'big', 'xhigh', undefined]);
  });
});

test('a flow may have comments, or stand in a Markdown page', async () => {
  const json = '{ // why\r\n "task": "Go // on", /* and */ }';
  const world = stage(json, { files: { 'page.md': `# Our flow\n\nIt goes.\n\n\`\`\`json\n${json}\n\`\`\`\n` } });
  world.enter();
  for (const file of ['flow.json', 'page.md']) {
    expect(await readPlan(file)).toMatchObject({ format: 'taskflow', tasks: [{ id: 'main', prompt: 'Go // on' }] });
  }
});

test('parallel steps unite their contexts, under the largest limit', async () => {
  const tasks = ['A', { task: 'B', context: ['b.md'], contextLimit: 90 }];
  const [{ body }] = (await read({ context: ['a.md'], contextLimit: 5, tasks })).tasks;
  expect(body[0].prompt).toBe('${{ taskflowContext(run.cwd, ["a.md", "b.md"], 90) }}A');
});

test('caches, retries and limits carry over', async () => {
  const cache = { scope: 'cross-run', ttl: '1.5 H', fingerprint: ['glob!:*.ts', 'env:CI'] };
  const { tasks, settings } = await read(
    flowOf(
      [
        { id: 'a', task: 'A', cache, retry: { max: 5, backoffMs: 100 }, idleTimeout: 0, timeout: 9000 },
        { id: 'b', task: 'B', cache: { scope: 'cross-run', ttl: '60d' } },
        { id: 'c', task: 'C', cache: { scope: 'run-only' }, idempotent: false },
        { id: 'd', task: 'D', type: 'gate' },
        { id: 'e', task: 'E' },
      ],
      { incremental: true, budget: { maxTokens: 100, maxUSD: 2 }, concurrency: 2.5 },
    ),
  );
  expect(tasks.map((task) => task.cache)).toEqual([
    { ttl: 5_400_000, fingerprint: ['glob:*.ts', 'env:CI'] },
    { ttl: 60 * 86_400_000, fingerprint: [] },
    undefined,
    undefined,
    { fingerprint: [] },
  ]);
  expect(tasks[0]).toMatchObject({ retries: 5, backoff: 100, backoffFactor: 1, timeout: 9000, idleTimeout: 9000 });
  expect([tasks[2].retries, settings.jobs, settings.budget]).toEqual([0, 2, { tokens: 101, usd: 2 }]);
});

test('a flow of 3,000 phases is read', async () => {
  const phases = Array.from({ length: 3000 }, (_, index) => ({
    id: `p${index}`,
    task: '{previous.output}',
    dependsOn: index > 0 ? [`p${index - 1}`] : [],
  }));
  expect((await read(flowOf(phases))).tasks).toHaveLength(3000);
});

describe('a generated flow', () => {
  const generate = (flow, formatOptions = {}) => {
    const limits = { format: 'taskflow', formatOptions, maxTasks: 100, depth: 1, agents: ['analyst'], pools: [] };
    return readGenerated(`Here it is:\n\`\`\`json\n${JSON.stringify(flow)}\n\`\`\``, limits);
  };

  test('may have what a generated native plan has to do without', async () => {
    const branches = Array(20).fill({ task: 'Run' });
    const phases = [
      { id: 'a', task: '{args.dir}' },
      { id: 'b', type: 'race', branches },
      { id: 'c', type: 'map', over: JSON.stringify(Array(300).fill(1)), task: '{item}' },
    ];
    stage('').enter();
    const { tasks } = await generate({ incremental: true, args: { dir: { type: 'relative-path' } }, phases });
    expect(tasks[2].items).toHaveLength(200);
  });

  test('cannot reach a script through a saved flow', async () => {
    const saved = JSON.stringify(flowOf([{ id: 's', type: 'script', run: 'ls' }], { name: 'shell' }));
    stage('', { files: { '.pi/taskflows/shell.json': saved } }).enter();
    const [task] = (await generate([{ id: 'a', type: 'flow', use: 'shell' }])).tasks;
    expect(task).toMatchObject({ kind: 'value', expect: { reason: expect.stringContaining('may not run a script') } });
  });

  test('nests five deep at most', async () => {
    stage('').enter();
    await expect(generate([{ id: 'a', task: 'A' }], { depth: 6 })).rejects.toThrow('at most 5 deep');
  });
});
