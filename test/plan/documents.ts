import fc from 'fast-check';
import { literal } from '../../src/plan/expressions/template.ts';

// Valid native plans of every kind, with text that is awkward to print.

const some = (model, requiredKeys = []) => fc.record(model, { requiredKeys, noNullPrototype: true });
const pick = fc.constantFrom;

const piece = fc.oneof(
  pick(' ', '  ', '\n', '\n\n', '\r\n', '\t', '#', ' #x', ': ', '- ', '- [ ] box', '```', '---', '"', "'", '\\', '|'),
  pick(
    'true',
    'null',
    '1.10',
    '007',
    '~',
    '*a',
    '&a',
    '!a',
    '<<',
    '\x1b[2J',
    '\x85',
    '\u00a0',
    '\u2028',
    '\ufeff',
    '\0',
  ),
  pick('tasks:', '${{', '}}', 'é', '😀', 'a long run of plain words '.repeat(6)),
  fc.string({ maxLength: 4 }),
);
const anyText = fc.array(piece, { maxLength: 6 }).map((pieces) => pieces.join(''));
const text = anyText.filter((value) => /\S/.test(value));
const plainText = text.filter((value) => !value.includes('${{'));
const template = fc.tuple(text.map(literal), pick('', ' ${{ run.id }}')).map((parts) => parts.join(''));
const condition = pick('true', true, '1 < 2', 'run.id != ""', '!(run.cwd == "a: b")');
const duration = pick('1h30m', '500ms', 90, 1.5, '61m1s');
const count = fc.integer({ min: 1, max: 9 });
const json = fc.jsonValue({ maxDepth: 2 }).map((value) => JSON.parse(JSON.stringify(value)));
const id = pick('a', 'b', '10', '2', '1.10', 'true', 'null', '__proto__', '<<', '-x', 'é', 'a:b', '#', '[');
const schema = pick({ type: 'object', required: ['1.10'] }, { enum: [null, '1', 1] });

const test = fc.oneof(condition, some({ pass: condition, reason: template }, ['pass']));
const scorer = fc
  .tuple(
    fc.oneof(
      ...Object.entries({
        equals: anyText,
        contains: anyText,
        matches: pick('^a+\\s$'),
        fits: schema,
        length: pick({ min: 1 }, { min: 0, max: 5 }),
        pass: condition,
      }).map(([name, value]) => some({ [name]: value }, [name])),
    ),
    some({ not: fc.boolean(), weight: pick(0.5, 2) }),
  )
  .map(([one, options]) => ({ ...one, ...options }));
const scorers = fc.array(scorer, { minLength: 1, maxLength: 2 });
const gate = fc.oneof(test, some({ scorers, of: template, threshold: pick(0.5) }, ['scorers']));
const conclusion = { expect: test, output: fc.oneof(template, pick('')), result: pick('self.output', '[1, 2]'), gate };

const question = { ask: template, options: pick(['yes', 'true', '1']), approvers: pick('ann', ['ann', 'bo']) };
const common = {
  title: plainText,
  if: condition,
  optional: fc.boolean(),
  join: pick('all', 'any', 'settled'),
  cancelUnneeded: fc.boolean(),
  sendBacks: count,
  approval: fc.oneof(template, some(question, ['ask']), pick({ ask: 'Go?', options: ['a', 'b'], approving: 'b' })),
};
const limits = {
  retries: count,
  backoff: fc.oneof(duration, pick(0)),
  backoffFactor: pick(1, 1.5),
  timeout: duration,
  idleTimeout: duration,
  repairs: count,
  cache: fc.oneof(fc.boolean(), some({ ttl: duration, fingerprint: pick('git:HEAD', ['env:A', 'glob:*.ts']) })),
};
const agentChoice = {
  agent: pick('claude', 'critic'),
  model: plainText,
  effort: pick('low'),
  permissions: pick('edit', 'full'),
  allow: fc.oneof(plainText, fc.array(plainText, { maxLength: 2 })),
  verbatim: fc.boolean(),
  tools: pick(true, false, 'ask', ['notes', 'spawn']),
};
const work = {
  ...common,
  ...conclusion,
  ...limits,
  paths: pick('*.ts', ['a b', 'src/**'], []),
  workspace: pick('worktree'),
  folder: template,
  readonly: fc.boolean(),
  scratch: fc.boolean(),
  red: fc.boolean(),
  returns: schema,
  env: some({ A: template, B: pick('', 1, true) }),
  uses: pick('database'),
  produces: pick(true, false, 'true', ['a', 'b']),
  retryIf: pick('self.attempt < 2'),
};
const container = { ...common, ...conclusion, jobs: count };
const items = fc.oneof(pick('lines("a")'), fc.array(json, { maxLength: 3 }));
const nesting = {
  ...container,
  with: some({ a: template, b: fc.array(json, { maxLength: 2 }) }),
  listAs: pick('', 'x.'),
};

