import { createInterface } from 'node:readline';
import { isYes } from '../engine/actions/people.ts';
import { fit, plain } from './print/terminal.ts';

export const isAttended = (): boolean => process.stdin.isTTY && process.stderr.isTTY && !process.stdin.readableEnded;

/** One line from the terminal. Undefined at the end of input, or when `signal` is aborted. */
export function ask(question: string, signal?: AbortSignal): Promise<string | undefined> {
  // The terminal stays in its own line mode, so Ctrl-C remains a signal.
  const lines = createInterface({ input: process.stdin, terminal: false, signal });
  process.stderr.write(fit(question, process.stderr));
  return new Promise((resolve) => {
    lines.once('line', (line) => {
      resolve(line.trim());
      lines.close();
    });
    lines.once('close', () => resolve(undefined));
  });
}

/** Yes or no, where Enter gives `usual`. The end of input is a no. */
export async function confirm(question: string, usual: boolean): Promise<boolean> {
  const reply = await ask(`${plain(question)} ${usual ? '[Y/n]' : '[y/N]'} `);
  return reply === '' ? usual : isYes(reply ?? '');
}
