import { describe, expect, test } from 'vitest';
import { handoffIn, howToHandOff } from '../../src/agents/handoff.ts';
import { audit } from '../../src/engine/attempt/audit.ts';
import { byTask } from '../support/world.ts';
import { classified, fenced, packet, started } from './lists.ts';

const PAIR = [classified('1.1'), classified('1.2', { dependsOn: ['1.1'] })];
const overlong = (id, more = {}) => fenced(packet(id, { summary: 'x'.repeat(2001), ...more }));

describe('a packet', () => {
  const read = (answer) => handoffIn(answer, { ids: ['a'] });

  test.each([
    ['in a block', `Done.\n${fenced(packet('a'))}`],
    ['on a line', `Done.\n${JSON.stringify(packet('a'))}`],
    ['bare', `Done.\n${JSON.stringify(packet('a', { evidence: ['a.ts'] }), null, 2)}`],
    ['in a result', `Done.\n${fenced({ id: 'a', ok: true, handoff: packet('a') })}`],
    ['with CRLF', `Done.\n${fenced(packet('a'))}`.replaceAll('\n', '\r\n')],
  ])('is found %s, and leaves the answer', (_, answer) => {
    expect(read(answer)).toMatchObject({ packet: { summary: 'Summary of a' }, rest: 'Done.' });
  });

  test('is not seen in other JSON, or in an echo of the prompt', () => {
    expect(read(fenced({ name: 'x', status: 'ok' }))).toBeUndefined();
    expect(read(`${howToHandOff('a')}\n> ${JSON.stringify(packet('a'))}`)).toBeUndefined();
  });

  test('may have 2000 characters, and loses unknown keys', () => {
    const full = { summary: 's'.repeat(1000), next: 'n'.repeat(993), evidence: ['a:1', 'b:2'] };
    expect(read(fenced(packet('a', { ...full, mood: 'good' }))).packet).toEqual({ status: 'ok', ...full });
    expect(read(fenced(packet('a', { ...full, evidence: ['a:1', 'b:22'] }))).refused).toContain('2001 characters');
  });

  test.each([
    [{ taskId: 'b' }, '"taskId" must be "a"'],
    [{ schema: 'other/2' }, '"schema"'],
    [{ status: 'fine' }, '"status"'],
    [{ next: ' ' }, '"next"'],
    [{ blocker: 'none' }, '"blocker" must be absent'],
    [{ status: 'partial' }, '"blocker" must say'],
    [{ evidence: ['a b.ts'] }, '"evidence" must be'],
    [{ evidence: 'a.ts' }, '"evidence" must be'],
    [{ evidence: Array(9).fill('a.ts') }, '9 entries'],
  ])('with %j is refused', (more, fault) => {
    const word = read(fenced(packet('a', more)));
    expect(word.refused).toContain(fault);
    expect(word.packet).toBeUndefined();
  });

  test('that is broken JSON is refused', () => {
    expect(read('```json\n{"taskId": "a", "summary": "cut\n```').refused).toBe('it is not valid JSON');
    expect(read('{"taskId": "a", "status": "blocked", "summary": "cut').blocker).toContain('unreadable');
  });
});

test('the audit falls back on reported files only where there is no diff', () => {
  const evidence = ['./src//a.ts:3-9'];
  expect(audit(evidence, undefined, ['src\\a.ts'])).toMatchObject({ verdict: 'confirmed', source: 'reported' });
  expect(audit(evidence, [], ['src/a.ts'])).toMatchObject({ verdict: 'unconfirmed', reportedMatch: true });
  expect(audit(evidence, undefined)).toMatchObject({ verdict: 'not-audited', source: null });
  expect(audit([], ['src/a.ts'])).toMatchObject({ verdict: 'not-audited', reportedMatch: null });
});

test("a packet reaches the tasks that need it, audited against its own task's diff, which decides nothing", async () => {
  const { world, run, does } = await started([
    ...PAIR,
    classified('1.3', { dependsOn: ['1.2'] }),
    classified('2.1', { dependsOn: ['1.1'] }),
  ]);
  await does('1.1', fenced(packet('1.1', { evidence: ['1.1.txt:1'], next: 'One\n## Two' })));
  const second = await does('1.2', fenced(packet('1.2', { evidence: ['1.2.txt', '1.1.txt:1'] })));
  expect(second.prompt).toContain('1.1:\n> Status: ok\n> Summary: Summary of 1.1\n> Next: One\n> ## Two\n');
  const third = await does('1.3');
  expect(third.prompt).toContain("> Audit: unconfirmed (not in the task's diff: 1.1.txt:1)");
  expect(third.prompt).not.toContain('Summary of 1.1');
  expect((await does('2.1')).prompt).toContain('Summary of 1.1');

  const { code, json } = await run.ended;
  expect(code).toBe(0);
  expect(byTask(json, 'handoff')).toMatchObject({
    1.1: { audit: { verdict: 'confirmed', source: 'observed' } },
    1.2: { audit: { verdict: 'unconfirmed', unmatched: ['1.1.txt:1'] } },
  });
  expect((await world.slipway('status')).stdout).toContain(
    "Handoffs\n  1.2: evidence unconfirmed, not in the task's diff: 1.1.txt:1\n  Evidence confirmed for 1 task.",
  );
});

