// The least that a program needs to be an agent: it runs the model's calls until the model has no more.
import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';

const messages = [{ role: 'user', content: readFileSync(0, 'utf8') }];
const tools = ['Bash', 'Write', 'note_write'].map((name) => ({ name }));

for (;;) {
  const body = JSON.stringify({ messages, tools });
  const reply = await fetch(`${process.env.ANTHROPIC_BASE_URL}/v1/messages`, { method: 'POST', body });
  if (!reply.ok) {
    console.error(reply.status === 429 ? 'Retry-After: 3600' : 'Sign in first.');
    process.exit(reply.status === 429 ? 75 : 126);
  }
  const { content } = await reply.json();
  const { name, input } = content.find(({ type }) => type === 'tool_use') ?? {};
  if (!name) {
    console.log(content[0].text);
    break;
  }
  console.error(input.command ?? input.file_path ?? name);
  if (name === 'Write') writeFileSync(input.file_path, input.content);
  else if (name === 'Bash') spawnSync('sh', ['-c', input.command]);
  else spawnSync(process.env.SLIPWAY_TOOL, [name, '--stdin'], { input: JSON.stringify(input) });
  messages.push({ role: 'assistant', content }, { role: 'user', content: [{ type: 'tool_result' }] });
}
