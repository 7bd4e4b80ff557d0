import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { read } from '../checklist/read.ts';
import { makeWorld } from '../support/world.ts';

const folder = fileURLToPath(new URL('../../../shared/formats/tasklists/files/', import.meta.url));
const CLASSIFIER = `node ${fileURLToPath(new URL('../support/classifier.mjs', import.meta.url))}`;

const wordsOf = ({ boxes, open, task }) => ({
  boxes: boxes.map(({ id, title, line, ticked }) => ({ id, title, line, ticked })),
  prompts: open.map((id) => task(id).prompt),
});

test.each(['openspec-01', 'openspec-07', 'kiro-03', 'kiro-06'])(
  '%s, annotated, has the same boxes and prompts',
  async (name) => {
    const text = readFileSync(`${folder}${name}.md`, 'utf8').replace(/- \[x\]/gi, '- [ ]');
    const world = makeWorld({ 'tasks.md': text });
    const { json } = await world.slipway('draft', 'tasks.md', '--json', '--agent-command', CLASSIFIER);
    const annotated = world.read('tasks.md');
    expect(annotated.replace(/ <!-- slipway: .*? -->/g, '')).toBe(text);
    const after = read(annotated);
    expect(wordsOf(after)).toEqual(wordsOf(read(text)));
    expect(after.open.filter((id) => !after.task(id).tier)).toEqual([]);
    expect(json.chain.after).toBeLessThan(json.chain.before);
  },
);
