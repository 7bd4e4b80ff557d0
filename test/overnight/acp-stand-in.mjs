// Speaks enough of the Agent Client Protocol for a run. Its argument says how it treats a prompt.
import { writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const [, , manner, detail] = process.argv;
const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
let prompt;

function finish(text) {
  const update = { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } };
  send({ method: 'session/update', params: { sessionId: 's', update } });
  send({ id: prompt, result: { stopReason: 'end_turn' } });
}

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, result } = JSON.parse(line);
  if (method === 'initialize') send({ id, result: { protocolVersion: 1 } });
  if (method === 'session/new') send({ id, result: { sessionId: 's' } });
  if (method === 'session/cancel') finish('So far');
  if (id === 'may') finish(result.outcome.optionId);
  if (method !== 'session/prompt') continue;
  prompt = id;
  if (manner === 'lingers') writeFileSync('half', '');
  if (manner === 'leaves') {
    finish('Bye');
    process.exit(0);
  }
  if (manner === 'asks') {
    const toolCall = { toolCallId: 'c', ...JSON.parse(detail) };
    const options = ['allow_once', 'reject_once'].map((kind) => ({ kind, name: kind, optionId: kind }));
    send({ id: 'may', method: 'session/request_permission', params: { sessionId: 's', toolCall, options } });
  }
}
