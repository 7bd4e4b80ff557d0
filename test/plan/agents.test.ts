import { expect, test } from 'vitest';
import { agentProblems } from '../../src/plan/validation/names.ts';
import { matching, read } from './helpers.ts';

const PLAN = `name: x
agent: aider
tasks:
  a: { prompt: x, agent: codex }
  g:
    tasks:
      b:
        prompt: x
        agent: mine
`;
const messages = (problems) => problems.map(({ line, message }) => `${line}: ${message}`);

test('each undefined agent is reported where it is named', async () => {
  const plan = await read(PLAN);
  expect(messages(agentProblems(plan, plan.settings))).toEqual(
    matching(/^2: unknown agent "aider"; .*command/, /^9: task "b": unknown agent "mine"; use one of claude, codex/),
  );
});

test('the merged settings decide', async () => {
  const plan = await read(PLAN);
  const agents = { aider: { command: 'aider' }, mine: { use: 'claude' } };
  expect(agentProblems(plan, { ...plan.settings, agents })).toEqual([]);
  expect(messages(agentProblems(plan, { agents, agent: 'cluade' }))).toEqual([
    '1: unknown agent "cluade" (from --agent or slipway.yaml); did you mean "claude"?',
  ]);
});
