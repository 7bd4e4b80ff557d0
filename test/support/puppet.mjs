// Stands in for an agent or a check: it tells the test that it has started, and does as it is told.
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { createInterface } from 'node:readline';

const [port, name = process.env.SLIPWAY_TASK] = process.argv.slice(2);
const socket = connect(Number(port), '127.0.0.1');
socket.write(
  `${JSON.stringify({ name, cwd: process.cwd(), pid: process.pid, env: process.env, prompt: readFileSync(0, 'utf8') })}\n`,
);

for await (const line of createInterface({ input: socket })) {
  const { stdout = '', code } = JSON.parse(line);
  await new Promise((written) => process.stdout.write(stdout, written));
  if (code !== undefined) process.exit(code);
}
process.exit(99);
