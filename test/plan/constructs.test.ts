import { readFileSync } from 'node:fs';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { planFromObject } from '../../src/formats/read.ts';
import { planJsonSchema } from '../../src/plan/schema.ts';
import { faultsOf, matching, read } from './helpers.ts';

const EVERYTHING = readFileSync(new URL('fixtures/everything.yaml', import.meta.url), 'utf8');
const tasks = (...lines) => `tasks:\n${lines.map((line) => `  ${line}\n`).join('')}`;
const reads = (expression) => `value: '\${{ ${expression} }}'`;

function each(cases) {
  test.each(cases)('%j', async (text, ...patterns) => {
    expect(await faultsOf(text)).toEqual(matching(...patterns));
  });
}

test('each short form is read as the long one', async () => {
  const plan = await read(EVERYTHING);
  expect(plan).toMatchObject({ gate: { pass: 'tasks.ship.output == "now"' }, settings: { pools: { database: 1 } } });
  expect(Object.fromEntries(plan.tasks.map((task) => [task.id, task]))).toMatchObject({
    list: { uses: ['database'], produces: true, cache: { ttl: 86_400_000, fingerprint: ['git:HEAD'] } },
    migrate: { kind: 'forEach', items: 'lines(tasks.list.output)', body: [{ id: 'do', takes: [{ from: 'list' }] }] },
    polish: { kind: 'loop', body: [{ id: 'fix' }, { id: 'review', needs: [{ id: 'fix' }] }] },
    best: { kind: 'tournament', body: [{ id: 'one' }, { id: 'two' }], judge: { id: 'judge' } },
    inner: { kind: 'plan', plan: { inputs: { n: { type: 'integer' } }, tasks: [{ kind: 'value' }] } },
    written: { kind: 'planner', body: [{ id: 'planner', kind: 'prompt' }] },
    verdict: {
      needs: [{ id: 'polish' }, { id: 'best', if: 'tasks.best.output != ""' }, { id: 'fastest' }],
      approval: { ask: 'Go on?' },
      gate: 'agent',
      sendBack: ['polish'],
    },
    'long-enough': { kind: 'value', value: '' },
  });
  expect(JSON.parse(JSON.stringify(plan))).toStrictEqual(plan);
  const { settings } = await read(`tools: true\ncache: true\n${tasks('a: { run: x }')}`);
  expect(settings).toEqual({ tools: ['ask', 'notes', 'report', 'spawn'], cache: {} });
});

test('the JSON Schema takes every construct, and looks inside them', () => {
  const validate = new Ajv2020({ allowUnionTypes: true }).compile(planJsonSchema());
  expect(validate(parse(EVERYTHING))).toBe(true);
  expect(validate(parse(EVERYTHING.replace('list: { value', 'list: { valeu')))).toBe(false);
});

test('a default title in a body keeps plain variables only', async () => {
  const titleOf = async (prompt) =>
    (await planFromObject({ tasks: { a: { run: 'x' }, b: { needs: 'a', forEach: [1], do: { prompt } } } })).tasks[1]
      .body[0].title;
  expect(await titleOf('Port ${{ item.name }} by ${{ tasks.a.output }}')).toBe('Port ${{ item.name }} by …');
  expect(await titleOf('Port ${{\n item }}')).toBe('Port …');
});

test('a for-each over a body of 20,000 tasks that each read the first is checked', async () => {
  const step = (n) => [`t${n + 1}`, { needs: `t${n}`, value: '${{ tasks.t0.output + item }}' }];
  const parallel = Object.fromEntries([['t0', { value: '' }], ...Array.from({ length: 20_000 }, (_, n) => step(n))]);
  const plan = await planFromObject({ tasks: { all: { forEach: ['a'], do: { parallel } } } });
  expect(plan.tasks[0].body[0].body).toHaveLength(20_001);
});

