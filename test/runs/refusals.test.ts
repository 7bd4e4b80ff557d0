import { expect, test, vi } from 'vitest';
import { start } from '../../dist/index.js';
import { makeWorld } from '../support/world.ts';

const node = (id, more = {}) => ({ id, value: 'x', ...more });
const op = (name, id, more = {}) => ({ op: name, id, ...more });

const REFUSED = [
  [{ op: 'add', node: node('done') }, 'there is a task "done" already'],
  [{ op: 'add', node: { value: 'x' } }, 'needs an `id`'],
  [{ op: 'add', node: node('new', { neds: ['done'] }) }, 'did you mean "needs"'],
  [{ op: 'add', node: node('new', { needs: ['nowhere'] }) }, 'unknown task "nowhere"'],
  [{ op: 'add', node: node('new', { needs: ['new'] }) }, 'cycle'],
  [{ op: 'add', node: { id: 'new', run: 'true', workspace: 'worktree' } }, 'it has no branch'],
  [{ op: 'add', node: node('new'), group: 'done' }, 'no plain group'],
  [op('drop', 'pendng', { dependents: 'drop' }), 'did you mean "pending"'],
  [op('drop', 'done', { dependents: 'detach' }), 'unknown task "done"'],
  [op('reparent', 'each/1', { deps: [] }), 'is no task of the plan'],
  ...['done', 'running', 'waiting', 'failed', 'cancelled'].map((id) => [
    op('reparent', id, { deps: [] }),
    'has started',
  ]),
  [op('reparent', 'pending', { deps: ['last'] }), 'cycle'],
  ...['done', 'pending', 'waiting', 'held'].map((id) => [op('retry', id, { node: node('new') }), 'can be replaced']),
  [op('retry', 'failed', { node: node('failed') }), 'an id of its own'],
  [op('retry', 'failed', { node: node('done') }), 'already'],
  [op('retry', 'failed', { node: node(' ') }), 'needs an `id`'],
  [op('cancel', 'held'), 'parked already'],
  ...['done', 'failed', 'waiting'].map((id) => [op('cancel', id), 'can be cancelled']),
  [op('requeue', 'pending'), 'only a parked task'],
  [op('requeue', 'held', { amend: { id: 'other' } }), 'cannot change `id`'],
  [op('requeue', 'held', { amend: { deps: [] } }), 'cannot change `deps`'],
  [op('requeue', 'held', { amend: { colour: 'red' } }), 'unknown field "colour"'],
  [op('requeue', 'held', { amend: { run: 'true' } }), 'exactly one'],
  [[op('cancel', 'running'), op('requeue', 'running')], 'still stopping'],
  ...['done', 'pending', 'running'].map((ref) => [{ op: 'attest', ref }, 'can be attested']),
  [
    [
      { op: 'attest', ref: 'failed' },
      { op: 'attest', ref: 'failed' },
    ],
    'attested already',
  ],
  [op('context', 'running', { note: ' ' }), 'blank'],
  [op('context', 'done', { note: 'x' }), 'is done'],
  [op('context', 'waiting', { note: 'x' }), 'for a person'],
  [op('context', 'pending', { note: 'x', deliver: 'live' }), 'no turn under way'],
  [op('context', 'running', { note: 'x', deliver: 'live' }), 'cannot be told'],
  [op('amend', 'running', { text: '' }), 'blank'],
  [op('amend', 'done', { text: 'x' }), 'is done'],
  [{ op: 'finding', message: '' }, 'blank'],
  [op('finding', 'nowhere', { message: 'x' }), 'no task "nowhere"'],
];

const MALFORMED = [
  [{ commands: [op('cancel', 'pending')] }, '"version": 1'],
  [
    { version: 1, commands: [op('cancel', 'pending', { force: true })] },
    'Command 1 (cancel): Unrecognized key: "force"',
  ],
  [{ version: 1, commands: [op('drop', 'pending')] }, 'Command 1 (drop), dependents'],
  [{ version: 1, commands: [op('explode', 'pending')] }, 'Command 1 (explode)'],
  [{ version: 1, author: 'me', commands: [op('cancel', 'pending')] }, 'author'],
  [{ version: 1, author: 'monitor', commands: [op('amend', 'pending', { text: 'x' })] }, 'a monitor may only'],
  [{ author: 'monitor', completion: true }, 'A monitor may not'],
  [{}, 'no command and no verdict'],
];

test('each precondition refuses its envelope whole, and what is allowed then has its effect', async () => {
  const world = makeWorld({}, { git: false });
  vi.stubEnv('SLIPWAY_HOME', world.env.SLIPWAY_HOME);
  const tasks = {
    done: { value: 'x' },
    each: { forEach: [1], do: { prompt: 'Fail' } },
    failed: { prompt: 'Fail' },
    running: { prompt: 'Wait' },
    cancelled: { needs: 'waiting', value: 'x' },
    waiting: { ask: 'Go?' },
    held: { value: 'x', parked: true },
    pending: { needs: ['failed', 'done'], prompt: 'After ${{ tasks.done.output }}' },
    last: { needs: 'pending', value: 'x' },
  };
  const agent = ({ prompt, signal }) => {
    if (prompt === 'Fail') throw new Error('no');
    return prompt === 'Wait' ? new Promise((resolve) => signal.addEventListener('abort', () => resolve(''))) : 'ok';
  };
  const run = await start({ tasks }, { cwd: world.repo, agent });
  const edit = (commands, author = undefined) => run.edit({ version: 1, author, commands: [commands].flat() });
  for await (const status of run.watch())
    if (status.tasks.filter((task) => task.status === 'failed').length === 2) break;
  await edit(op('cancel', 'cancelled'), 'monitor');

  const before = run.status();
  const harmless = { op: 'add', node: node('first') };
  for (const [commands, cause] of REFUSED) {
    const all = [harmless, commands].flat();
    const message = await edit(all).catch((error) => error.message);
    expect(message).toContain(`Command ${all.length} (${all.at(-1).op}) is refused`);
    expect(message).toContain(cause);
  }
  for (const [envelope, cause] of MALFORMED) await expect(run.edit(envelope)).rejects.toThrow(cause);
  expect(run.status()).toEqual(before);

  const { changes } = await edit([
    op('drop', 'waiting', { dependents: 'drop' }),
    op('drop', 'each', { dependents: 'detach' }),
    op('retry', 'running', { node: node('instead') }),
    op('reparent', 'held', { deps: ['last'] }),
    op('requeue', 'held', { amend: { value: 'amended' } }),
    { op: 'attest', ref: 'failed' },
    { op: 'add', node: node('waiting') },
  ]);
  expect(changes[0]).toBe('waiting, cancelled are dropped.');
  await run.wait();
  const end = await run.resume();
  expect([end.status, end.dropped.map(({ id }) => id)]).toEqual(['done', ['each', 'running', 'cancelled']]);
  expect(end.tasks.map(({ id }) => id).sort()).toEqual([
    'done',
    'failed',
    'held',
    'instead',
    'last',
    'pending',
    'waiting',
  ]);
  await expect(run.edit({ message: 'Go on.' })).rejects.toThrow('No finding waits');
  vi.unstubAllEnvs();
});
