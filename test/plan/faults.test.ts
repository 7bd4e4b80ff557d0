import { describe, expect, test } from 'vitest';
import { faultsOf, matching } from './helpers.ts';

const top = (lines) => `${lines}\ntasks:\n  a: { run: x }\n`;
const tasks = (...lines) => `tasks:\n${lines.map((line) => `  ${line}\n`).join('')}`;

function each(cases) {
  test.each(cases)('%j', async (text, ...patterns) => {
    expect(await faultsOf(text)).toEqual(matching(...patterns));
  });
}

test('faults of fields, of the graph and of expressions come together, in the order of the file', async () => {
  const faults = await faultsOf(`agnet: claude
tasks:
  schema:
    prompt: |
      Add a table
      in \${{ inputs.currency }}.
    retries: two
    needs: api
  api:
    promt: Add routes.
    needs:
      - schema
      - shcema
`);
  expect(faults).toEqual([
    '1: unknown field "agnet"; did you mean "agent"?',
    '6: task "schema": in `prompt`, unknown input "currency"; declare it under `inputs`',
    '7: task "schema": `retries` must be a whole number, 0 or more, but it is "two"',
    '8: dependency cycle: schema -> api -> schema (each waits for the next); remove one of these needs',
    '10: task "api": unknown field "promt"; did you mean "prompt"?',
    '13: task "api": needs unknown task "shcema"; did you mean "schema"?',
  ]);
});

describe('settings and inputs', () =>
  each([
    [top('budget: { usd: 1.5, tokens: 1000, calls: 2 }')],
    [top('budget: { dollars: 1 }'), /^1: unknown field "dollars" in `budget`; the fields here are usd/],
    [top('budget: {}'), /^1: `budget` must be a mapping of one or more of usd/],
    [top('budget: { usd: 0 }'), /^1: `budget.usd` must be a number above zero/],
    [top('gate: ""'), /^1: `gate` must be agent, a condition, or a mapping/],
    [tasks('a: { run: x, needs: " " }'), /`needs` must be an id, or a list of ids/],
    [top('jobs: 0\nworkspace: tmp'), /^1: `jobs` must be .* 1 or more/, /^2: .*one of worktree, here, temp/],
    [top('timeout: 5 minutes\ncheckTimeout: 0s\nbackoff: 999h'), /^1: .*30s/, /^2: .*above zero/, /^3: .*at most/],
    [top('check:'), /^1: `check` must be a shell line, or false for none, but it is empty/],
    [
      top('agents:\n  a: { command: x, use: codex }\n  b: { command: x, model: y }\n  c: x'),
      /^2: .*only one/,
      /^3: .*goes with `use`/,
      /^4: .*mapping/,
    ],
    [top('inputs:\n  n:\n    type: integer\n    default: 1.5'), /^4: input "n": `default` must be a whole number/],
    [top('inputs:\n  e: { type: string, enum: [a], default: b }'), /^2: .*`default` must be one of "a"/],
    [top('inputs:\n  e: { type: number, enum: [1, b] }'), /^2: .*`enum\[1\]` must be a number/],
    [top('inputs:\n  a=b: { defualt: 1 }'), /no `type`/, /did you mean "default"/, /name it with letters/],
    ['name: x\n', /^1: the plan has no tasks/],
    ['name: x\ntasks:\n  - id: a\n    run: x\n', /^2: `tasks` is a list/],
    ['task:\n  a: { run: x }\n', /did you mean "tasks"/, /no tasks/],
  ]));

