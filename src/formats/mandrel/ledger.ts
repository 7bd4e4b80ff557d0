import { join } from 'node:path';
import { z } from 'zod';
import { parseJson } from '../../plan/answers/returns.ts';
import { readText } from '../syntax/text.ts';

const Line = z.object({
  kind: z.literal('emitted'),
  event: z.string(),
  ts: z
    .string()
    .refine((time) => !Number.isNaN(Date.parse(time)))
    .optional()
    .catch(undefined),
  payload: z.object({
    storyId: z.int().positive(),
    ok: z.boolean().optional().catch(undefined),
    failedGate: z.string().optional().catch(undefined),
  }),
});

/** A line about listeners, or about something other than a story. */
const Other = z.union([
  z.object({ kind: z.enum(['completed', 'failed']) }),
  z.object({ kind: z.literal('emitted'), event: z.string().regex(/^(?!story\.dispatch\.)/) }),
]);

/** What mandrel's ledger last says of a story. */
export interface Trail {
  isInFlight: boolean;
  lastEventAt?: string;
  failedGate?: string;
  /** Every gate that it has failed. */
  failures: { gate: string; at: string }[];
}

export type Ledger = Map<number, Trail>;

/** Lines that make no sense are skipped, as its writer may be in the middle of one. */
export async function readLedger(root: string, epic: number, warn: (text: string) => void): Promise<Ledger> {
  const file = join(root, 'temp', `epic-${epic}`, 'lifecycle.ndjson');
  const lines = ((await readText(file)) ?? '').split(/\r\n?|\n/);
  const skipped: number[] = [];
  const ledger: Ledger = new Map();
  for (const [index, line] of lines.entries()) {
    const value = parseJson(line);
    const record = Line.safeParse(value).data;
    if (!record && line.trim() !== '' && !Other.safeParse(value).success) skipped.push(index + 1);
    if (!record) continue;
    const { event, ts, payload } = record;
    const trail = ledger.get(payload.storyId) ?? { isInFlight: false, failures: [] };
    ledger.set(payload.storyId, trail);
    if (event === 'story.dispatch.start') trail.isInFlight = true;
    if (event === 'story.dispatch.end') trail.isInFlight = false;
    if (event === 'close-validate.end') trail.failedGate = payload.ok === false ? payload.failedGate : undefined;
    if (event === 'close-validate.end' && trail.failedGate && ts)
      trail.failures.push({ gate: trail.failedGate, at: ts });
    if (event.startsWith('story.') && ts) trail.lastEventAt = ts;
  }
  const others = skipped.length > 1 ? `, as are ${skipped.length - 1} more` : '';
  if (skipped.length > 0) warn(`${file}:${skipped[0]}: this line is no ledger record, and is skipped${others}.`);
  return ledger;
}

export const inFlightOf = (ledger: Ledger): number[] =>
  [...ledger].flatMap(([story, { isInFlight }]) => (isInFlight ? story : [])).sort((a, b) => a - b);
