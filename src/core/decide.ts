import { afterAnswer } from './answers.ts';
import { grant } from './caps.ts';
import { edit } from './edit.ts';
import type { Event, Input, Refusal } from './events.ts';
import { afterBatch } from './landing.ts';
import { afterAttempt } from './outcomes.ts';
import type { Context } from './ports.ts';
import { extend, retry } from './retry.ts';
import { isWork, type Node } from './state.ts';
import { patchFault } from './validate.ts';

/** What an input means at once. It changes nothing; `step` adds what follows from it. */
export function decide(context: Context, input: Input): Iterable<Event> | Refusal {
  const { state } = context;
  switch (input.type) {
    case 'patch': {
      const fault = patchFault(state, input.patch);
      return fault ? { refused: fault } : [{ type: 'patched', patch: input.patch }];
    }
    case 'edit':
      return edit(state, input.edit);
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
      return node
        ? decideForNode(context, node, input)
        : { refused: `There is no task ${input.id}. \`slipway status\` lists them.` };
    }
  }
}

function decideForNode(context: Context, node: Node, input: Extract<Input, { id: string }>): Event[] | Refusal {
  const { state } = context;
  switch (input.type) {
    case 'attemptEnded': {
      if (!isWork(node) || !state.attempting.has(node) || node.attempts !== input.attempt) {
        return { refused: 'That attempt is over.' };
      }
      const ended: Event = { type: 'ended', id: input.id, ending: input.ending };
      return node.isRecalled ? [ended] : [ended, ...afterAttempt(context, node, input.ending)];
    }
    case 'answer':
    case 'reject':
      return afterAnswer(state, node, input);
    case 'retry':
      return retry(state, node);
    case 'extend':
      return extend(state, node, input.amount);
  }
}
