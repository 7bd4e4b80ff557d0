import { expect, test } from 'vitest';
import { fenced, packet } from '../interlock/lists.ts';
import { startPuppets } from '../support/puppets.ts';
import { makeWorld } from '../support/world.ts';

const REPLANNER = 'slipway/replan-1';
const LIST = `# Billing

## Store
- [ ] T001 Add the table
- [ ] T002 Add the index

## API
- [ ] T003 Routes
  - [ ] T004 Add GET
  - [ ] T005 Add POST

## Release
- [ ] T006 Upload it <!-- slipway: { kind: yours } -->
`;

async function started(list = LIST) {
  const world = makeWorld({ 'tasks.md': list, 'slipway.yaml': 'handoff: true\nreplans: 1\nrepairs: 3\n' });
  const puppets = await startPuppets();
  const run = world.start('run', 'tasks.md', '--agent-command', puppets.agent, '--check', 'true', '--json');
  const does = async (id, answer = '') => (await puppets.next(id)).finish({ [`${id}.txt`]: id }, answer);
  return { world, puppets, run, does };
}

test('a revised list changes unstarted sections only, within the budget, and a refusal costs nothing', async () => {
  const { world, puppets, run, does } = await started();
  const first = await puppets.next('T001');
  const replan = (text, ...flags) => {
    world.write({ 'revised.md': text });
    return world.slipway('replan', 'revised.md', ...flags);
  };
  const refusals = [
    [LIST, 'it leaves every section as it is'],
    [LIST.replace('the index', 'two indexes'), 'the section of T002 has started, with T001'],
    [LIST.replace('- [ ] T002 Add the index\n', ''), 'the section of T002 has started'],
    [LIST.replace('\n## API', '- [ ] T009 Seed it\n\n## API'), 'the section of T009 has started'],
    [LIST.replace('[ ] T005', '[x] T005'), 'it ticks a box'],
    [LIST.replace('Add GET', 'Add GET <!-- slipway: { tier: 9 } -->'), 'revised.md:9:'],
  ];
  for (const [text, reason] of refusals) {
    const { code, stderr } = await replan(text);
    expect([code, stderr]).toEqual([2, expect.stringContaining(reason)]);
  }

  const revised = LIST.replace('T005 Add POST', 'T007 Write the cache header').replace('Add GET', 'Add GET, paged');
  expect((await replan(revised, '--dry-run', '--json')).json.state).toBe('dry run');
  expect((await replan(revised)).stdout).toContain('This is replan 1 of 1.');
  expect((await replan(revised.replace('paged', 'sorted'))).stderr).toContain('no replan left');

  await first.finish({ a: 'a' });
  for (const id of ['T002', 'T004', 'T007']) await does(id);
  const { code, json } = await run.ended;
  expect([code, json.replans]).toEqual([0, 1]);
  expect(world.show(json.branch, 'tasks.md')).toBe(revised.replace(/\[ \](?! T006)/g, '[x]'));
});

test.each(['\n', '\r\n'])(
  "a suggestion holds the later sections for a replanner's replacements, with %j",
  async (eol) => {
    const { world, puppets, run, does } = await started(LIST.replaceAll('\n', eol));
    await does('T001', fenced(packet('T001', { replan: 'The API needs no POST' })));
    await does('T002');

    let replanner = await puppets.next(REPLANNER);
    expect(replanner.prompt).toMatch(/needs no POST[\s\S]*Read them in tasks\.md.*\n> API\n> Release\n/);
    const refusals = [
      [{ old: 'Add', new: 'Make' }, 'in the list 4 times'],
      [{ old: 'Add the table', new: 'Drop the table' }, 'T001 is finished'],
      [{ old: ' <!-- slipway: { kind: yours } -->', new: '' }, "T006 is a person's"],
    ];
    for (const [index, [replacement, reason]] of refusals.entries()) {
      await replanner.finish({}, fenced([replacement]));
      replanner = await puppets.next(REPLANNER);
      expect(replanner.prompt, `refusal ${index}`).toContain(reason);
    }
    expect(puppets.names()).not.toContain('T004');
    await replanner.finish({}, fenced([{ old: 'Add GET\n  - [ ] T005 Add POST', new: 'Add GET, cached' }]));

    await does('T004');
    const { code, json } = await run.ended;
    expect([code, json.replans]).toEqual([0, 1]);
    expect(world.show(json.branch, 'tasks.md')).toContain(
      `- [x] T003 Routes${eol}  - [x] T004 Add GET, cached${eol}${eol}`,
    );
  },
);
