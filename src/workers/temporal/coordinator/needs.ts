import { adapters } from '../../../agents/index.ts';
import type { Job } from '../../job.ts';
import type { Needs } from '../wire.ts';

/** An agent with a program of the user's own is sent to any worker with its labels. */
export function needsOf(job: Job): Needs {
  const agent = job.type === 'attempt' && 'agent' in job.action ? job.action.agent : undefined;
  const isPreset = agent?.type === 'adapter' && agent.program === adapters[agent.use].program;
  const slots = job.type === 'attempt' ? job.slots : undefined;
  return { agent: isPreset ? agent.use : undefined, labels: job.labels, slots, isCheck: job.type === 'batch' };
}

/** For a job that no worker has taken. Without `isServed`, none that is there ever will. */
export function waitingFor({ agent, labels = [], slots = 1 }: Needs, address: string, isServed: boolean): string {
  const wanted = [
    ...(agent ? [[`the agent ${agent}`, ` --agent ${agent}`]] : []),
    ...labels.map((label) => [`the label ${label}`, ` --label ${label}`]),
    ...(slots > 1 ? [[`at least ${slots} slots`, ` --slots ${slots}`]] : []),
  ];
  const such = wanted.length > 0 ? ` with ${wanted.map(([words]) => words).join(' and ')}` : '';
  const command = `slipway worker --temporal ${address}${wanted.map(([, flag]) => flag).join('')}`;
  return `It waits for a free worker${such}${isServed ? '.' : `, and none has asked for work lately. Start one with: ${command}`}`;
}
