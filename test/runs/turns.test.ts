import { describe, expect, test } from 'vitest';
import { startPuppets } from '../support/puppets.ts';
import { byTask, makeWorld } from '../support/world.ts';

const boxes = (section, length, more = '') =>
  Array.from({ length }, (_, at) => `- [ ] ${section}.${at + 1} Box ${section}.${at + 1}${more}\n`).join('');
const LIST = `## 1. One\n${boxes(1, 4)}## 2. Two\n${boxes(2, 2)}`;
const ridersIn = (prompt) => Array.from(prompt.matchAll(/^- Task (\S+):/gm), ([, id]) => id);
const changed = (...ids) => ids.map((id) => `OUTCOME ${id}: changed - did ${id}`).join('\n');
const tickedIn = (text) => Array.from(text.matchAll(/\[x\]\*? (\S+)/g), ([, id]) => id);

async function started(list, ...flags) {
  const puppets = await startPuppets();
  const world = makeWorld({ 'tasks.md': list });
  const agent = ['--agent-command', puppets.agent, '--check', 'echo >> "$HOME/checks"; test ! -e bug'];
  const run = world.start('run', 'tasks.md', '--json', ...agent, ...flags);
  const does = async (id, answer = '', files = { [`${id}.txt`]: '' }) => {
    const turn = await puppets.next(id);
    await turn.finish(files, answer);
    return turn;
  };
  return { world, puppets, run, does, ticked: () => tickedIn(world.show('slipway/tasks', 'tasks.md')) };
}
const sharing = (list, ...flags) => started(list, '--boxes-per-turn', '3', ...flags);

