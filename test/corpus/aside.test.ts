import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { read } from '../checklist/read.ts';
import { makeWorld } from '../support/world.ts';

const FILES = new URL('../../../shared/formats/tasklists/files/', import.meta.url);
const opened = (name) => readFileSync(new URL(name, FILES), 'utf8').replace(/- \[[xX]\]/g, '- [ ]');

test('with every box opened, only trackers, review lists and struck-out boxes are taken for no work', () => {
  const counts = readdirSync(FILES).flatMap((name) => {
    const boxes = name.endsWith('.md') ? read(opened(name)).boxes : [];
    const { length } = boxes.filter(({ aside }) => aside?.kind === 'not work');
    return length > 0 ? [[name, length]] : [];
  });
  expect(Object.fromEntries(counts)).toEqual({
    'kiro-07.md': 21,
    'openspec-07.md': 1,
    'speckit-04.md': 11,
    'speckit-07.md': 1,
    'speckit-08.md': 6,
  });
});

test('a list with trackers runs to its end, and the account matches the ticks on the branch', async () => {
  const world = makeWorld({ 'tasks.md': opened('speckit-04.md') });
  const agent = ['--check', 'true', '--agent-command', 'cat > "$SLIPWAY_TASK.txt"'];
  const { code, json } = await world.slipway('run', 'tasks.md', ...agent, '--json');
  expect([code, json.boxes]).toMatchObject([0, { total: 31, landed: 20, notWork: 11 }]);
  expect(world.show('slipway/tasks', 'tasks.md').match(/- \[x\]/g)).toHaveLength(20);
});
