import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { unreadNotes } from '../../notes.ts';
import type { ToolCall, ToolReply } from '../../tools.ts';
import { MOST_INLINE, type Pulse, type Ticket } from '../wire.ts';
import type { Fleet } from './fleet.ts';
import { atDesk } from './leg.ts';
import type { Trail } from './trail.ts';

/** What only the engine knows of a job. */
export interface Liaison {
  /** The files and commits of other tasks that it reads. */
  brings: string[];
  commits: string[];
  tools: string[];
  withheld: string[];
  call(name: string, input: unknown): Promise<ToolReply>;
}

interface Line {
  fleet: Fleet;
  worker: string;
  ticket: Ticket;
  trail: Trail;
  liaison: Liaison;
}

/** While a job is at work: takes its log, and passes on notes and the replies of tools. */
export async function exchange(line: Line, pulse: Pulse): Promise<void> {
  const { fleet, worker, ticket } = line;
  const { call } = pulse;
  await takeLog(line, pulse);
  await passNotes(line);
  if (call) await atDesk(fleet, worker, 'reply', ticket, call.id, await replyTo(line, call));
}

async function takeLog({ fleet, worker, ticket, trail }: Line, { logged, tail }: Pulse): Promise<void> {
  const end = Buffer.from(tail, 'base64');
  const { mirrored } = trail;
  if (mirrored < logged - end.length)
    trail.mirror(Buffer.from(await atDesk(fleet, worker, 'read', ticket, mirrored), 'base64'), mirrored);
  trail.mirror(end, logged - end.length);
}

async function passNotes({ fleet, worker, ticket, trail }: Line): Promise<void> {
  for (const { id, file, take } of unreadNotes(trail.folder)) {
    const { told } = trail.progress;
    if (told.includes(id) || existsSync(trail.files.deaf)) continue;
    const isHeard = await atDesk(fleet, worker, 'tell', ticket, readFileSync(file, 'utf8'));
    if (!isHeard) writeFileSync(trail.files.deaf, '');
    else if (take()) trail.keep({ told: [...told, id] });
  }
}

/** A call stays in the pulse until its worker has the reply, and is made only once. */
async function replyTo({ trail, liaison }: Line, { id, name, input }: ToolCall): Promise<ToolReply> {
  const { replied } = trail.progress;
  if (replied?.id === id) return replied.reply;
  const whole = await liaison.call(name, input);
  const fits = Buffer.byteLength(JSON.stringify(whole)) <= MOST_INLINE;
  const reply = fits ? whole : { refused: 'The reply is over 1 MB, which cannot reach this machine. Ask for less.' };
  trail.keep({ replied: { id, reply } });
  return reply;
}
