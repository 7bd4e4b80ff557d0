import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { makeWorld, writeFiles } from '../support/world.ts';

const FILES = new URL('../../../shared/formats/tasklists/files/', import.meta.url);
const AGENT = `node ${fileURLToPath(new URL('list-agent.mjs', import.meta.url))}`;
const LIST = 'specs/real/tasks.md';
const read = (name) => readFileSync(new URL(name, FILES), 'utf8');
const expected = JSON.parse(read('expected.json'));

// What the scripted agent makes of each list is model-labelled. `notWork` is what Slipway has to see by itself.
test.for([
  { name: 'speckit-02.md', found: ['T004'] },
  { name: 'speckit-04.md', verified: ['T001', 'T002', 'T003'], notWork: 11 },
  { name: 'speckit-13.md', verified: ['T007'], yours: ['T010'] },
  { name: 'kiro-06.md' },
  {
    name: 'openspec-07.md',
    needs: { 2.3: '6.5' },
    verified: ['29.3'],
    yours: ['22.3', '25.8', '28.3', '28.4', '28.5', '29.4', '29.5', '29.9'],
    notWork: 1,
  },
])(
  '$name, with every box open, runs to its end and accounts for each',
  { timeout: 900_000 },
  async (script, { annotate }) => {
    const { name, yours = [], verified = [], found = [], notWork = 0 } = script;
    const world = makeWorld();
    world.write({ [LIST]: read(name).replace(/\[[xX]\]/g, '[ ]') });
    writeFiles(world.env.HOME, { 'script.json': JSON.stringify(script) });
    const flags = ['--agent-command', AGENT, '--check', 'echo >> "$HOME/checks"', '--boxes-per-turn', '8', '--json'];
    const { code, json } = await world.slipway('run', LIST, ...flags);
    expect([code, json.status]).toEqual([0, 'done']);

    const total = expected[name].tasks;
    const others = { verified: verified.length, alreadyDone: found.length, yours: yours.length, notWork };
    const landed = Object.values(others).reduce((rest, count) => rest - count, total);
    expect(json.boxes).toEqual({ total, landed, ...others, leftOut: 0, notDone: 0 });

    // The ticks on the branch say the same, and each has work or evidence behind it.
    world.write({ [LIST]: world.show('slipway/real', LIST) });
    const { tasks } = (await world.slipway('plan', LIST, '--json')).json;
    const open = tasks.filter((task) => !task.done && task.aside?.kind !== 'not work');
    expect([open.map(({ id }) => id), tasks.filter((task) => task.done).length]).toEqual([
      yours,
      total - yours.length - notWork,
    ]);
    const backed = [...world.files('slipway/real').map((file) => file.replace('done/', '')), ...verified, ...found];
    expect(tasks.filter(({ id, kind, done }) => done && kind === 'prompt' && !backed.includes(id))).toEqual([]);

    const [turns, checks] = ['turns', 'checks'].map((file) => Number(world.sh(`wc -l < "$HOME/${file}"`)));
    expect(turns).toBeLessThan(total);
    await annotate(`${total} boxes: ${turns} turns, ${checks} checks`);
  },
);
