import { describe, expect, onTestFinished, test } from 'vitest';
import { byTask, makeWorld } from '../support/world.ts';
import { startHarness } from './harness.ts';
import { startRelay } from './relay.ts';

const call = (name, input) => ({ tool: { name: `slipway__${name}`, input } });

/** A plan of one task, `lead`, whose agents talk to a model that plays `scripts[part of a prompt]`. */
async function scripted(agent, task, scripts) {
  const harness = await startHarness({ rules: Object.entries(scripts).map(([match, turns]) => ({ match, turns })) });
  const model = await startRelay(harness);
  onTestFinished(() => {
    model.close();
    return harness.close();
  });
  const plan = { agent, check: false, tasks: { lead: { prompt: 'LEAD', ...task } } };
  return { world: makeWorld({ 'plan.json': JSON.stringify(plan) }, { env: harness.env }), model };
}

describe.each(['claude', 'codex'])('%s', (agent) => {
  test('asks over MCP, and goes on in the same conversation with the answer', async () => {
    const { world, model } = await scripted(
      agent,
      { readonly: true, tools: ['ask', 'report'] },
      {
        'Take the teal one': [call('report', { summary: 'Teal, then.' }), { text: 'Reported.' }],
        LEAD: [call('ask', { question: 'Which colour?' }), { text: 'I am holding on.' }],
      },
    );
    const asked = await world.slipway('run', 'plan.json', '--json');
    expect([asked.code, byTask(asked.json, 'question')]).toEqual([3, { lead: 'Which colour?' }]);

    await world.slipway('answer', 'lead', 'Take the teal one');
    const { code, json } = await world.slipway('resume', '--json');
    expect([code, json.output]).toEqual([0, 'Teal, then.']);
    expect(model.answered.at(-1)).toContain('The question will be put to a person');
  });

  test('spawns sub-tasks that share notes and land, and goes on with their answers', async () => {
    const { world, model } = await scripted(
      agent,
      { tools: true },
      {
        'the helper is through': [{ shell: 'cat help.txt' }, { text: 'OUTCOME: verified - help.txt is there' }],
        ASSIST: [
          call('note_read', { key: 'style' }),
          { write: { path: 'help.txt', content: 'HELPFUL\n' } },
          { text: 'OUTCOME: changed - the helper is through' },
        ],
        LEAD: [
          call('note_write', { key: 'style', value: 'VERY_TERSE' }),
          call('spawn', { tasks: [{ prompt: 'ASSIST', paths: ['help.txt'] }] }),
          { text: 'Handed over.' },
        ],
      },
    );
    const { code, stderr } = await world.slipway('run', 'plan.json', '--id', 'r');
    expect(code, stderr).toBe(0);
    expect(world.show('slipway/r', 'help.txt')).toBe('HELPFUL\n');
    expect(model.answered.find((body) => !body.includes('LEAD') && body.includes('VERY_TERSE'))).toBeDefined();
    expect(model.answered.at(-1)).toMatch(/Sub-tasks queued: 1.*HELPFUL/s);
  });

  test('need not repeat a call that it made before it was stopped', async () => {
    const { world, model } = await scripted(
      agent,
      { readonly: true, tools: ['ask'] },
      { 'was interrupted': [{ text: 'I have asked already.' }], LEAD: [call('ask', { question: 'Which colour?' })] },
    );
    const called = model.hold('The question will be put to a person');
    const run = world.start('run', 'plan.json');
    await called;
    await run.signal('SIGINT');
    expect(byTask((await world.slipway('resume', '--json')).json, 'question')).toEqual({ lead: 'Which colour?' });
  });
});