describe('tasks', () =>
  each([
    [
      tasks('a: { title: x }', 'b: x', 'c: { run: x, ask: y }'),
      /^2: .*nothing to do/,
      /^3: .*mapping/,
      /^4: .*`run` and `ask`/,
    ],
    [tasks('a:', '  prompt: x', '  returns: { requird: [risk] }'), /^4: .*not a JSON Schema.*requird/],
    [tasks('a: { run: x, returns: { type: text } }'), /not a JSON Schema.*type must be/],
    [tasks('a: { run: x, returns: { type: string, format: date, enum: [null, 1.10] } }')],
    [
      tasks('a: { run: x, model: y, depends_on: b }'),
      /`model` goes with `prompt`, not with `run`/,
      /did you mean "needs"/,
    ],
    [tasks('a: { run: x, done: true, constructor: 1 }'), /unknown field "done"/, /unknown field "constructor"/],
    [tasks('a:', '  run:', '    - x', '    - [y]'), /^5: .*`run\[1\]` must be text/],
    [tasks('a: { run: x, env: { A-B: 1 } }'), /`env\["A-B"\]` must be named with letters/],
    [tasks('a: { checkpoint: false }', 'b: { tasks: {} }'), /^2: .*must be true/, /^3: .*group has no tasks/],
    [tasks('a: { run: x }', 'a: { run: y }'), /^3: duplicate key "a", first used at line 2/],
    [tasks('a: { run: x }', 'g:', '  tasks:', '    a: { run: y }'), /^5: .*duplicate id, first used at line 2/],
    ...['a/b', 'a b', '(a)', 'a\\u0007', ''].map((id) => [tasks(`"${id}": { run: x }`), /^2: .*an id cannot/]),
    [
      tasks('a:', '  run: x', '  paths:', '    - /etc', '    - a/../..', '    - a/../b', '    - C:\\x', '    - ~/x'),
      /^5: .*absolute/,
      /^6: .*leaves the repository/,
      /^8: .*absolute/,
      /^9: .*absolute/,
    ],
  ]));

describe('needs', () =>
  each([
    [tasks('a: { run: x, needs: a }'), /^2: dependency cycle: a -> a /],
    [tasks('a: { run: x, needs: "b, c" }'), /as a list/],
    [tasks('a: { run: x, needs: toString }'), /unknown task "toString"; add that task/],
    [
      tasks(
        'a: { run: x, needs: b }',
        'b: { run: x, needs: a }',
        'c: { run: x, needs: [a, d] }',
        'd: { run: x, needs: c }',
      ),
      /^2: .*a -> b -> a/,
      /^4: .*c -> d -> c/,
    ],
    [tasks('g:', '  tasks:', '    a: { run: x, needs: g }'), /^4: .*g -> a -> g .*a group starts before/],
    [tasks('g:', '  needs: a', '  tasks:', '    a: { run: x }'), /^3: .*g -> a -> g/],
    [tasks('g: { tasks: { a: { run: x, needs: b } } }', 'b: { run: x, needs: g }'), /g -> a -> b -> g/],
    [tasks('g: { tasks: { a: { run: x }, c: { run: x, needs: b } } }', 'b: { run: x, needs: a }')],
    [
      tasks(
        'g: { atomic: true, tasks: { h: { tasks: { a: { run: x } } }, b: { run: x, needs: a } } }',
        'c: { run: x, needs: a }',
      ),
      /^3: task "c": .*need "g" instead/,
    ],
    [tasks('g: { atomic: true, tasks: { b: { run: x, needs: a } } }', 'a: { run: x }'), /move that need to .g/],
    [tasks('g: { checkAt: checkpoints, tasks: { a: { run: x } } }'), /add `atomic: true`/],
    [tasks('g: { atomic: true, tasks: { a: { run: x, workspace: temp } } }'), /workspace is temp/],
    [
      `workspace: here\n${tasks('g: { atomic: true, tasks: { a: { run: x }, b: { run: x, workspace: worktree } } }')}`,
      /task "a": its workspace is here/,
    ],
  ]));

