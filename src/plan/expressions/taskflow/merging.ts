import { fieldsIn, jsonIn } from './json.ts';
import { bareError, isDone, SEPARATOR, type Step } from './steps.ts';
import { marker, NUMBER } from './verdicts.ts';

/** The output and the structured value of a map or a parallel phase. */
export function merge(calls: Step[]): { output: string; json: unknown[] } {
  const sections = calls.flatMap((call, index) => {
    const heading = `### [${index + 1}/${calls.length}] ${call.agent}`;
    if (isDone(call)) return `${heading}\n\n${call.output}`;
    return call.status === 'failed' ? `${heading} (failed)\n\n${bareError(call)}` : [];
  });
  return { output: sections.join(SEPARATOR), json: calls.filter(isDone).map(({ output }) => jsonIn(output) ?? output) };
}

/** What `{previous.output}` is in a reduce phase. */
export function sources(steps: Step[]): string {
  const done = steps.filter(isDone);
  if (done.length < 2) return done[0]?.output ?? '{previous.output}';
  return done.map(({ id, output }) => `### ${id}\n\n${output}`).join(SEPARATOR);
}

export function variants(entries: Step[]): string {
  return entries
    .map((entry, index) => `### Variant ${index + 1}${isDone(entry) ? `\n\n${entry.output}` : ' (failed)'}`)
    .join(SEPARATOR);
}

/** The number, from 1, of the variant that a judge's reply picks. */
export function winner(reply: string, entries: Step[]): number {
  const fields = fieldsIn(reply);
  const named = [fields.winner, fields.best, fields.choice, marker(reply, 'WINNER', NUMBER)]
    .filter((value) => typeof value === 'number' || (typeof value === 'string' && value.trim() !== ''))
    .map(Number)
    .find(Number.isFinite);
  const pick = Math.min(entries.length, Math.max(1, Math.floor(named ?? 1)));
  return entries[pick - 1]?.status === 'done' ? pick : entries.findIndex(isDone) + 1;
}

/** A call's reply, followed by those of the sub-tasks that it spawned. */
export function withSpawned({ output, parts }: Step): string {
  if (parts.length === 0) return output;
  const reports = parts.map((child, index) => {
    const whole = child.agent ? withSpawned(child) : child.output;
    const reply = isDone(child) ? whole : `(spawned child failed: ${bareError(child)})`;
    return `### spawned child ${index + 1} (${child.agent || '(subflow)'})\n${reply}`;
  });
  return `${output}\n\n<!-- ctx_spawn: ${parts.length} child report(s) -->\n${reports.join('\n\n')}`;
}