test('an answer with no packet is not asked for again, and its end is handed on', async () => {
  const { puppets, run, does } = await started(PAIR);
  await does('1.1', 'Plain words.');
  expect((await does('1.2')).prompt).toContain('1.1:\n> Plain words.');
  expect((await run.ended).code).toBe(0);
  expect(puppets.names()).toEqual(['1.1', '1.2']);
});

test.each([
  ['an overlong packet', overlong('1.1'), 'may have 2000'],
  ['the result of another task', fenced({ id: '9.9', ok: true, handoff: packet('9.9') }), '"id" must be "1.1"'],
])('%s is asked for again, within the attempt', async (_, answer, fault) => {
  const { puppets, run, does } = await started(PAIR);
  await does('1.1', answer);
  const again = await puppets.next('1.1');
  expect(again.prompt).toContain(fault);
  expect(again.read('1.1.txt')).toBe('1.1\n');
  await again.finish({}, fenced(packet('1.1', { summary: 'In brief' })));
  expect((await does('1.2')).prompt).toContain('Summary: In brief');
  const { code, json } = await run.ended;
  expect(code).toBe(0);
  expect(json.tasks[0]).toMatchObject({ status: 'done', attempts: 1 });
});

test.each([
  ['is overlong again', (again) => again.finish({}, overlong('1.1'))],
  ['fails', (again) => again.finish({}, '', 1)],
  ['loses its supervisor', (again, world) => process.kill(Number(world.sh(`ps -o ppid= -p ${again.pid}`)), 'SIGKILL')],
])('good work lands though the second turn %s', async (_, ends) => {
  const { world, puppets, run, does } = await started(PAIR);
  await does('1.1', `Words.\n${overlong('1.1')}`);
  await ends(await puppets.next('1.1'), world);
  const { prompt } = await does('1.2');
  expect(prompt).toContain('> Words.');
  expect(prompt).not.toContain('xxx');
  const { code, json } = await run.ended;
  expect(code).toBe(0);
  expect(json.tasks[0]).toMatchObject({ attempts: 1, handoff: { refused: expect.stringContaining('may have 2000') } });
  expect(world.files(json.branch)).toContain('1.1.txt');
  expect((await world.slipway('status')).stdout).toContain('1.1: its packet was refused');
});

test('a task that its agent calls blocked, partial or failed is not done, and holds what needs it', async () => {
  const { world, puppets, run, does } = await started([...PAIR, classified('1.3'), classified('1.4')]);
  const agents = await Promise.all(['1.1', '1.3', '1.4'].map(puppets.next));
  const partial = overlong('1.3', { status: 'partial', blocker: 'No time' });
  const blocked = packet('1.1', { status: 'blocked', blocker: 'No key' });
  await agents[0].finish({ half: 'half' }, fenced({ id: '1.1', ok: true, handoff: blocked }));
  await agents[1].finish({}, partial);
  await does('1.3', partial);
  await agents[2].finish({ bad: 'bad' }, JSON.stringify({ id: '1.4', ok: false, error: 'No luck' }));

  const { code, json } = await run.ended;
  expect(code).toBe(1);
  expect(json.tasks).toMatchObject([
    { status: 'blocked', reason: 'the agent did not finish: No key', handoff: { packet: { status: 'blocked' } } },
    { status: 'pending', attempts: 0 },
    { status: 'blocked', reason: 'the agent did not finish: No time' },
    { status: 'failed', reason: 'the agent says that it failed: No luck' },
  ]);
  expect(world.show(json.tasks[0].ref, 'half')).toBe('half');
  expect(world.files(json.branch)).toEqual(['plan']);
});

test('a packet survives a repair that gives none, and is audited against the repaired work', async () => {
  const { puppets, run, does } = await started(PAIR, '--check', 'test ! -e 1.1.txt -o -e mend');
  await does('1.1', fenced(packet('1.1', { evidence: ['mend'] })));
  await (await puppets.next('1.1')).finish({ mend: '' }, 'Mended.');
  expect((await does('1.2')).prompt).toMatch(/Summary of 1\.1[\s\S]*Audit: confirmed/);
  expect((await run.ended).code).toBe(0);
});

test("in a native plan, a packet passes between groups and leaves its task's result alone", async () => {
  const { run, does } = await started(`
tasks:
  first:
    tasks:
      a: { prompt: A, handoff: true, returns: { type: object, required: [ok] } }
  second:
    needs: [first]
    tasks:
      b: { prompt: "Port \${{ tasks.a.result.id }}" }
`);
  await does('a', fenced({ id: 'p81', ok: false }) + fenced(packet('a')));
  const { prompt } = await does('b');
  expect(prompt).toMatch(/^Port p81[\s\S]*Summary of a/);
  expect(prompt).not.toContain('## Handoff');
  expect((await run.ended).code).toBe(0);
});
