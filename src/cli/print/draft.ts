import type { PlanView } from '../../engine/views/plan.ts';
import type { UsageStatus } from '../../engine/views/types.ts';
import { describePlan } from './plan/index.ts';
import { count, type Paint, shellWord } from './terminal.ts';
import { cost, joined, tokens } from './words.ts';

interface DraftView extends PlanView {
  chain: { before?: number; after: number; byNeeds: number };
  usage: UsageStatus;
}

export const spent = (usage: UsageStatus): string => `Drafting: ${joined(cost(usage), tokens(usage)) || 'no cost'}.`;

export function describeDraft(view: DraftView, paint: Paint): string {
  const { before, after, byNeeds } = view.chain;
  const was = before === undefined ? '' : before === after ? ', as before' : `, where it was ${before}`;
  const looser = byNeeds < after ? ` With --order needs it is ${byNeeds}.` : '';
  const chain = `The longest chain of tasks that wait for one another is ${count(after, 'task')}${was}.${looser}`;
  return [describePlan(view, paint), chain, spent(view.usage)].join('\n');
}

export const describeOutcome = ({ file, copy, error }: { file: string; copy: string; error?: string }): string =>
  error
    ? `${error}. The draft is in ${copy}`
    : `Wrote ${file}, and ran nothing. To run it: slipway run ${shellWord(file)}`;
