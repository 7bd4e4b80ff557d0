import { expect, test } from 'vitest';
import { planningGuide, readGenerated } from '../../src/formats/generated/index.ts';
import { FUNCTIONS } from '../../src/plan/expressions/functions.ts';
import { resolveWith } from '../../src/plan/inputs.ts';
import { matching, thrownBy } from './helpers.ts';

const LIMITS = { maxTasks: 5, depth: 1, agents: ['claude'], pools: ['database'] };
const faultsOf = (answer, limits) => thrownBy(() => readGenerated(answer, { ...LIMITS, ...limits }));
const task = (fields) => `tasks:\n  a: { ${fields} }\n`;
const PLAN = task('prompt: x');

test.each([
  PLAN,
  JSON.stringify({ tasks: { a: { prompt: '```yaml\nx\n```' } } }, null, 2),
  'tasks:\n  a:\n    prompt: |\n      ```yaml\n      tasks: no\n      ```\n',
  `First:\n\`\`\`yaml\n${task('run: x')}\`\`\`\nBetter:\r\n\`\`\`YAML\r\n${PLAN}\`\`\`\nThen run:\n\`\`\`sh\nls\n\`\`\`\n`,
  `\`\`\`\n${PLAN}\`\`\``,
  '```yaml\ntasks:\n  a:\n    prompt: |\n      ```sh\n      ls\n      ```\n```\n',
])('the plan is found in %j', async (answer) => {
  expect((await readGenerated(answer, LIMITS)).tasks).toMatchObject([{ id: 'a', kind: 'prompt' }]);
});

test("the guide's example is a plan that the limits allow", async () => {
  const guide = planningGuide({ ...LIMITS, inputs: ['goal'] });
  expect((await readGenerated(guide, LIMITS)).tasks).toHaveLength(3);
  for (const word of ['5 tasks', 'claude', 'database', 'goal']) expect(guide).toContain(word);
});

test.each([
  ['I would rather not.', /holds no plan/],
  ['x'.repeat(1_000_001), /shorten it/],
  [task('prompt: x, needs: b, env: { A: b }'), /cannot set `env`/, /unknown task "b"/],
  [task('loop: { b: { forEach: [1], do: { run: x } } }'), /task "a\/b\/do": .*cannot run commands/],
  [task(`value: x, if: '[1].all(a, [1].all(b, [1].exists(c, true)))'`), /nest or chain more than 2/],
  [task(`value: '\${{ ["a"].map(s, s + s).map(s, s + s).map(s, s + s) }}'`), /nest or chain more than 2/],
  [task(`value: x, result: 'cel.bind(a, 1, cel.bind(b, a, cel.bind(c, b, c)))'`), /nest or chain more than 2/],
  [task(`value: x, if: '[1].all(a, [1].all(b, true)) && [1].all(c, true)'`)],
  [task(`prompt: x, returns: { $defs: { a: { type: number } }, $ref: '#/$defs/a' }`), /cannot use `\$ref`/],
  [task('planner: { run: x }'), /cannot run commands/],
  [task('tournament: { b: { value: x }, c: { value: x } }, judge: { checkpoint: true }'), /cannot have checkpoints/],
  [task('plan: /etc/passwd'), /cannot read plan files/],
  ...['folder: x', 'workspace: here', 'allow: ls', 'permissions: full', 'protocol: botmux', 'cache: true'].map(
    (field) => [task(`prompt: x, ${field}`), /cannot set/],
  ),
  ...['setup: x', 'check: false', 'copy: .env', 'budget: { usd: 1 }', 'allow: ls', 'workspace: here'].flatMap(
    (setting) => [
      [`${setting}\n${PLAN}`, /^1: .*cannot set/],
      [task(`plan: { ${setting}, tasks: { b: { value: x } } }`), /cannot set/],
    ],
  ),
  [`agents: { a: { command: x }, b: { use: codex } }\n${PLAN}`, /"a" a program/, /"b" a program/],
  [`agents: { critic: { instructions: x } }\n${task('prompt: x, agent: critic, uses: database')}`],
  [task('prompt: x, agent: codex, uses: gpu'), /unknown agent "codex"; .*one of claude/, /unknown pool "gpu"/],
  [
    `jobs: 17\n${task('rounds: 101, loop: { b: { prompt: x, retries: 21 } }')}`,
    /`jobs` above 16/,
    /`rounds` above/,
    /`retries` above/,
  ],
  [task(`forEach: [${Array(201).fill(1)}], do: { value: x }`), /over 200 items/],
  [task('parallel: { b: &v { value: x }, c: *v, d: *v, e: *v, f: *v }'), /has 6 tasks, and may have 5/],
  [task('planner: { value: x }, formatOptions: { a: b }'), /cannot set `formatOptions`/],
  [task(`forEach: [a], do: { prompt: x, paths: '\${{ item.matches("a") }}' }`), /regular expressions/],
  [`gate: '"a".matches("a")'\n${PLAN}`, /regular expressions/],
  [task('gate: { scorers: [{ matches: a }, { fits: { items: { pattern: a } } }] }'), /regular expressions/],
  [task('prompt: x, returns: { patternProperties: { a: {} } }'), /regular expressions/],
  [task('prompt: x, returns: { properties: { pattern: { type: string } } }')],
  [`inputs: { a: { type: string, pattern: "^(a+)+$", default: ${'a'.repeat(60)}b } }\n${PLAN}`, /remove `pattern`/],
])('restriction %#', async (answer, ...patterns) => {
  expect(await faultsOf(answer)).toEqual(matching(...patterns));
});

test('only functions that leave the machine alone can be called', async () => {
  for (const [name, { call, isLocal }] of Object.entries(FUNCTIONS)) {
    const faults = await faultsOf(task(`value: x, result: "${name}(${Array(call.length).fill('self.output')})"`));
    expect(faults).toEqual(isLocal ? matching(new RegExp(`cannot call ${name}`)) : []);
  }
});

test('planners and spawning end at the fifth level', async () => {
  const answer = `tools: true\n${task('planner: { prompt: x }')}`;
  expect(await faultsOf(answer, { depth: 4 })).toEqual([]);
  expect(await faultsOf(answer, { depth: 5 })).toEqual(matching(/spawn at this depth/, /`planner` at this depth/));
});

test('it reads what `with` gives without declaring it, and can ask for nothing else', async () => {
  const reads = task('prompt: "Do ${{ inputs.goal }}"');
  const plan = await readGenerated(reads, { ...LIMITS, inputs: ['goal'] });
  expect(resolveWith(plan, { goal: [1] })).toEqual({ goal: [1] });
  expect(await faultsOf(reads)).toEqual(matching(/unknown input "goal"/));
  expect(await faultsOf(`inputs: { goal: { type: string } }\n${reads}`)).toEqual(matching(/nobody gives it a value/));
});