describe('fields', () =>
  each([
    [
      tasks('a:', '  loop:', '    b:', '      promt: x'),
      /^5: task "a\/b": unknown field "promt"; did you mean "prompt"/,
    ],
    [tasks('a: { forEach: [1] }'), /`forEach` needs a `do`/],
    [tasks('a: { forEach: [1], do: { run: x }, retries: 1 }'), /`retries` goes with .*move it to a task inside/],
    [tasks('a: { run: x, until: "true", judge: {} }'), /`until` goes with `loop`/, /`judge` goes with `tournament`/],
    [
      tasks('a: { loop: [x] }', 'b: { parallel: 4 }'),
      /^2: .*`loop` is a list/,
      /^3: .*no tasks; write each task under `parallel`/,
    ],
    [
      tasks('a: { plan: [x] }', 'b: { plan: {} }'),
      /^2: task "a": `plan` must be a file's path/,
      /^3: task "b": the plan has no tasks/,
    ],
    [
      tasks('a: { reduce: {}, batch: 1, do: { run: x } }'),
      /`reduce` must be a list, or/,
      /`batch` must be .* 2 or more/,
    ],
    [
      tasks('a:', '  gate:', '    pass: "true"', '    reasn: x'),
      /^5: .*unknown field "reasn" in `gate`; did you mean "reason"/,
    ],
    [tasks('a: { gate: { reason: x } }'), /`gate.pass` must be text, but it is missing/],
    [tasks('a: { gate: { scorers: [{ equals: a }], threshold: 2 } }'), /`gate.threshold` must be a number from 0 to 1/],
    [tasks('a: { gate: { scorers: [{ contain: a }] } }'), /"contain" in `gate.scorers\[0\]`; did you mean "contains"/],
    [
      tasks(
        'a:',
        '  gate:',
        '    scorers:',
        ...['{ not: true }', '{ matches: "(" }', '{ fits: { typ: a } }', '{ length: { min: 2, max: 1 } }'].map(
          (one) => `      - ${one}`,
        ),
      ),
      /^5: .*scorer 1: give it exactly one/,
      /^6: .*not a JavaScript regular expression/,
      /^7: .*not a JSON Schema/,
      /^8: .*`min` is above `max`/,
    ],
    [
      `gate: agent\n${tasks('a: { run: x, gate: agent }', 'b: { prompt: x, gate: agent }')}`,
      /^1: `gate: agent` goes/,
      /^3: .*`gate: agent` goes/,
    ],
    [
      tasks('a: { run: x, cache: { fingerprint: [HEAD, "git:--all"] } }'),
      /`cache.fingerprint\[0\]` must be git:REF/,
      /fingerprint\[1\]/,
    ],
    [
      tasks('a: { prompt: x, protocol: other, tools: [ask, shell] }'),
      /`protocol` must be one of botmux/,
      /`tools\[1\]`/,
    ],
    [tasks('a: { ask: x, options: [yes, no, no], approving: yse }'), /"no" twice/, /not an option; did you mean "yes"/],
    [
      tasks('a: { run: x, approval: { ask: x, approving: ok, approvers: [] } }'),
      /`approvers` is empty/,
      /picks from `options`/,
    ],
    ...['index', 'tasks', 'in', 'true', 'int', 'a-b', '1a'].map((name) => [
      tasks(`a: { forEach: [1], as: ${name}, do: { ${reads('index')} } }`),
      /`as` cannot be/,
    ]),
    [
      tasks('a: { planner: { ask: x }, maxTasks: 101, format: nope }'),
      /from 1 to 100/,
      /give it `prompt`, `run` or `value`/,
      /format "nope"; use native/,
    ],
    [`agents:\n  a: { jobs: 2, model: m }\n  b: { program: x }\n${tasks('a: { run: x }')}`, /^3: .*add `use: claude`/],
  ]));

describe('edges', () =>
  each([
    [
      tasks('a: { run: x }', 'b: { loop: { c: { run: x, needs: a } } }'),
      /"b\/c": needs "a", which is outside "b"; move that need/,
    ],
    [tasks('a: { run: x, needs: c }', 'b: { loop: { c: { run: x } } }'), /needs "c", which is inside "b"/],
    [tasks('a: { loop: { a: { run: x, needs: b }, b: { run: x, needs: a } } }'), /cycle: a\/a -> a\/b -> a\/a/],
    [
      tasks('a: { run: x }', 'b: { run: x, needs: [{ id: a }] }'),
      /`needs\[0\].task` must be text, but it is missing/,
      /did you mean "task"/,
    ],
    [tasks('a: { run: x }', 'b: { run: x, needs: [a, { task: a, if: "true" }] }'), /needs "a" twice/],
    [tasks('a: { run: x }', 'b: { run: x, needs: a, join: { quorum: 2 } }'), /quorum is 2, but it has 1/],
    [tasks('a: { run: x }', 'b: { run: x, needs: a }', 'c: { run: x, needs: b, sendBack: a, cancelUnneeded: [a, b] }')],
    [
      tasks('api: { run: x }', 'b: { run: x, sendBack: [api, apj, b] }'),
      /did you mean "api"/,
      /"api", which does not come before/,
      /"b", which does not/,
    ],
    [
      tasks('a: { run: x }', 'b: { run: x, cancelUnneeded: a }'),
      /`cancelUnneeded` names "a", which does not come before/,
    ],
    [
      tasks('g: { atomic: true, tasks: { a: { run: x } } }', 'b: { run: x, needs: g, sendBack: a }'),
      /inside the atomic group "g".*name "g"/,
    ],
    [
      tasks('g: { atomic: true, tasks: { a: { loop: { b: { run: x, workspace: here } } } } }'),
      /workspace of "b" is here/,
    ],
    [tasks('a: { race: { b: { run: x } } }'), /two or more competitors/],
    [
      tasks('a: { race: { b: { run: x }, g: { tasks: { c: { run: x }, d: { run: x, needs: [b, c] } } } } }'),
      /"d" needs "b", but competitors work apart/,
    ],
    [tasks('a: { tournament: { b: { run: x }, judge: { run: x } } }'), /"judge" is the id of its judge/],
  ]));

