import * as z from 'zod';
import { RefusalError } from '../errors.ts';

const id = z.string();
const node = z.record(z.string(), z.unknown());
const command = <const Op extends string, Shape extends z.ZodRawShape>(op: Op, shape: Shape) =>
  z.strictObject({ op: z.literal(op), ...shape });

export const commandSchema = z.discriminatedUnion('op', [
  command('add', { node, group: id.nullish() }),
  command('drop', { id, dependents: z.enum(['drop', 'detach']) }),
  command('reparent', { id, deps: z.array(id) }),
  command('retry', { id, node }),
  command('cancel', { id }),
  command('requeue', { id, amend: node.nullish() }),
  command('attest', { ref: id }),
  command('complete', { reason: z.string() }),
  command('context', { id, note: z.string(), deliver: z.enum(['auto', 'live', 'next']).default('auto') }),
  command('amend', { id, text: z.string() }),
  command('replan', { sections: z.array(node) }),
  command('finding', { message: z.string(), blocking: z.boolean().default(false), id: id.nullish() }),
]);

const MOST_COMMANDS = 1000;

const envelopeSchema = z.strictObject({
  version: z.number().nullish(),
  author: z.enum(['planner', 'monitor']).default('planner'),
  commands: z.array(commandSchema).max(MOST_COMMANDS).default([]),
  completion: z.boolean().nullish(),
  message: z.string().nullish(),
  reason: z.string().nullish(),
});

export type Envelope = z.input<typeof envelopeSchema>;
export type WrittenCommand = z.output<typeof commandSchema>;

const MONITORS_MAY = ['add', 'retry', 'cancel', 'requeue', 'context', 'finding'];

export const commandName = (index: number, { op }: { op: string }): string => `Command ${index + 1} (${op})`;

export function readEnvelope(value: unknown): { author: string; commands: WrittenCommand[]; verdict?: string } {
  const { data, error } = envelopeSchema.safeParse(value);
  if (error) {
    const faults = error.issues.map(({ path, message }) => {
      const [field, index, ...rest] = path;
      const op = (value as { commands?: { op?: unknown }[] } | null)?.commands?.[Number(index)]?.op;
      const where =
        field === 'commands' && index !== undefined ? [commandName(Number(index), { op: String(op) }), ...rest] : path;
      return `${where.join(', ') || 'The envelope'}: ${message}`;
    });
    throw new RefusalError(
      `The edit is malformed, and nothing was changed. Correct this, and send it again:\n${faults.join('\n')}`,
    );
  }

  const { version, author, commands, completion, message, reason } = data;
  const hasVerdict = (completion ?? message ?? reason ?? undefined) !== undefined;
  if (commands.length > 0 && version !== 1) throw new RefusalError('An envelope with commands needs "version": 1.');
  if (commands.length === 0 && !hasVerdict)
    throw new RefusalError('The envelope holds no command and no verdict. Give it `commands`, or a `message`.');
  const index = author === 'monitor' ? commands.findIndex(({ op }) => !MONITORS_MAY.includes(op)) : -1;
  const forbidden = commands[index];
  if (forbidden) {
    throw new RefusalError(
      `${commandName(index, forbidden)} is refused: a monitor may only ${MONITORS_MAY.join(', ')}. Raise a finding, and leave the rest to the planner.`,
    );
  }
  if (author === 'monitor' && completion)
    throw new RefusalError('A monitor may not declare the run complete. Leave `completion` out.');
  const verdict = [message, reason].filter(Boolean).join('\n') || (completion ? 'complete' : 'go on');
  return { author, commands, verdict: hasVerdict ? verdict : undefined };
}
