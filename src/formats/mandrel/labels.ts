export type Stage = 'done' | 'blocked' | 'executing' | 'ready';

/** Labels are in lower case, as GitHub ignores their case. */
export function stageOf(labels: string[], isClosed: boolean): Stage {
  if (isClosed || labels.includes('agent::done')) return 'done';
  if (labels.includes('agent::blocked')) return 'blocked';
  return labels.includes('agent::executing') || labels.includes('agent::closing') ? 'executing' : 'ready';
}

/** A child is a story unless a label says that it is something else, such as the epic's spec. */
export const marksStory = (labels: string[]): boolean =>
  labels.includes('type::story') || !labels.some((label) => /^(?:type|context)::/.test(label));
