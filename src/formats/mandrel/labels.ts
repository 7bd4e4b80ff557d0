export type Stage = 'done' | 'blocked' | 'executing' | 'ready';

/** Labels are in lower case, as GitHub ignores their case. */
export function stageOf(labels: string[], isClosed: boolean): Stage {
  if (isClosed || labels.includes('agent::done')) return 'done';
  if (labels.includes('agent::blocked')) return 'blocked';
  return labels.includes('agent::executing') || labels.includes('agent::closing') ? 'executing' : 'ready';
}

/** What a child is if it is no story: `context::` marks the epic's own documents. */
export const otherKindOf = (labels: string[]): string | undefined =>
  labels.includes('type::story') ? undefined : labels.find((label) => /^(?:type|context)::/.test(label));

/** Only people with a role in the repository can set a label. */
export const isApproved = (labels: string[]): boolean =>
  labels.some((label) => label.startsWith('agent::') && label !== 'agent::review-spec');
