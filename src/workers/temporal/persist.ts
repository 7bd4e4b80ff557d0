import { setTimeout as sleep } from 'node:timers/promises';

const [FIRST_WAIT, LONGEST_WAIT] = [250, 8000];

/** Trying again would not help. */
export class HopelessError extends Error {}

/** The message with those of its causes, which is where Temporal's errors say what happened. */
export function inFull(error: unknown): string {
  const { message, cause } = error as Error;
  return cause instanceof Error ? `${message}: ${inFull(cause)}` : message;
}

/** Tries for as long as `mayGoOn` says, as a network comes back by itself. */
export async function persist<T>(action: () => Promise<T>, mayGoOn: (error: unknown) => boolean): Promise<T> {
  for (let wait = FIRST_WAIT; ; wait = Math.min(2 * wait, LONGEST_WAIT)) {
    try {
      return await action();
    } catch (error) {
      if (error instanceof HopelessError || !mayGoOn(error)) throw error;
    }
    await sleep(wait);
  }
}
