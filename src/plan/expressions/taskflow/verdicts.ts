import { fieldsIn, isObject } from './json.ts';
import { isDone, outputOf, type Step } from './steps.ts';

export interface Verdict {
  pass: boolean;
  reason?: string;
}

export const NUMBER = String.raw`\d+(?:\.\d+)?|\.\d+`;
const BLOCKING = /block|fail|stop|reject|halt/i;

/** The value of the last `LABEL: value` in a reply, as taskflow reads it. Only where there is none may the label have emphasis. */
export function marker(reply: string, label: string, value: string): string | undefined {
  const last = (pattern: string) => [...reply.matchAll(new RegExp(pattern, 'gi'))].at(-1)?.[1];
  return (
    last(`${label}\\s*[:=]\\s*(?:[*_~\`]+\\s*)?(?:#\\s*(?=\\d))?(${value})`) ??
    last(`(?<![a-z])${label}[\\s*_~\`]*[:=][\\s*_~\`#]*(${value})(?![a-z\\d])`)
  );
}

export const reasonIn = ({ reason }: Record<string, unknown>) =>
  (typeof reason === 'string' && reason.trim()) || undefined;

export function statedVerdict(fields: Record<string, unknown>): boolean | undefined {
  const flag = [fields.continue, fields.pass].find((value) => typeof value === 'boolean');
  return flag ?? (typeof fields.verdict === 'string' ? !BLOCKING.test(fields.verdict) : undefined);
}

export function markedVerdict(reply: string): boolean | undefined {
  const word = marker(reply, 'VERDICT', `pass|ok|${BLOCKING.source}`);
  return word === undefined ? undefined : !BLOCKING.test(word);
}

export function verdictIn(reply: string): Verdict {
  const fields = fieldsIn(reply);
  const stated = statedVerdict(fields);
  if (stated !== undefined) return { pass: stated, reason: reasonIn(fields) };
  const marked = markedVerdict(reply);
  return marked === undefined ? { pass: false, reason: 'the reply holds no verdict' } : { pass: marked };
}

/** A gate, or an approval with its verdict. */
type Gate = Step & { verdict?: Verdict };

/** An `ask` as the approval phase that it stands for. */
export function approval(ask: Step): Gate {
  if (!isDone(ask)) return ask;
  if (!ask.rejected) {
    const output = ask.output === 'approved' ? '(approve)' : ask.output.trim() || '(edit)';
    return { ...ask, output, verdict: { pass: true } };
  }
  const note = ask.output.replace(/^rejected:?/, '').trim();
  return { ...ask, output: note || '(reject)', verdict: { pass: false, reason: note || 'a person rejected it' } };
}

function verdictOf({ verdict, result, output }: Gate): Verdict {
  if (verdict) return verdict;
  // A scored gate's verdict is in its structured value, whatever its judge wrote.
  const pass = isObject(result) ? statedVerdict(result) : undefined;
  if (pass === undefined) return verdictIn(output);
  return { pass, reason: /^BLOCK \((.*)\)/.exec(output)?.[1] ?? reasonIn(fieldsIn(output)) };
}

export const blocker = (gates: Gate[]) => gates.find((gate) => isDone(gate) && !verdictOf(gate).pass);

/** A flow's result. The phase that should give it is the last of `phases`. */
export function flowResult(phases: Step[], gates: Gate[]): string {
  const blocking = blocker(gates);
  if (blocking) {
    const { reason } = verdictOf(blocking);
    return `The flow was blocked.${reason ? `\nReason: ${reason}` : ''}\n\n${blocking.output}`;
  }
  const phase = phases.findLast(isDone) ?? phases.at(-1);
  const output = phase && outputOf(phase);
  return output === undefined || (phase?.status === 'failed' && !phase.agent && !phase.output) ? '(no output)' : output;
}
