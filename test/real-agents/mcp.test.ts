import { expect, test } from 'vitest';
import { adapters } from '../../src/agents/index.ts';
import { CLI } from '../support/world.ts';
import { stage } from './stage.ts';

const call = (name, input = {}) => ({ tool: { name: `slipway__${name}`, input } });

test.each(['claude', 'codex'])('%s steers a run through `slipway mcp`', async (agent) => {
  const add = { op: 'add', node: { id: 'last', value: 'THE_END', needs: ['ship'] } };
  const { run, write, requests } = await stage(adapters[agent], {
    STEER: [
      call('start', { plan: 'plan.yaml' }),
      call('edit', { commands: [add] }),
      call('answer', { task: 'ship', decision: 'approve' }),
      call('wait'),
      { text: 'Steered.' },
    ],
  });
  write('one/plan.yaml', 'workspace: here\ntasks:\n  ship: { ask: Ship it? }\n');
  const { verdict } = await run('STEER', { toolServer: { argv: [process.execPath, CLI, 'mcp'], env: {} } });

  expect(verdict).toEqual({ type: 'answered', answer: 'Steered.' });
  expect(JSON.stringify(requests().at(-1))).toMatch(/status\W+done.*output\W+THE_END/);
});
