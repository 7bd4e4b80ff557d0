import { grant } from './caps.ts';
import type { Event, Input, Refusal } from './events.ts';
import type { BudgetName } from './graph.ts';
import { afterBatch } from './landing.ts';
import { afterAttempt } from './outcomes.ts';
import type { Context } from './ports.ts';
import { drawn, isOver, isWork, type Node, type State } from './state.ts';
import { patchFault } from './validate.ts';

/** What an input means at once. It changes nothing; `step` adds what follows from it. */
export function decide(context: Context, input: Input): Event[] | Refusal {
  const { state } = context;
  switch (input.type) {
    case 'patch': {
      const fault = patchFault(state, input.patch);
      return fault ? { refused: fault } : [{ type: 'patched', patch: input.patch }];
    }
    case 'dispatch':
      return [];
    case 'batchEnded': {
      const tip = state.tips.get(input.tip);
      if (!tip?.batch || tip.batches !== input.batch) return { refused: 'That batch is over.' };
      return afterBatch(state, tip, tip.batch, input.result);
    }
    case 'published':
      return [input];
    case 'grant':
      return grant(state, input.pool, input.amounts);
    case 'stop':
      return state.stopped ? [] : [{ type: 'stopped' }];
    case 'resume': {
      const waitingForHelp = [...state.pools].filter(([, { pause }]) => pause && pause.until === undefined);
      return [{ type: 'resumed' }, ...waitingForHelp.map(([pool]): Event => ({ type: 'unpaused', pool }))];
    }
    default: {
      const node = state.nodes.get(input.id);
      return node ? decideForNode(context, node, input) : { refused: `There is no task ${input.id}.` };
    }
  }
}

function decideForNode(context: Context, node: Node, input: Extract<Input, { id: string }>): Event[] | Refusal {
  const { state } = context;
  const { id } = input;
  switch (input.type) {
    case 'attemptEnded':
      if (!isWork(node) || !state.attempting.has(node) || node.attempts !== input.attempt) {
        return { refused: 'That attempt is over.' };
      }
      return [{ type: 'ended', id, ending: input.ending }, ...afterAttempt(context, node, input.ending)];
    case 'answer':
    case 'reject':
      if (node.status !== 'waiting') return { refused: `${id} is not waiting for an answer: it is ${node.status}.` };
      return [
        input.type === 'answer'
          ? { type: 'settled', id, status: 'done', output: { text: input.text } }
          : { type: 'settled', id, status: 'failed', reason: input.reason },
      ];
    case 'retry':
      if (node.status !== 'failed' && node.status !== 'blocked') {
        return { refused: `Only a failed or blocked task can be retried, and ${id} is ${node.status}.` };
      }
      if (node.parent && isOver(node.parent)) return { refused: `${id} is in ${node.spec.parent}, which has ended.` };
      return [...refill(state, node), { type: 'reopened', id }];
  }
}

function refill(state: State, node: Node): Event[] {
  if (!isWork(node)) return [];
  return (Object.keys(node.spec.budgets) as BudgetName[]).flatMap((budget): Event[] => {
    const amount = drawn(state, node, budget);
    return amount > 0 ? [{ type: 'granted', id: node.spec.id, budget, amount }] : [];
  });
}
