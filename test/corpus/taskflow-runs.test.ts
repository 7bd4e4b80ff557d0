import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { start } from '../../dist/index.js';
import { byTask } from '../support/world.ts';
import { inputs, stage } from '../taskflow/stage.ts';

const FOLDER = new URL('../../../shared/formats/taskflow/runs/', import.meta.url);
const names = readdirSync(FOLDER).flatMap((file) => (file.endsWith('.json') ? file.slice(0, -5) : []));
const recording = (name) => JSON.parse(readFileSync(new URL(`${name}.json`, FOLDER), 'utf8'));

/** Built-in wording: how to find it in a recording, how to find ours, and what is left of both. */
const WORDING: [RegExp, RegExp, string][] = [
  [/--- Required.*?VERDICT: BLOCK/gs, /Finish with a line of its own.*/g, '<how to decide>'],
  [/^Gate blocked.*|(?<=<)Gate blocked.*/g, /The flow was blocked\./g, '<blocked>'],
  [/(?<=Reason: )(Rejected by|deterministic).*/g, /(?<=Reason: )(a person|the scorers).*/g, '<reason>'],
  [/PASS \(eval[^)]*\)/g, /VERDICT: PASS \(every eval[^)]*\)/g, 'PASS <eval>'],
  [/(PASS|BLOCK) \((scorers|determ)[^)]*\)/g, /(PASS|BLOCK) \(the scorers[^)]*\)/g, '$1 <scorers>'],
  [/PASS \(score\.[^)]*\)/g, /PASS \(there was nothing[^)]*\)/g, 'PASS <no target>'],
  [/## Deterministic.*/g, /## What the scorers.*/g, '<report>'],
  [/(- \[[A-Z]+\] [\w-]+) \(.*/g, /(- \[[A-Z]+\] [\w-]+): .*/g, '$1'],
  [/Combined score: ([\d.]+).*/g, /Together they score ([\d.]+).*/g, '<total $1>'],
  [/\(scorers skipped.*/g, /They did not run.*/g, '<not scored>'],
  [/## Target under.*/g, /## What to judge/g, '<target>'],
  [/Return JSON.*/g, /Answer with one JSON.*/g, '<how to score>'],
  [/Output contract violated:/g, /The answer does not fit its contract:/g, '<misfit>'],
  [/- (\$[\w.[\]]*): [^\n>]*/g, /- (\$[\w.[\]]*): [^\n>]*/g, '- $1'],
  [/_\(first iteration.*/g, /\(This is the first iteration.*/g, '<no feedback>'],
  [/## Reflexion: iteration (\d+).*/g, /## Feedback on iteration (\d+)/g, '<feedback $1>'],
  [/- Outcome: .*\n- Error: /g, /It failed: /g, '<error>'],
  [/- Outcome: .*\n- Contract.*\n {2}/g, /(?<=<feedback \d>\n)<misfit>\n/g, '<contract>'],
  [/- Outcome: .*\n- Stop.*?: /g, /It left this condition unmet: /g, '<unmet>'],
  [/- Fix the.*(\n- Prior.*)?/g, /Put that right.*/g, '<mend it>'],
  [/^You are judging.*/g, /^Several agents.*/g, '<rubric>'],
  [/The candidate.*\n\n### /g, /(?<=^[^\n]*\n\n)### (?=Variant 1)/g, '<variants>'],
  [/\(failed — .*\n\n/g, /(?<=(Variant \d) )\(failed\)/g, '<failed>'],
  [/End your reply.*/g, /^Finish with a line that reads WINNER.*/gm, '<how to pick>'],
  [/Synthesize.*/g, /Write one answer.*/g, '<how to combine>'],
  [/^Phase timed out.*/g, /^it timed out.*/g, '<timed out>'],
];

function unworded({ status, finalOutput, phases, prompts }, side: 0 | 1) {
  const bare = (text) => WORDING.reduce((rest, entry) => rest.replace(entry[side], entry[2]), text);
  return { status, finalOutput: bare(finalOutput), phases, prompts: prompts.map(bare).sort() };
}

/** What a difference that docs/taskflow.md lists changes in a recording. Those that change more have their own tests. */
const DIFFERENCES = {
  'gate-unparseable': ['emphasis does not hide a verdict', { status: 'completed', finalOutput: '**VERDICT**: PASS' }],
};

/** "Rework sees the objection": the first line of such a prompt is the recorded one. */
const REWORK = ['gate-rework', 'gate-rework-exhausted'];
function withoutObjections(prompts) {
  const [first, ...again] = prompts.filter((prompt) => prompt.startsWith('WRITE'));
  expect(first).not.toContain('\n');
  for (const prompt of again) expect(prompt).toMatch(/VERDICT: (BLOCK|FAIL)/);
  return prompts.map((prompt) => (prompt.startsWith('WRITE') ? prompt.split('\n')[0] : prompt));
}

async function staged(name, isConverted) {
  const { flow, files, savedFlows = [], replies } = recording(name);
  const saved = savedFlows.map((one) => [`.pi/taskflows/${one.name}.json`, JSON.stringify(one)]);
  // Processes start slowly, so the race is won by order and not by delays.
  const raced = { SLOW: { delayMs: 170_000 }, MID: { after: 5 } };
  const world = stage(flow, {
    replies: replies.map((reply) => ({ ...reply, ...(name === 'race' && raced[reply.match]) })),
    files: { ...files, ...Object.fromEntries(saved) },
  });
  if (!isConverted) return { ...world, file: 'flow.json' };
  world.write({ 'plan.yaml': (await world.slipway('convert', 'flow.json')).stdout, 'flow.json': null });
  return { ...world, file: 'plan.yaml' };
}

describe.each([
  ['directly', false],
  ['after convert', true],
])('%s', (_, isConverted) => {
  const APART = ['approval-unattended', 'args-rejected', 'budget-loop', 'budget-map'];

  test.each(names.filter((name) => !APART.includes(name)))('%s', async (name) => {
    const { args, approvals = {}, expected } = recording(name);
    const world = await staged(name, isConverted);
    let { json, stderr } = await world.run(world.file, ...inputs(args));
    expect(json, stderr).toBeDefined();
    for (const [id, { decision, note }] of Object.entries(approvals)) {
      expect(byTask(json)[id]).toBe('waiting');
      await world.slipway(decision === 'edit' ? 'answer' : decision, id, ...(note ? [note] : []));
      ({ json } = await world.slipway('resume', '--json'));
    }
    const ours = {
      status: json.status === 'done' ? 'completed' : json.status,
      finalOutput: json.output,
      phases: byTask(json),
      prompts: REWORK.includes(name) ? withoutObjections(world.prompts()) : world.prompts(),
    };
    expect(unworded(ours, 1), stderr).toEqual(unworded({ ...expected, ...DIFFERENCES[name]?.[1] }, 0));
  });

  test('approval-unattended differs: it waits, and a rejection gives the recorded outcome', async () => {
    const { status, phases } = recording('approval-unattended').expected;
    const world = await staged('approval-unattended', isConverted);
    const { code, json } = await world.run(world.file);
    expect([code, json.status, byTask(json)]).toEqual([3, 'waiting', { a: 'waiting', end: 'pending' }]);
    await world.slipway('reject', 'a');
    const rejected = (await world.slipway('resume', '--json')).json;
    expect([rejected.status, byTask(rejected), world.prompts()]).toEqual([status, phases, []]);
  });

  test('args-rejected differs: bad arguments are refused before there is a run', async () => {
    const world = await staged('args-rejected', isConverted);
    const { code, stderr } = await world.run(world.file, ...inputs(recording('args-rejected').args));
    expect([code, world.prompts()]).toEqual([2, []]);
    expect(stderr).toMatch(/input "n" must be.*3[\s\S]*input "s" is required/);
  });

  test.each([
    ['budget-map', { tokens: 1000 }, ['ITEM 1', 'ITEM 2', 'ITEM 3'], ['ITEM 4', 'ITEM 5', 'END']],
    ['budget-loop', { usd: 1 }, ['TURN 1', 'TURN 2'], ['TURN 3', 'TURN 4']],
  ])('%s differs: a spent budget stops every call, and waits for a grant', async (name, more, before, after) => {
    const world = await staged(name, isConverted);
    const prompts = [];
    const agent = async ({ prompt }) => ({
      answer: String(prompts.push(prompt)),
      usage: { inputTokens: 60, outputTokens: 40, usd: 0.01 },
    });
    world.enter();
    const run = await start(join(world.repo, world.file), { cwd: world.repo, agent, jobs: 1 });
    expect([(await run.wait()).status, prompts]).toEqual([recording(name).expected.status, before]);
    await run.grant(more);
    expect([(await run.resume()).status, prompts]).toEqual(['done', [...before, ...after]]);
  });
});