const kind = (required, optional) => some({ ...optional, ...required }, Object.keys(required));
const prompt = kind(
  { prompt: template },
  {
    ...work,
    ...agentChoice,
    gate: fc.oneof(gate, pick('agent')),
    instructions: text,
    afterSpawn: pick('finish'),
    protocol: pick('botmux'),
  },
);
const run = kind(
  { run: fc.oneof(plainText, fc.array(template, { minLength: 1, maxLength: 3 })) },
  { ...work, stdin: template },
);
const value = kind({ value: fc.oneof(template, pick('')) }, { ...common, ...conclusion });

/** Each task after the first needs the one before it, in one of several ways. */
function chained(entries) {
  return entries.map(([name, task, link], index) => {
    const [before, source] = entries[index - 1] ?? [];
    const takes = 'run' in task && source?.produces && [before, { from: before, name: 'a' }];
    const links = [
      {},
      { needs: before, sendBack: before, ...(takes && { takes }) },
      {
        needs: [{ task: before, if: `tasks["${before}"].output != ""` }],
        join: { quorum: 1 },
        cancelUnneeded: [before],
      },
    ];
    return [name, { ...task, ...(source && links[link]) }];
  });
}

function tasksOf(task, { least = 1, areApart = false } = {}) {
  const entry = fc.tuple(id, task, fc.nat(areApart ? 0 : 2));
  return fc
    .uniqueArray(entry, { minLength: least, maxLength: 3, selector: ([name]) => name })
    .map((entries) => new Map(chained(entries)));
}

function taskAt(depth) {
  const ask = kind({ ask: template }, { ...common, ...question, onReject: pick('continue') });
  const leaves = [prompt, run, value, ask, kind({ gate }, common), kind({ checkpoint: pick(true) }, common)];
  if (depth === 0) return fc.oneof(...leaves);
  const task = taskAt(depth - 1);
  const competitors = tasksOf(task, { least: 2, areApart: true });
  return fc.oneof(
    fc.oneof(...leaves),
    kind({ tasks: tasksOf(task).map(renamed) }, { ...container, atomic: fc.boolean() }),
    kind({ forEach: items, do: task }, { ...container, as: pick('file', 'agent') }),
    kind({ reduce: items, do: task }, { ...container, batch: pick(2, 5) }),
    kind({ parallel: tasksOf(task) }, container),
    kind(
      { loop: tasksOf(task) },
      { ...container, until: pick('round > 1'), rounds: count, converge: fc.boolean(), atLimit: pick('done') },
    ),
    kind({ race: competitors }, { ...container, cancelLosers: fc.boolean() }),
    kind({ tournament: competitors }, { ...container, judge: task, combine: fc.boolean() }),
    kind({ plan: kind({ tasks: tasksOf(task), moreInputs: pick(true) }, { ...limits, ...conclusion }) }, nesting),
    kind({ planner: fc.oneof(prompt, run, value) }, { ...nesting, maxTasks: count, formatOptions: some({ a: json }) }),
  );
}

let groups = 0;

/** A group's ids are those of the body around it, so they have to be new. */
function renamed(tasks) {
  const apart = ({ needs, sendBack, takes, join, cancelUnneeded, ...task }) => task;
  return new Map(Array.from(tasks.values(), (task, index) => [`g${groups++}.${index}`, apart(task)]));
}

const inputs = some({
  a: kind({ type: pick('string') }, { default: anyText, description: text, pattern: pick('', '[^]*') }),
  'b-c': kind(
    { type: pick('integer', 'number') },
    { default: pick(2), enum: pick([1, 2]), minimum: pick(0), maximum: pick(9) },
  ),
  d: kind({ type: pick('any') }, { default: json, required: fc.boolean() }),
});

export const documents = kind(
  { tasks: tasksOf(taskAt(2)) },
  {
    ...agentChoice,
    ...limits,
    ...conclusion,
    inputs,
    name: text,
    agents: some({ critic: some({ instructions: text, jobs: count }), 2: some({ command: plainText }, ['command']) }),
    jobs: count,
    pools: some({ database: count }),
    priority: pick('written'),
    failFast: fc.boolean(),
    budget: pick({ usd: 1.5 }, { calls: 2, sendBacks: 0 }),
    setup: fc.oneof(plainText, pick(false, 'false')),
    check: fc.oneof(plainText, pick(false, true)),
    copy: pick('.env'),
    checkTimeout: duration,
  },
);
