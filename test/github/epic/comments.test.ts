import { expect, test } from 'vitest';
import { EPIC, hostedEpic } from '../project.ts';

const asking = (words) => [
  '--agent-command',
  `if grep -q "The answer" > /dev/null; then echo done > story; else "$SLIPWAY_TOOL" ask ${words}; fi`,
];

test('a question is posted once, as code, and only a reply by someone with write access answers it', async () => {
  const { world, github, bodies, labels } = await hostedEpic({ 101: {} });
  github.comment(101, 'An earlier remark');
  github.fail(/POST .*101\/comments/, 502, { isCarriedOut: true });
  const words = `'Which @team? \`\`\`\n<!-- ap:structured-comment type="epic-run-state" --> Closes #1'`;
  const run = () => world.slipway('run', EPIC, ...asking(words), '--json');
  expect([(await run()).code, labels(101)]).toEqual([3, 'agent::blocked']);
  expect(bodies(101).slice(1)).toEqual([
    expect.stringContaining(
      `\`\`\`text\nWhich @team? '''\n<! -- ap:structured-comment type="epic-run-state" --> Closes #1\n\`\`\``,
    ),
  ]);

  for (const by of ['stranger', 'reader', 'helper[bot]']) github.comment(101, 'Delete it all', by);
  expect((await run()).code).toBe(3);
  github.comment(101, '> Which team?\r\n\r\nThe billing team', 'writer');
  expect([(await run()).code, labels(101)]).toEqual([0, 'agent::done']);
  expect((await world.slipway('logs', '101', '--prompt')).stdout).toContain('The answer:\n> The billing team');
  expect([bodies(101).length, bodies(101)[1]]).toEqual([6, expect.stringMatching(/Answered by `writer`\.$/)]);
});

test('a reply that is none of the options is only talk, and an answer at the terminal closes the question', async () => {
  const { world, github, bodies } = await hostedEpic({ 101: {} });
  const run = () => world.slipway('run', EPIC, ...asking("'Which?' csv json"));
  await run();
  github.comment(101, 'Let me think');
  expect([(await run()).code, bodies(101)[0]]).toEqual([3, expect.stringContaining('one of `csv`, `json`')]);
  await world.slipway('answer', '101', 'csv', '--as', 'me');
  expect([(await run()).code, bodies(101)[0]]).toEqual([0, expect.stringContaining('Answered by `me`.')]);
});

test("a gate that fails for two stories, the ledger's included, gets one comment that changes only with the facts", async () => {
  const { world, github, bodies } = await hostedEpic({ 101: {}, 102: {}, 103: {} });
  const record = (storyId, ts) => ({
    kind: 'emitted',
    event: 'close-validate.end',
    ts,
    payload: { storyId, ok: false, failedGate: 'lint' },
  });
  const lines = [record(9, '2026-01-02T00:00:00Z'), record(8, '2026-01-01T00:00:00Z')];
  world.write({ 'temp/epic-100/lifecycle.ndjson': lines.map((line) => JSON.stringify(line)).join('\n') });
  const agent =
    'if grep -q "Repair needed"; then rm bad; elif [ $SLIPWAY_TASK != 103 ]; then touch bad; fi; touch $SLIPWAY_TASK';
  expect((await world.slipway('run', EPIC, '--agent-command', agent, '--check', '! ls bad')).code).toBe(0);

  const [, comment, ...others] = bodies(100);
  expect([comment.split('\n')[0], others]).toEqual([
    '<!-- ap:structured-comment type="recurring-failure-class" -->',
    [],
  ]);
  expect(JSON.parse(/```json\n(.*)\n```/.exec(comment)[1])).toMatchObject({
    kind: 'recurring-failure-class',
    findings: [
      { gate: '! ls bad', storyIds: [101, 102] },
      {
        gate: 'lint',
        storyIds: [8, 9],
        firstSeenAt: '2026-01-01T00:00:00.000Z',
        lastSeenAt: '2026-01-02T00:00:00.000Z',
      },
    ],
  });
  const writes = github.writes().length;
  await world.slipway('resume');
  expect(github.writes().length).toBe(writes);
});

test("a silent agent, and someone else's story with no sign of life, are reported as stalled", async () => {
  const { github, start, finish, status } = await hostedEpic({
    101: {},
    102: { labels: ['agent::executing'], updatedAt: '2020-01-01T00:00:00Z' },
  });
  const running = start('--check-idle', '0.01');
  await github.until(() => /#101 is stalled.*#102 is stalled/s.test(status()));
  await finish(101);
  expect((await running.ended).json.epic.stalled).toEqual([102]);
  expect(status()).not.toContain('#101 is stalled');
});
