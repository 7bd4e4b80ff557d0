import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { makeWorld } from '../support/world.ts';

const FILES = new URL('../../../shared/formats/tasklists/files/', import.meta.url);
const read = (name) => readFileSync(new URL(name, FILES), 'utf8');
const expected = Object.entries(JSON.parse(read('expected.json'))).filter(([name]) => /\.jsonl?$/.test(name));

test.each(expected)('`plan` has an entry for every task and subtask of %s', async (name, counts) => {
  const { format, tasks } = (await makeWorld({ [name]: read(name) }).slipway('plan', name, '--json')).json;
  const [top, parts] = [tasks.filter(({ partOf }) => !partOf), tasks.filter(({ partOf }) => partOf)];
  const done = (some) => some.filter((task) => task.done).length;
  expect(counts).toMatchObject({
    format,
    tasks: top.length,
    done: done(top),
    subtasks: parts.length,
    subtasksDone: done(parts),
  });
  const ids = new Set(tasks.map(({ id }) => id));
  expect([ids.size, tasks.flatMap(({ needs }) => needs).filter((id) => !ids.has(id))]).toEqual([tasks.length, []]);
});

const TIMES = /,"(updated|closed)_at":"[^"]*"/g;

test.each(['taskmaster-02.json', 'taskmaster-03.json', 'beads-01.jsonl'])(
  '%s runs to a branch on which only its statuses have changed',
  async (name) => {
    const world = makeWorld({ [name]: read(name) });
    const agent = 'mkdir -p done; cat > "done/$SLIPWAY_TASK"';
    expect((await world.slipway('run', name, '--id', 'real', '--agent-command', agent)).code).toBe(0);
    const finished = read(name)
      .replace(/(?<="status": ")(pending|in-progress)/g, 'done')
      .replace(/(?<="status":")(open|in_progress)/g, 'closed');
    expect(world.show('slipway/real', name).replace(TIMES, '')).toBe(finished.replace(TIMES, ''));
  },
);
