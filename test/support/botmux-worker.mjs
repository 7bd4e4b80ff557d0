// A worker that knows botmux's contract and nothing of Slipway. It notes each call in calls.log, in its working folder.
import { createHash } from 'node:crypto';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const { BOTMUX_GOAL_PATH, BOTMUX_GOAL_INPUTS_PATH, BOTMUX_GOAL_OUTPUT_DIR, BOTMUX_GOAL_MANIFEST_PATH } = process.env;
const { BOTMUX_WORKFLOW_RUN_ID: run, BOTMUX_WORKFLOW_NODE_ID: node } = process.env;
const goal = /## Goal\n(.*?)\n\n## /s.exec(readFileSync(BOTMUX_GOAL_PATH, 'utf8'))[1];
const { inputs, omitted } = JSON.parse(readFileSync(BOTMUX_GOAL_INPUTS_PATH, 'utf8'));
const received = inputs.map(({ from, instanceId, name, path }) => [
  instanceId ?? from,
  name,
  readFileSync(path, 'utf8'),
]);
const earlier = readFileSync('calls.log', 'utf8').split(`"node":"${node.replace(/.*\./, '')}"`).length - 1;
appendFileSync(
  'calls.log',
  `${JSON.stringify({ node: node.replace(/.*\./, ''), id: node, run, goal, received, omitted })}\n`,
);

// A goal may end with a list of results, one for each call.
const result = JSON.stringify(JSON.parse(/\[.*\]$/.exec(goal)?.[0] ?? '[]')[earlier] ?? {});
writeFileSync(join(BOTMUX_GOAL_OUTPUT_DIR, 'result.json'), result);
const sha256 = createHash('sha256').update(result).digest('hex');
const file = {
  name: 'result',
  path: 'result.json',
  kind: 'json',
  bytes: Buffer.byteLength(result),
  sha256,
  mime: 'application/json',
};
writeFileSync(
  BOTMUX_GOAL_MANIFEST_PATH,
  JSON.stringify({ schemaVersion: 1, status: 'ok', summary: node, files: [file] }),
);
