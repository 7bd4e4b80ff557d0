import type { Event, Input, Refusal } from './events.ts';
import { sendBack } from './send-backs.ts';
import { isWork, type Node, type State } from './state.ts';

/** What a person's word does to a node that waits for it. */
export function afterAnswer(
  state: State,
  node: Node,
  input: Extract<Input, { type: 'answer' | 'reject' }>,
): Event[] | Refusal {
  const { id } = node.spec;
  const { options, approving, approvers } = node.choice ?? {};
  const { by, generation = node.generation } = input;
  if (node.status !== 'waiting') {
    return { refused: `${id} is not waiting for an answer: it is ${node.status}. \`slipway inbox\` shows what is.` };
  }
  if (generation !== node.generation) {
    return {
      refused: `That question of ${id} is out of date: the work before it has been done again since. \`slipway inbox\` shows the new one.`,
    };
  }
  if (approvers?.length && !approvers.includes(by ?? '')) {
    return {
      refused: `Only ${approvers.join(' or ')} can answer ${id}, and you are ${by ?? 'not named'}. Leave it to them, or give your name with --as.`,
    };
  }
  if (input.type === 'reject') return rejection(state, node, input.reason, by);

  const text = options ? optionMeant(options, input.text) : input.text;
  if (text === undefined) return { refused: `${id} takes one of these answers: ${options?.join(', ')}.` };
  if (node.about === 'work' && text.trim() === '')
    return { refused: `The answer to ${id} is blank. Its agent goes on from your words, so give some.` };
  if (approving && !approving.includes(text)) return rejection(state, node, `rejected: ${text}`, by);
  const answered: Event = { type: 'answered', id, text, by };
  if (node.about) return [answered];
  const done: Event = { type: 'settled', id, status: 'done', output: { text } };
  if (!node.spec.aside) return [answered, done];
  // The person did the work, and what lands is only the record of that.
  return [answered, { type: 'attested', id }, isWork(node) && node.spec.landing ? { type: 'queued', id } : done];
}

const optionMeant = (options: string[], text: string): string | undefined =>
  options.find((option) => option === text) ??
  options.find((option) => option.toLowerCase() === text.trim().toLowerCase());

function rejection(state: State, node: Node, reason: string, by: string | undefined): Event[] {
  const { spec, about } = node;
  const { id } = spec;
  const failed: Event = { type: 'settled', id, status: 'failed', reason, rejected: true };
  if (about || spec.kind !== 'wait') return [failed];
  const answered: Event = { type: 'answered', id, text: reason, by };
  if (spec.sendBack) return [answered, ...sendBack(state, node, { to: spec.sendBack.to, reason })];
  if (!spec.takesRejection) return [answered, failed];
  return [answered, { type: 'settled', id, status: 'done', output: { text: reason }, rejected: true }];
}
