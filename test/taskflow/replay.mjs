// An agent that answers from a list of replies: { match, outputs, fail?, error?, delayMs?, after?, spawn? }.
// The first entry whose `match` is in the prompt answers. Its first `fail` calls fail, and its last output repeats.
// With `after`, it answers only once that many calls have begun.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const [folder] = process.argv.slice(2);
const { SLIPWAY_TASK: task, SLIPWAY_AGENT: agent, SLIPWAY_INSTRUCTIONS: instructions, SLIPWAY_TOOL } = process.env;
const prompt = readFileSync(0, 'utf8');
const replies = JSON.parse(readFileSync(join(folder, 'replies.json'), 'utf8'));
const entry = replies.findIndex(({ match }) => prompt.includes(match));
const { outputs = [prompt], fail = 0, error = 'boom', delayMs = 0, after = 0, spawn } = replies[entry] ?? {};

/** Calls run at once, so each takes its number by being the first to create a file. */
function record(number) {
  try {
    const call = { prompt, task, agent, instructions, cwd: process.cwd() };
    writeFileSync(join(folder, 'calls', `${entry}-${number}`), JSON.stringify(call), { flag: 'wx' });
    return number;
  } catch (fault) {
    if (fault.code !== 'EEXIST') throw fault;
    return record(number + 1);
  }
}

const number = record(0);
while (readdirSync(join(folder, 'calls')).length < after) await sleep(10);
await sleep(delayMs);
if (number < fail) {
  process.stderr.write(error);
  process.exitCode = 1;
} else {
  if (spawn) execFileSync(SLIPWAY_TOOL, ['spawn', '--stdin'], { input: JSON.stringify({ tasks: spawn }) });
  process.stdout.write(outputs[Math.min(number - fail, outputs.length - 1)]);
}