describe('tiny boxes', () => {
  test('of one section share a turn, a check and a commit, and each has its own outcome and tick', async () => {
    const { world, puppets, run, does, ticked } = await sharing(LIST);
    const first = await does('1.1', `${changed('1.1', '1.2')}\n**OUTCOME 1.3:** already done - in old.ts`);
    expect(ridersIn(first.prompt)).toEqual(['1.2', '1.3']);
    const fourth = await does('1.4');
    expect([ridersIn(fourth.prompt), fourth.prompt]).toEqual([[], expect.stringContaining('in old.ts')]);
    await does('2.1', changed('2.2'));
    const { code, json } = await run.ended;
    expect([code, puppets.names(), ticked().length]).toEqual([0, ['1.1', '1.4', '2.1'], 6]);
    expect(json.tasks.slice(0, 3)).toMatchObject([
      { outcome: 'changed', onBranch: true },
      { outcome: 'changed', doneWith: '1.1', commit: json.tasks[0].commit, onBranch: true },
      { outcome: 'already done', doneWith: '1.1' },
    ]);
    expect(world.sh('wc -l < "$HOME/checks"').trim()).toBe('4');
    expect(world.git('log', '-1', '--format=%B', json.tasks[0].commit)).toMatch(
      /^1\.1 to 1\.3: .*1\.2: Box 1\.2\nOutcome: changed/s,
    );
  });

  test.for([
    ['reports none', ''],
    ['skips one', changed('1.3')],
    ['cannot do one', `OUTCOME 1.2: cannot do - no key\n${changed('1.3')}`],
    ['gives no evidence', 'OUTCOME 1.2: verified'],
    ['only echoes the prompt', '- OUTCOME 1.2: changed - what you changed'],
  ])('are not ticked when the agent %s, and get their own turn', async ([, answer]) => {
    const { puppets, run, does, ticked } = await sharing(LIST);
    await does('1.1', answer);
    expect(ridersIn((await puppets.next('1.2')).prompt)).toEqual(['1.3', '1.4']);
    await run.signal('SIGTERM');
    expect(ticked()).toEqual(['1.1']);
  });

  test('cannot be "changed" by a turn that changed nothing', async () => {
    const { puppets, run, does, ticked } = await sharing(LIST);
    await does('1.1', `OUTCOME: verified - looked\n${changed('1.2')}`, {});
    await puppets.next('1.2');
    await run.signal('SIGTERM');
    expect(ticked()).toEqual(['1.1']);
  });

  test('land after a repair and a kill, and tick their container', async () => {
    const list = `- [ ] 1. Parent\n${boxes(1, 3).replace(/^-/gm, '  -')}`;
    const { world, puppets, run, does, ticked } = await sharing(list);
    await does('1.1', changed('1.2', '1.3'), { bug: '', kept: '' });
    const repair = await puppets.next('1.1');
    await run.signal('SIGKILL');
    await repair.finish({ bug: null }, changed('1.2', '1.3'));
    expect([(await world.slipway('resume')).code, ticked()]).toEqual([0, ['1.', '1.1', '1.2', '1.3']]);
    expect(puppets.names()).toEqual(['1.1', '1.1']);
  });

  test('are not ticked on the word of an attempt before the repair', async () => {
    const { puppets, run, does, ticked } = await sharing(LIST);
    await does('1.1', changed('1.2', '1.3'), { bug: '', kept: '' });
    await does('1.1', 'OUTCOME: changed - took the others back out', { bug: null });
    await puppets.next('1.2');
    await run.signal('SIGTERM');
    expect(ticked()).toEqual(['1.1']);
  });

  test('are not ticked for words that their agent never saw', async () => {
    const { world, puppets, run, ticked } = await sharing(LIST);
    const turn = await puppets.next('1.1');
    world.write({ 'tasks.md': LIST.replace('Box 1.3', 'Something else') });
    await world.slipway('run', 'tasks.md', '--continue');
    await turn.finish({ work: '' }, changed('1.2', '1.3'));
    expect((await puppets.next('1.3')).prompt).toContain('Something else');
    await run.signal('SIGTERM');
    expect(ticked()).toEqual(['1.1', '1.2']);
  });

  test('are not ticked by a check that began before they were reworded', async () => {
    const puppets = await startPuppets();
    const list = boxes(1, 2);
    const world = makeWorld({ 'tasks.md': list });
    const flags = ['--boxes-per-turn', '2', '--jobs', '1', '--check', `test ! -f work || ${puppets.check}`];
    world.start('run', 'tasks.md', '--agent-command', puppets.agent, ...flags);
    await (await puppets.next('1.1')).finish({ work: '' }, changed('1.1', '1.2'));
    const check = await puppets.next('check');
    expect(tickedIn(check.read('tasks.md'))).toEqual(['1.1', '1.2']);
    world.write({ 'tasks.md': list.replace('Box 1.2', 'Something else') });
    await world.slipway('run', 'tasks.md', '--continue');
    await check.finish();
    expect(tickedIn((await puppets.next('check')).read('tasks.md'))).toEqual(['1.1']);
    expect(world.show('slipway/tasks', 'tasks.md')).toBe(list);
  });

  test('go one at a time to a command, unless it asks', async () => {
    const { puppets } = await started(LIST);
    expect(ridersIn((await puppets.next('1.1')).prompt)).toEqual([]);
  });

  test.for([
    ['details', '- [ ] 1.2 Box\n  - with more to it\n'],
    ['a long line', `- [ ] 1.2 ${'word '.repeat(30)}\n`],
    ['a high tier', '- [ ] 1.2 Box <!-- slipway: { tier: 3 } -->\n'],
    ['a wish for a new agent', '- [ ] 1.2 Box <!-- slipway: { fresh: true } -->\n'],
    ['a heading above it', '### More\n- [ ] 1.2 Box\n'],
  ])('do not include one with %s', async ([, box]) => {
    const world = makeWorld({ 'tasks.md': `## One\n- [ ] 1.1 Box\n${box}- [ ] 1.3 Box\n` });
    const { json } = await world.slipway('simulate', 'tasks.md', '--json');
    expect(json.schedule[1].with).toBeUndefined();
  });

  test('that could all start at once fill every job before they share', async () => {
    const world = makeWorld({ 'tasks.md': `## One\n${boxes(1, 6, ' <!-- slipway: { tier: 1, needs: [] } -->')}` });
    const leaders = async (jobs) =>
      (await world.slipway('simulate', 'tasks.md', '--json', '--jobs', jobs)).json.schedule.map(
        (row) => row.with ?? row.id,
      );
    expect(await leaders('2')).toEqual(['1.1', '1.1', '1.1', '1.4', '1.4', '1.4']);
    expect(new Set(await leaders('6')).size).toBe(6);
  });
});

