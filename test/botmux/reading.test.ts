import { describe, expect, test } from 'vitest';
import { evaluate } from '../../src/plan/expressions/expression.ts';
import { render } from '../../src/plan/expressions/template.ts';
import { faultsOf, matching, read } from '../plan/helpers.ts';
import { after, dagOf, GREEN, goal, loop, returning, when } from './dag.ts';

const planOf = (...nodes) => read(dagOf(nodes));
const ids = (tasks) => tasks.map(({ id }) => id);
const schema = (properties, more) => ({ resultSchema: { type: 'object', properties, ...more } });
const body = (...nodes) => ({ body: { nodes: [goal('check', GREEN), ...nodes] } });
const SOURCE = goal('a', {
  resultSchema: {
    type: 'object',
    properties: { s: { type: 'string' }, n: { type: 'number' }, list: { type: 'array' }, loose: { type: 'number' } },
    required: ['s', 'n', 'list'],
  },
});

describe('faults', () => {
  test('are reported together, each at its line', async () => {
    const text = `{
      "runId": "a/b",
      "nodes": [
        { "id": "build", "type": "goal", "goal": " ",
          "timeoutSec": 0 },
        { "id": "ship", "type": "goal", "goal": "Ship.",
          "humanGate": { "prompt": "Go?", "approveOptions": ["yes"] },
          "depends": [
            "biuld"
          ] },
        { "id": "ship" },
        7
      ]
    }`;
    expect(await faultsOf(text)).toEqual(
      matching(
        /^2: `runId` must be made of letters.*but it is "a\/b"/,
        /^4: node "build": `goal` must be text that is not blank/,
        /^5: node "build": `timeoutSec` must be a number of seconds above 0/,
        /^7: node "ship": "yes" approves, so add it/,
        /^9: node "ship": there is no node "biuld"; did you mean "build"\?/,
        /^11: node "ship": `type` must be "goal" or "loop", but it is missing/,
        /^11: node "ship": the node at line 6 has this id too/,
        /^12: node 4: it must be an object/,
      ),
    );
  });

  test.each([
    [{ depends: ['b'] }, /depends on itself/],
    [{ depends: ['a', { from: 'a' }] }, /depends on "a" twice/],
    [{ depends: null }, /`depends` must be a list/],
    [{ depends: [{ from: 'a', if: 1 }] }, /"if" in `depends\[0\]`; did you mean "when"/],
    [{ depends: [when('a', 'loose', { gt: 1 })] }, /must declare and require it/],
    [{ depends: [when('a', 'constructor', { gt: 1 })] }, /must declare and require it/],
    [{ depends: [when('a', 's', { gt: 1 })] }, /of type string, which `gt` cannot compare/],
    [{ depends: [when('a', 'n', { equals: '1' })] }, /of type number/],
    [{ depends: [when('a', 'list', { equals: true })] }, /of type array/],
    [{ depends: [when('a', 'n', {})] }, /exactly one of equals/],
    [{ depends: [when('a', 'n.deep', { gt: 1 })] }, /must be "result.KEY"/],
    [{ depends: ['a'], inputs: [{ from: 'a', select: {} }] }, /exactly one of `name` and `path`/],
    [{ depends: ['a'], inputs: [{ from: 'a', select: { name: ' ' } }] }, /not blank/],
    [{ depends: ['a'], inputs: ['a'] }, /`inputs\[0\]` must be/],
    [{ depends: ['a'], triggerRule: { quorum: 2 } }, /quorum must be from 1 to 1/],
    [{ depends: ['a'], triggerRule: { quorum: 0 } }, /quorum must be from 1 to 1/],
    [{ depends: ['a'], triggerRule: 'any' }, /"all_success", "one_success" or/],
    [{ humanGate: { prompt: 'Go?', options: ['x', 'x'] } }, /1 to 8 different/],
    [{ humanGate: { prompt: 'Go?', options: [...'123456789'] } }, /1 to 8 different/],
    [{ humanGate: { prompt: 'Go?', options: ['x'.repeat(33)] } }, /up to 32 characters/],
    [{ humanGate: { prompt: 'Go?', approveOptions: [] } }, /one or more different options/],
    [{ humanGate: { prompt: 'Go?', approvers: ['ann', 'ann'] } }, /different names/],
    [schema({}), /1 to 32 properties/],
    [schema({ n: { type: 'integer' } }), /one of string, number/],
    [schema({ n: { type: 'number', enum: ['1'] } }), /"string" to have an `enum`/],
    [schema({ s: { type: 'string', enum: [''] } }), /1 to 64 characters/],
    [schema({ s: { type: 'string' } }, { required: ['t'] }), /"t" is required, so declare it/],
    [schema({ s: { type: 'string' } }, { title: 'S' }), /unknown field "title"/],
    [schema({ ['é'.repeat(2048)]: { type: 'string' } }), /at most 4096 bytes/],
    [{ override: {} }, /one or more of model/],
    [{ override: { model: 'm'.repeat(65) } }, /up to 64 characters/],
    [{ override: { permissionMode: 'full' } }, /"inherit" or "restricted"/],
    [{ override: { systemPromptAppend: 'é'.repeat(4001) } }, /at most 8000 bytes/],
    [{ depends: ['a'], revisitTo: ['a', 'a'] }, /different ids/],
    [{ revisitTo: ['b'] }, /can revisit only a node that it depends on/],
    [{ revisitTo: ['ghost'] }, /no node "ghost"/],
  ])('of a goal node: %j', async (fields, message) => {
    expect(await faultsOf(dagOf([SOURCE, goal('b', fields)]))).toEqual(matching(message));
  });

  test.each([
    [{ maxIterations: 1.5 }, /whole number from 1 to 20/],
    [{ body: { nodes: [] } }, /one or more nodes/],
    [body(goal('x', { depends: ['a'] })), /no node "a" in the loop's body/],
    [body(goal('x', { depends: ['y'] }), goal('y', { depends: ['x'] })), /dependency cycle: x -> y -> x/],
    [body(goal('x', { depends: [when('check', 'green', { equals: true })] })), /takes no `when`/],
    [body(goal('x', { depends: ['check'], triggerRule: 'all_success' })), /left out in a loop's body/],
    [body({ ...goal('x'), type: 'loop' }), /"goal" in a loop's body/],
    [{ exit: { node: 'edit', when: { path: 'result.green', equals: true } } }, /give that node a `resultSchema`/],
    [{ exit: undefined }, /`exit` must be .* but it is missing/],
    [{ feedback: ['edit.result'] }, /fed back, so give that node/],
    [{ feedback: ['edit.log'] }, /"ID.result", "ID.files" or "ID.manifest"/],
    [{ feedback: ['a.files'] }, /no node "a" in the loop's body/],
    [{ output: { from: 'a' } }, /no node "a" in the loop's body/],
    [{ onExhausted: 'fail' }, /must be "blocked"/],
    [{ sessionPolicy: 'keep' }, /must be "fresh"/],
    [{ resultSchema: null }, /left out on a loop/],
    [{ humanGate: { prompt: 'Go?' } }, /left out on a loop/],
  ])('of a loop: %j', async (fields, message) => {
    expect(await faultsOf(dagOf([SOURCE, loop('fix', fields)]))).toEqual(matching(message));
  });

  test("a file with either of the two root fields gets botmux's errors", async () => {
    expect(await faultsOf('{"runId": "r"}')).toEqual(matching(/`nodes` must be a list/));
    expect(await faultsOf(JSON.stringify({ nodes: [goal('a')] }))).toEqual(matching(/`runId` must be .* missing/));
  });
});

describe('the plan', () => {
  test('has the tasks in topological order, ties going to the smaller id, at their lines', async () => {
    const { format, tasks } = await planOf(goal('z'), goal('a', after('m')), goal('m'), goal('10'), goal('9'));
    expect([format, ids(tasks)]).toEqual(['botmux', ['10', '9', 'm', 'a', 'z']]);
    expect(tasks.at(-1).line).toBe(4);
  });

  test("has a role for each bot, and one for the nodes with none; a loop's is its body's default", async () => {
    const fix = loop('fix', { bot: 'Code Bot', ...body(goal('x', { bot: 'default' })) });
    const { settings, tasks } = await planOf(goal('a', { bot: 7 }), fix);
    expect([tasks[0], ...tasks[1].body].map(({ agent }) => agent)).toEqual(['default_', 'default', 'Code Bot']);
    expect(settings.agents).toEqual({
      claude: { jobs: 2 },
      codex: { jobs: 2 },
      default: { jobs: 1 },
      default_: { jobs: 1 },
      'Code Bot': { jobs: 1 },
    });
  });

  test('takes overrides, and never reads text as a template', async () => {
    const text = 'Keep ${{ secrets.KEY }} and "${{" as they are.';
    const override = { model: ' opus ', permissionMode: 'restricted', systemPromptAppend: text };
    const [task] = (
      await planOf(goal('a', { goal: text, override, timeoutSec: 0.5, humanGate: { prompt: text, options: ['go'] } }))
    ).tasks;
    expect(task).toMatchObject({ model: 'opus', permissions: 'edit', instructions: text, timeout: 500 });
    expect([task.prompt, task.approval.ask].map((template) => render(template, { inputs: {} }))).toEqual([text, text]);
  });

  test.each([
    ['in', 'null', { equals: 'a"\\\n\u0001😀${{ }}' }, 'a"\\\n\u0001😀${{ }}', 'a'],
    ['-x', 'a-b', { notEquals: '' }, 'a', ''],
    ['..', '0', { equals: false }, false, true],
    ['if', 'constructor', { equals: 2 }, 2, 2.5],
    ['__proto__', 'size', { gt: 1e20 }, 2e20, 1e20],
    ['a', 'n', { gte: -1e-7 }, -1e-7, -1],
    ['a', 'n', { lt: 0.5 }, 0, 0.5],
    ['a', 'n', { lte: -3 }, -3, 0],
  ])('tests result of %s at %s with %j', async (id, key, predicate, yes, no) => {
    const source = goal(id, returning({ [key]: { type: typeof yes } }));
    const [, { needs }] = (await planOf(source, goal('z', { depends: [when(id, key, predicate)] }))).tasks;
    const holds = (value) => evaluate(needs[0].if, { inputs: {}, task: () => ({ result: { [key]: value } }) });
    expect([holds(yes), holds(no)]).toEqual([true, false]);
  });

  test('drops what botmux drops', async () => {
    const fix = loop('fix', {
      ...body(goal('a.b', { revisitTo: 7, humanGate: null })),
      revisitTo: ['ghost'],
      humanGate: null,
      feedback: ['a.b.files'],
    });
    expect((await planOf(fix)).tasks[0].body[0]).toMatchObject({ id: 'a.b', takes: [{ from: 'a.b', previous: true }] });
  });

  test('is the same for a file with a byte order mark, CRLF and tabs, or on one line', async () => {
    const nodes = [goal('a'), loop('fix', after('a'))];
    const withoutLines = async (text) =>
      JSON.stringify((await read(text)).tasks, (key, value) => (key === 'line' ? 0 : value));
    const saved = `\ufeff${JSON.stringify({ runId: 'flow', nodes }, null, '\t').replaceAll('\n', '\r\n')}\r\n\r\n`;
    expect(await withoutLines(saved)).toBe(await withoutLines(JSON.stringify({ runId: 'flow', nodes })));
  });

  test('can have thousands of branches', async () => {
    const branches = Array.from({ length: 2000 }, (_, n) =>
      goal(`b${n}`, { depends: [when('a', 'n', { equals: n })] }),
    );
    const { expect: test } = await planOf(SOURCE, ...branches);
    const passes = (done) =>
      evaluate(test.pass, { inputs: {}, task: (id) => ({ status: id === done ? 'done' : 'skipped' }) });
    expect([passes('b999'), passes('none')]).toEqual([true, false]);
  });
});
