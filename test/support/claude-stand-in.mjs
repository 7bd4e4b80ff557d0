// Speaks enough of Claude Code's stream for a run. What it does is in $HOME/claude.json:
// { status: what `auth status` prints, wants: { TASK: command }, holds: { TASK: a pipe to read before it is denied }, limited,
// says: its answer after a denial }.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

const { HOME, SLIPWAY_TASK: task } = process.env;
const {
  status = {},
  wants = {},
  holds = {},
  limited,
  says = 'No luck.',
} = JSON.parse(readFileSync(join(HOME, 'claude.json'), 'utf8'));
const print = (event) => console.log(JSON.stringify(event));

if (process.argv[2] === 'auth') print(status);
else {
  await once(createInterface({ input: process.stdin }), 'line');
  const settings = process.argv.find((argument) => argument.startsWith('--settings='));
  const command = wants[task];
  const finish = (fields) => print({ type: 'result', total_cost_usd: 1.5, ...fields });
  print({ type: 'system', subtype: 'init', session_id: task });
  if (limited) {
    print({
      type: 'rate_limit_event',
      rate_limit_info: { status: 'rejected', resetsAt: Date.UTC(2999, 5, 15) / 1000 },
    });
    finish({ is_error: true, api_error_status: 429, result: 'Limit reached' });
  } else if (command && !settings.includes(createHash('sha256').update(command).digest('hex'))) {
    if (holds[task]) readFileSync(holds[task]);
    finish({ result: says, permission_denials: [{ tool_name: 'Bash', tool_input: { command } }] });
  } else {
    writeFileSync(`${task}.json`, settings.slice('--settings='.length));
    finish({ result: 'OUTCOME: changed - a file' });
  }
}
