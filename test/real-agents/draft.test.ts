import { expect, onTestFinished, test } from 'vitest';
import { makeWorld } from '../support/world.ts';
import { startHarness } from './harness.ts';

const answer = (needs) => ({
  text: `\`\`\`json\n${JSON.stringify({ 1: { tier: 2, paths: ['a.txt'], needs } })}\n\`\`\``,
});

test.each(['claude', 'codex'])('%s annotates a list after one repair, and its tokens are reported', async (agent) => {
  const rules = [
    { match: 'needs unknown task', turns: [answer([])] },
    { match: 'Classify the open tasks', turns: [{ shell: 'cat a.txt' }, answer(['7'])] },
  ];
  const harness = await startHarness({ rules });
  onTestFinished(() => harness.close());
  const world = makeWorld({ 'a.txt': 'a\n', 'tasks.md': '- [ ] 1. Change it\n' }, { env: harness.env });

  const { code, json } = await world.slipway('draft', 'tasks.md', '--agent', agent, '--json');
  expect(code).toBe(0);
  expect(json.usage).toMatchObject({ inputTokens: 300, outputTokens: 60 });
  expect(world.read('tasks.md')).toBe('- [ ] 1. Change it <!-- slipway: { tier: 2, paths: [a.txt], needs: [] } -->\n');
});