describe('expressions', () =>
  each([
    [tasks('a: { ask: x, if: 1 + }'), /`1 \+` is not valid/],
    [tasks('a: { ask: x, if: size("a") }'), /must be true or false/],
    [tasks('a: { ask: x, if: "${{ true }}" }'), /write the condition bare/],
    [tasks('a: { ask: "${{ secrets.KEY }}" }'), /Unknown variable: secrets/],
    [tasks('a: { ask: "${{ inputs.constructor }} ${{ 1" }'), /unknown input "constructor"/, /never closed/],
    [tasks('a-b: { ask: x }', 'c: { ask: "${{ tasks.a-b.output }}", needs: a-b }'), /write tasks\["a-b"\]/],
    [tasks('1.2: { ask: x }', 'c: { ask: "${{ tasks.1.2.output }}", needs: 1.2 }'), /write tasks\["1.2"\]/],
    [tasks('a: { ask: x }', 'b: { ask: "${{ tasks.a.outptu }}", needs: a }'), /did you mean "output"/],
    [tasks('a: { ask: "${{ size(tasks) }}" }'), /an id that is written out/],
    [tasks('a: { ask: "${{ tasks.a.output }}" }'), /its own outcome/],
    [tasks('api: { ask: x }', 'b: { run: [x, "${{ tasks.apj.output }}"] }'), /^3: .*did you mean "api"/],
    [
      tasks('a: { ask: x }', 'b:', '  run: x', '  env:', '    A: ${{ [1].map(n, tasks.a.output) }}'),
      /^6: .*add that task to `needs`/,
    ],
    [
      tasks(
        'a: { ask: x }',
        'g: { needs: a, tasks: { b: { ask: "${{ tasks.a.output }}" } } }',
        'c: { needs: g, ask: "${{ tasks.a.output + tasks.b.output }}" }',
      ),
    ],
    [tasks('g: { tasks: { b: { ask: "${{ tasks.g.status }}" } } }'), /may not have run yet/],
    [tasks('a:', '  run: |', '    true', '    echo ${{ 1 }}'), /^5: .*`run` is a shell line.*`env`.*argv/],
    [
      top('setup: x ${{ 1 }}\ncheck: x ${{ 1 }}\nagents:\n  m:\n    command: x ${{ 1 }}'),
      /^1: `setup`/,
      /^2: `check`/,
      /^5: `agents.m.command`/,
    ],
    [
      tasks('a: { prompt: x, model: "${{ 1 }}", paths: "${{ 1 }}" }'),
      /not expanded in `model`/,
      /not expanded in `paths`/,
    ],
  ]));

describe('YAML', () =>
  each([
    [
      tasks('a: { prompt: Write it, test it, and say so., retries: 1 }'),
      /^2: .*a comma ends the text.*"test it"/,
      /"and say so."/,
    ],
    [tasks('a: { prompt: x, remarks: }'), /unknown field "remarks"; remove it, or see/],
    [tasks('a:', '  prompt: Fix: this'), /^3: invalid YAML: .*quote text/],
    ['name:\u00a0x\ntasks:\n  a: { run: x }\n', /^1: .*no-break space/],
    ['// A plan\n{\n  "tasks": {}\n}\n', /^1: .*a comment starts with #/],
    [top('jobs: "8"'), /but it is the text "8", in quotes/],
    ['tasks:\n\ta: { run: x }\n', /^2: invalid YAML: a tab/],
    [tasks('a:', '  run: [echo, "a", ${{ inputs.x }}]'), /^3: .*needs quotes/],
    [tasks('a:', '  run: x', '  if: ! true'), /^4: YAML takes "!" for a tag/],
    [tasks('a:', '  run: x', '  paths: [*.ts]'), /^4: YAML takes "\*.ts" for an alias/],
    [`${tasks('a: { run: x }')}---\nname: x\n`, /^3: a second document/],
    ['{"tasks": {"a": {"run": "x"}\n', /^1: invalid JSON/],
  ]));

test('a plan left in its Markdown fence is told so', async () => {
  expect(await faultsOf(`\`\`\`yaml\n${top('name: a `b`')}\`\`\`\n`)).toContainEqual(
    expect.stringMatching(/^1: .*code fence/),
  );
});

test.each([
  ['brackets', `tasks: ${'['.repeat(1_000_000)}`, /nest over/],
  ['dashes', `tasks:\n${'- '.repeat(100_000)}a\nname: x`, /nest over/],
  ['an alias of itself', 'tasks: &a\n  g:\n    tasks: *a\n', /holds itself/],
  [
    'an alias bomb',
    tasks('a0: &a0 [x]', ...Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [${`*a${n},`.repeat(9)}]`)),
    /aliases expand/,
  ],
])('absurd input is refused: %s', async (_, text, pattern) => {
  expect(await faultsOf(text)).toEqual(matching(pattern));
});
