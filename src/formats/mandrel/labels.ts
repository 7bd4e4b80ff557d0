export type Stage = 'done' | 'blocked' | 'executing' | 'ready';

export const LABELS = {
  review: 'agent::review-spec',
  ready: 'agent::ready',
  executing: 'agent::executing',
  closing: 'agent::closing',
  blocked: 'agent::blocked',
  done: 'agent::done',
};

/** Labels are in lower case, as GitHub ignores their case. */
export function stageOf(labels: string[], isClosed: boolean): Stage {
  if (isClosed || labels.includes(LABELS.done)) return 'done';
  if (labels.includes(LABELS.blocked)) return 'blocked';
  return labels.includes(LABELS.executing) || labels.includes(LABELS.closing) ? 'executing' : 'ready';
}

/** What a child is if it is no story: `context::` marks the epic's own documents. */
export const otherKindOf = (labels: string[]): string | undefined =>
  labels.includes('type::story') ? undefined : labels.find((label) => /^(?:type|context)::/.test(label));

/** Only people with a role in the repository can set a label. */
export const isApproved = (labels: string[]): boolean =>
  labels.some((label) => label.startsWith('agent::') && label !== LABELS.review);
