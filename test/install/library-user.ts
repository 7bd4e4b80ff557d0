// A program that depends on the installed package. It is compiled strictly, and run in a git repository.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type AgentFunction, open, type PlanDocument, type RunStatus, start } from 'slipway';

const plan: PlanDocument = {
  check: 'node --test',
  tasks: { greeting: { prompt: 'Hello' }, farewell: { prompt: 'Goodbye', needs: ['greeting'] } },
};

const agent: AgentFunction = ({ task, prompt, cwd }) => {
  writeFileSync(join(cwd, `${task}.txt`), prompt);
  return { answer: `Wrote ${task}.txt`, usage: { inputTokens: 10, outputTokens: 2, usd: 0.25 } };
};

const run = await start(plan, { id: 'letters', agent });
const watched: RunStatus['status'][] = [];
for await (const { status } of run.watch()) watched.push(status);

const stored = await open(run.id);
console.log(JSON.stringify({ watched, stored: stored.status() }));

// @ts-expect-error This would compile if the package's types had decayed to `any`.
export const mistyped: PlanDocument = { jobs: 'many', tasks: {} };
