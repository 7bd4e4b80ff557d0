import { appendFileSync } from 'node:fs';
import type { Activity } from '../agents/agent.ts';
import { readFrom } from '../system/files.ts';
import type { Mask } from '../system/secrets.ts';

export type Logged = Activity & { at: number; isHitch?: boolean };

const LONGEST_TEXT = 8000;
const MOST_OUTPUT = 16 << 20;

export const clipped = (text: string): string =>
  text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT)}…` : text;

export function activityWriter(file: string, mask: Mask): (activity: Activity) => void {
  let output = 0;
  const append = (activity: Activity) => {
    try {
      appendFileSync(file, `${JSON.stringify({ at: Date.now(), ...activity })}\n`);
    } catch {
      // On a full disk, the supervisor has to live to end the job's processes.
    }
  };
  return (activity) => {
    if (!('text' in activity)) return append(activity);
    if (activity.type === 'output' && output > MOST_OUTPUT) return;
    const [type, text] = [activity.type, mask(activity.text)];
    append({ type, text: clipped(text) });
    if (type !== 'output') return;
    output += Math.min(text.length, LONGEST_TEXT) + 50;
    if (output > MOST_OUTPUT) append({ type: 'notice', text: 'The log is full, so further output is left out of it.' });
  };
}

/** Each call gives what was logged since the one before. A line that is still being written waits for the next. */
export function activityReader<Line = Logged>(file: string): () => Line[] {
  let offset = 0;
  return () => {
    const bytes = readFrom(file, offset);
    const whole = bytes.lastIndexOf('\n') + 1;
    offset += whole;
    return bytes
      .toString('utf8', 0, whole)
      .split('\n')
      .flatMap(parse<Line>);
  };
}

/** What holds a job up, if that is the last word in its log. */
export function hitchIn(file: string): string | undefined {
  const last = readFrom(file, -LONGEST_TEXT)
    .toString()
    .split('\n')
    .flatMap(parse<Logged>)
    .at(-1);
  return last?.isHitch && 'text' in last ? last.text : undefined;
}

function parse<Line>(line: string): Line[] {
  try {
    return [JSON.parse(line)];
  } catch {
    return []; // Torn by a crash.
  }
}
