// Bills as Claude Code does: a result has the dollars of the whole conversation, and the tokens since the last one.
// Each turn costs $1 and 110 tokens, and is a line in $HOME/ledger. A turn of a task meets a limit while $HOME/limit-TASK exists.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

const { HOME, SLIPWAY_TASK: task, SLIPWAY_ATTEMPT: attempt } = process.env;
const print = (event) => console.log(JSON.stringify(event));

if (process.argv[2] === 'auth') print({});
else {
  await once(createInterface({ input: process.stdin }), 'line');
  const conversation = process.argv.find((word) => word.startsWith('--resume='))?.slice(9) ?? randomUUID();
  const ledger = join(HOME, 'ledger');
  appendFileSync(ledger, `${task} ${conversation}\n`);
  const isLimited = existsSync(join(HOME, `limit-${task}`));
  const objects = task === 'review' && attempt === '1';
  if (task !== 'review') writeFileSync(task, attempt);

  print({ type: 'system', subtype: 'init', session_id: conversation });
  if (isLimited) print({ type: 'rate_limit_event', rate_limit_info: { status: 'rejected', resetsAt: 32e9 } });
  print({
    type: 'result',
    total_cost_usd: readFileSync(ledger, 'utf8').split(conversation).length - 1,
    model_usage_since_last_result: { model: { inputTokens: 100, outputTokens: 10, costUSD: 1 } },
    result: objects ? 'SEND BACK: a - once more' : 'OUTCOME: changed - a file',
    ...(isLimited && { is_error: true, api_error_status: 429 }),
  });
}
