import { startPuppets } from '../support/puppets.ts';
import { makeWorld } from '../support/world.ts';

/** A classified task, whose group is the first part of its id. */
export const classified = (id, more = {}) => ({
  id,
  group: Number.parseInt(id, 10),
  description: `Do ${id}.`,
  tier: 2,
  model: 'sonnet',
  isTestTask: false,
  ...more,
});

export const packet = (taskId, more = {}) => ({
  taskId,
  status: 'ok',
  summary: `Summary of ${taskId}`,
  next: `Advice from ${taskId}`,
  ...more,
});

export const fenced = (value) => `\`\`\`json\n${JSON.stringify(value, null, 2)}\n\`\`\`\n`;

/** Starts run `r` of a plan, or of a list of classified tasks, with puppets for agents. */
export async function started(plan, ...flags) {
  const puppets = await startPuppets();
  const isList = Array.isArray(plan);
  const world = makeWorld({ plan: isList ? JSON.stringify({ tasks: plan }) : plan });
  const run = world.start('run', 'plan', '--id', 'r', '--json', '--agent-command', puppets.agent, ...flags);
  /** Has the task's next start write a file of its own, and answer. */
  const does = async (id, answer = '') => {
    const agent = await puppets.next(id);
    await agent.finish({ [`${id}.txt`]: `${id}\n` }, answer);
    return agent;
  };
  return { world, puppets, run, does };
}
