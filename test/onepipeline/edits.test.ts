import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { byTask } from '../support/world.ts';
import { makeStage, node, planOf } from './stage.ts';

const human = (id, more = {}) => ({ id, kind: 'human', task: 'Say so.', ...more });

function editorOf(stage) {
  const send = (...commands) => {
    stage.write({ 'reply.json': JSON.stringify({ version: 1, commands }) });
    return stage.slipway('edit', '--file', 'reply.json');
  };
  return {
    async applies(...commands) {
      const { code, stdout, stderr } = await send(...commands);
      expect([code, stderr]).toEqual([0, '']);
      return stdout;
    },
    async refuses(command, cause) {
      expect(await send(command)).toMatchObject({ code: 2, stderr: expect.stringMatching(cause) });
    },
  };
}

test("edits take onepipeline's nodes, ids and deps, and the validator sees them in that form", async () => {
  const task = 'Do it.\n\n## Additional info\nMore.';
  const stage = makeStage({
    'plan.json': planOf([
      human('the gate'),
      node('held', { parked: true, task, amendment: 'Ruling.', context: 'Note.', kind: 'agent', title: null }),
      node('late', { deps: ['run:up#a'] }),
      node('later', { deps: ['the gate'] }),
    ]),
    validator: '#!/bin/sh\ncat >> "$LOG/seen"; echo >> "$LOG/seen"\n',
  });
  chmodSync(join(stage.repo, 'validator'), 0o755);
  await stage.slipway('run', 'plan.json', '--node-validator', './validator');
  const { applies, refuses } = editorOf(stage);
  await refuses({ op: 'add', node: { id: 'x', prompt: 'Native.' } }, /unknown field "prompt"/);
  await refuses({ op: 'requeue', id: 'held', amend: { done_when: 'x' } }, /retired/);
  await refuses({ op: 'add', node: node('x', { repo: 'web' }) }, /"web" has no path/);

  const said = await applies(
    { op: 'add', node: node('new one', { persona: 'tester', deps: ['the gate'], executor: 'far' }) },
    { op: 'reparent', id: 'late', deps: ['new one'] },
    { op: 'reparent', id: 'later', deps: ['run:up#b'] },
    { op: 'requeue', id: 'held', amend: { task: `Again. ${task}` } },
    { op: 'attest', ref: 'the gate' },
  );
  expect(said).toContain('`executor` has no effect');
  const seen = readFileSync(join(stage.env.LOG, 'seen'), 'utf8').trim().split('\n');
  expect(seen.map((line) => JSON.parse(line))).toEqual([
    node('new one', { persona: 'tester', deps: ['the gate'], executor: 'far' }),
    node('held', { task: `Again. ${task}`, amendment: 'Ruling.', context: 'Note.' }),
  ]);
  await stage.slipway('add', 'typed', 'Do ${{ it }}.', '--needs', 'new one');
  const { json } = await stage.slipway('resume', '--json');
  expect(stage.promptOf('typed')).toBe('Do ${{ it }}.');
  expect(byTask(json)).toMatchObject({ held: 'done', late: 'done', later: 'pending', 'new%20one': 'done' });
  expect(json.checks.map(({ waitsFor }) => waitsFor)).toEqual(['up#b']);
  expect(stage.order()).toContain('new%20one tester');
  expect(stage.promptOf('held')).toMatch(
    /^Again.*## Amendment.*Ruling.*## Additional info.*## Planner context.*Note\.$/s,
  );
});

test('a replacement goes on with the branch, guards hold, and steps and releases are attested', async () => {
  const steps = (last) => [node('one'), human('look'), human('look again'), node('two', { task: last })];
  const stage = makeStage(
    {
      'plan.json': planOf([
        { id: 'api', repo: 'api', steps: steps('$ false') },
        node('more', { repo: 'api', deps: ['api'], parked: true }),
        node('web', { repo: 'web', deps: ['api'], adoption: 'published', consumes: { api: 'npm' }, parked: true }),
      ]),
    },
    { api: {}, web: {} },
  );
  const { applies, refuses } = editorOf(stage);
  const resumed = async () => (await stage.slipway('resume', '--json')).json;
  await stage.slipway('run', 'plan.json');
  await applies({ op: 'attest', ref: 'api' }, { op: 'context', id: 'api', note: 'Mind the port.' });
  await resumed();

  // A node that has begun takes new words for its unfinished steps, and keeps its branch.
  await applies({ op: 'attest', ref: 'api/look again' }, { op: 'cancel', id: 'api' });
  await refuses({ op: 'requeue', id: 'api', amend: { branch: 'other' } }, /has begun on its branch/);
  await applies({ op: 'requeue', id: 'api', amend: { steps: steps('$ exit 7') } });
  const failed = await resumed();
  expect(byTask(failed, 'reason').api).toContain('exited 7');
  expect(stage.promptOf('api/two')).toContain('Mind the port.');

  const retry = { op: 'retry', id: 'api', node: { id: 'api-2', repo: 'api', steps: steps('Do two.') } };
  await refuses(retry, /web consumes api/);
  await refuses({ op: 'drop', id: 'api', dependents: 'detach' }, /web consumes api/);
  await refuses({ op: 'reparent', id: 'web', deps: [] }, /not in its `deps`/);
  await refuses({ op: 'drop', id: 'api', dependents: 'drop' }, /more builds on it in "api"/);
  await refuses({ ...retry, node: { ...retry.node, branch: 'a', resume: { branch: 'b' } } }, /differ/);
  await applies({ op: 'requeue', id: 'web', amend: { consumes: {} } }, retry, {
    op: 'drop',
    id: 'more',
    dependents: 'drop',
  });
  const released = await resumed();
  const { branch } = byTask(failed, 'repo').api;
  expect(byTask(released)).toEqual({ 'api-2': 'done', web: 'waiting' });
  expect(stage.filesIn('api', branch)).toEqual(['README.md', 'api-2.two.txt', 'api.one.txt']);

  await applies({ op: 'attest', ref: 'web' });
  expect((await resumed()).status).toBe('done');
  expect(stage.order()?.at(-1)).toBe('web/work engineer');
});
