import { createInterface } from 'node:readline';

export const isAttended = (): boolean => process.stdin.isTTY && process.stderr.isTTY && !process.stdin.readableEnded;

/** One line from the terminal. Undefined at the end of input, or when `signal` is aborted. */
export function ask(question: string, signal?: AbortSignal): Promise<string | undefined> {
  // The terminal stays in its own line mode, so Ctrl-C remains a signal.
  const lines = createInterface({ input: process.stdin, terminal: false, signal });
  process.stderr.write(question);
  return new Promise((resolve) => {
    lines.once('line', (line) => {
      resolve(line.trim());
      lines.close();
    });
    lines.once('close', () => resolve(undefined));
  });
}