describe('what an expression sees', () =>
  each([
    [
      tasks(
        'a: { run: x }',
        `b: { needs: a, forEach: [1], as: n, do: { loop: { c: { ${reads('[tasks.a.error, n, index, round, previous.c.output, run.temp]')} } } } }`,
      ),
    ],
    [
      tasks('a: { run: x }', `b: { forEach: [1], do: { ${reads('tasks.a.output')} } }`),
      /add that task to the `needs` of "b"/,
    ],
    [
      tasks('a: { run: x }', `b: { needs: a, parallel: { a: { run: x }, c: { ${reads('tasks.a.output')} } } }`),
      /"b\/c": .*may not have run yet/,
    ],
    [tasks('a: { tournament: { b: { run: x }, c: { run: x } }, judge: { run: x }, result: tasks.b.result }')],
    [tasks('a: { loop: { b: { loop: { c: { run: x, if: previous.b.output == previous.c.output } } } } }')],
    [tasks('a: { forEach: [1], do: { run: x, title: "${{ round }}" } }'), /in `title`, .*only in a `loop`/],
    [tasks('planner: { run: x }', `b: { needs: planner, planner: { ${reads('tasks.planner.output')} } }`)],
    [tasks('a: { loop: { b: { run: x } } }', `c: { needs: a, ${reads('tasks.b.output')} }`), /"b" is inside "a"/],
    [
      tasks('a: { run: x }', `b: { needs: a, plan: { tasks: { c: { ${reads('tasks.a.output')} } } } }`),
      /pass the value under `with`/,
    ],
    [
      tasks(`a: { forEach: [1], do: { plan: { tasks: { c: { ${reads('item')} } } } } }`),
      /it exists only in the `do` of a `forEach`/,
    ],
    [tasks(`a: { forEach: [1], as: file, do: { ${reads('fille')} } }`), /did you mean "file"/],
    [tasks('a: { forEach: [1], if: index > 0, do: { run: x } }'), /Unknown variable: index/],
    [
      tasks('a: { forEach: "1 + 1", do: { run: x } }', 'b: { forEach: "${{ [1] }}", do: { run: x } }'),
      /must give a list/,
      /bare, without/,
    ],
    [
      tasks('a: { loop: { fix: { run: x } }, until: tasks.fix.output == previous.fx.output + self.id }'),
      /the loop has no task "fx"; did you mean "fix"/,
    ],
    [tasks('a: { tournament: { b: { run: x }, c: { if: size(entries) > 0, run: x } } }'), /only in the `judge`/],
    [
      tasks(`a: { ${reads('self.output + run.name')}, result: self.outptu }`),
      /did you mean "output"/,
      /`self` has no value yet/,
      /`run` has no "name"/,
    ],
    [tasks('g: { tasks: { a: { run: x } }, gate: tasks.a.output == tasks.g.output }'), /its own outcome; read `self`/],
    [
      `output: \${{ tasks.a.output + tasks.zz.output }}\n${tasks('a: { run: x }')}`,
      /^1: in `output`, unknown task "zz"/,
    ],
    [
      tasks(
        'a: { run: x }',
        'b: { run: x }',
        'c: { run: x, needs: [b, { task: a, if: tasks.a.output == tasks.b.output }] }',
      ),
      /"b".*evaluated when "a" is done/,
    ],
    [
      tasks('a: { loop: { b: { run: x }, c: { needs: b, run: x, paths: "${{ round }}/${{ tasks.b.output }}" } } }'),
      /only variables and the tasks outside/,
    ],
    [`moreInputs: true\n${tasks(`a: { ${reads('inputs.anything')} }`)}`],
  ]));

describe('takes', () =>
  each([
    [tasks('a: { run: x }', 'b: { run: x, needs: a, takes: a }'), /"a" leaves no products/],
    [tasks('a: { run: x, produces: true }', 'b: { run: x, takes: a }'), /in `takes`, .*may not have run yet/],
    [tasks('a: { run: x, produces: true, takes: { from: a, previous: true } }'), /only in a `loop`/],
    [
      tasks(
        'a: { run: x, produces: true }',
        'b: { needs: a, loop: { a: { run: x, produces: f, takes: [{ from: a, outer: true }, { from: a, previous: true }] } } }',
      ),
    ],
    [
      tasks(
        'a: { run: x, produces: true }',
        'b: { run: x, needs: a, takes: { from: a, name: n, path: p, outer: true } }',
      ),
      /only one of `name` and `path`/,
      /`outer` goes with/,
    ],
  ]));

describe('with', () => {
  const plan = 'plan: { inputs: { size: { type: integer } }, tasks: { b: { run: x } } }';
  each([
    [tasks(`a: { ${plan}, with: { size: "\${{ 1 + 1 }}" } }`)],
    [tasks(`a: { ${plan}, with: { size: many } }`), /input "size" must be a whole number/],
    [
      tasks(`a: { ${plan}, with: { szie: "\${{ 1 }}" } }`),
      /"size" is required; give it under `with`/,
      /did you mean "size"/,
    ],
  ]);
});