describe('an agent that needs another task first', () => {
  test('gets it brought forward with what that needs, spends nothing, and keeps its work', async () => {
    const list = `${LIST}- [ ] 2.3 The type (depends on 2.1)\n- [ ] 2.4 Last\n`;
    const { world, puppets, run, does } = await started(list);
    await does('1.1');
    await does('1.2', 'OUTCOME: needs 2.3 - the type is missing', { half: '' });
    for (const id of ['2.1', '2.3']) await does(id);
    const again = await puppets.next('1.2');
    expect([again.read('half'), again.read('2.3.txt'), again.prompt]).toEqual([
      '',
      '',
      expect.stringContaining('needs 2.3 first'),
    ]);
    await again.finish({ rest: '' });
    for (const id of ['1.3', '1.4', '2.2', '2.4']) await does(id);
    const { code, json, stderr } = await run.ended;
    expect([code, puppets.names()]).toEqual([0, ['1.1', '1.2', '2.1', '2.3', '1.2', '1.3', '1.4', '2.2', '2.4']]);
    expect([byTask(json, 'repairs')['1.2'], stderr]).toEqual([
      undefined,
      expect.stringContaining('1.2 needs 2.3 first'),
    ]);
    expect(world.show('slipway/tasks', 'tasks.md')).toBe(list.replaceAll('[ ]', '[x]'));
    expect((await world.slipway('events')).stdout).toMatch(/"author":"agent".*"op":"wait"/);
  });

  test.for([
    ['9.9', /no task "9.9"/],
    ['1.1', /the task itself/],
    ['2.3', /"2.3" cannot be done before "1.1"/],
  ])('is told why it cannot wait for %s', async ([id, cause]) => {
    const { puppets, does } = await started(`${LIST}- [ ] 2.3 Later (depends on 1.1)\n`);
    await does('1.1', `OUTCOME: needs ${id} - so I think`);
    expect((await puppets.next('1.1')).prompt).toMatch(cause);
  });

  test('cannot ask for the same task for ever', async () => {
    const world = makeWorld({ 'tasks.md': boxes(1, 2) });
    const agent = 'touch $SLIPWAY_TASK; test $SLIPWAY_TASK = 1.2 || echo "OUTCOME: needs 1.2"';
    const { json } = await world.slipway('run', 'tasks.md', '--agent-command', agent, '--json');
    expect(byTask(json)).toEqual({ 1.1: 'blocked', 1.2: 'done' });
  });

  test('gets an optional task, but not one that was left out', async () => {
    const { puppets, run, does, ticked } = await started(`${boxes(1, 2)}- [ ]* 1.3 Extra\n`, '--skip', '1.2');
    await does('1.1', 'OUTCOME: needs 1.2');
    expect((await does('1.1', 'OUTCOME: needs 1.3')).prompt).toContain('"1.2" is left out of this run');
    for (const id of ['1.3', '1.1']) await does(id);
    expect([(await run.ended).code, ticked(), puppets.names().length]).toEqual([0, ['1.1', '1.3'], 4]);
  });

  test.for(['Needs changes before a merge', 'yours to review'])('is only prose outside a list: %s', async (words) => {
    const { run, does } = await started('tasks: { a: { prompt: A } }');
    await does('a', `OUTCOME: changed - a\n**Outcome:** ${words}`);
    expect((await run.ended).json.tasks).toMatchObject([{ status: 'done', outcome: 'changed', onBranch: true }]);
  });

  test('keeps its new place when the list is saved again', async () => {
    const { world, puppets, run, does } = await started(LIST);
    await does('1.1', 'OUTCOME: needs 2.1');
    const moved = await puppets.next('2.1');
    world.write({ 'tasks.md': `${LIST}- [ ] 2.3 New\n` });
    expect((await world.slipway('run', 'tasks.md', '--continue')).code).toBe(0);
    await moved.finish({ type: '' });
    const rest = ['1.1', '1.2', '1.3', '1.4', '2.2', '2.3'];
    for (const id of rest) await does(id);
    expect([(await run.ended).code, puppets.names().slice(2)]).toEqual([0, rest]);
  });
});

describe("an agent that finds its box to be a person's job", () => {
  const YOURS = 'OUTCOME: yours - it takes a trial on a real phone';

  test('leaves it unticked, and holds nothing that only follows it', async () => {
    const { run, does, ticked } = await started(boxes(1, 3));
    await does('1.1');
    await does('1.2', YOURS, {});
    await does('1.3');
    const { code, json } = await run.ended;
    expect([code, ticked()]).toEqual([0, ['1.1', '1.3']]);
    expect(json.tasks[1]).toMatchObject({ status: 'skipped', reason: 'yours: it takes a trial on a real phone' });
  });

  test('has its work named, and gets it back with `retry`', async () => {
    const { world, run, does, ticked } = await started(boxes(1, 2));
    await does('1.1', YOURS, { half: '' });
    await does('1.2');
    await run.ended;
    expect((await world.slipway('status')).stdout).toMatch(/Yours to do\n.*1\.1.*its agent's work is on refs/);
    expect((await world.slipway('retry', '1.1')).code).toBe(0);
    const resumed = world.slipway('resume');
    expect((await does('1.1')).read('half')).toBe('');
    expect([(await resumed).code, ticked()]).toEqual([0, ['1.1', '1.2']]);
  });

  test('cannot leave a box that the review has sent back ticked, and the run done', async () => {
    const { run, does } = await started(boxes(1, 1), '--review');
    await does('1.1');
    await does('slipway/review', JSON.stringify({ unverified: [], redo: [{ task: '1.1', reason: 'Not built' }] }), {});
    await does('1.1', YOURS, {});
    expect((await run.ended).json.status).toBe('blocked');
  });

  test('holds what needs it, until the person has done it', async () => {
    const { world, run, does, ticked } = await started(`${boxes(1, 2)}- [ ] 1.3 Announce (depends on 1.1)\n`);
    await does('1.1', YOURS, {});
    await does('1.2');
    expect((await run.ended).code).toBe(3);
    await world.slipway('attest', '1.1');
    const resumed = world.slipway('resume');
    await does('1.3');
    expect([(await resumed).code, ticked()]).toEqual([0, ['1.1', '1.2', '1.3']]);
  });
});
