import { join } from 'node:path';
import { z } from 'zod';
import { readText } from '../text.ts';
import { jsonOrNothing } from './json.ts';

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

/** What mandrel's ledger last says of a story. */
export interface Trail {
  isInFlight: boolean;
  lastEventAt?: string;
  failedGate?: string;
}

export type Ledger = Map<number, Trail>;

/** Lines that make no sense are skipped, as its writer may be in the middle of one. */
export async function readLedger(root: string, epic: number): Promise<Ledger> {
  const text = (await readText(join(root, 'temp', `epic-${epic}`, 'lifecycle.ndjson'))) ?? '';
  const ledger: Ledger = new Map();
  for (const line of text.split(/[\r\n]+/)) {
    const record = Line.safeParse(jsonOrNothing(line)).data;
    if (!record) continue;
    const { event, ts, payload } = record;
    const trail = ledger.get(payload.storyId) ?? { isInFlight: false };
    ledger.set(payload.storyId, trail);
    if (event === 'story.dispatch.start') trail.isInFlight = true;
    if (event === 'story.dispatch.end') trail.isInFlight = false;
    if (event === 'close-validate.end') trail.failedGate = payload.ok === false ? payload.failedGate : undefined;
    if (event.startsWith('story.') && ts) trail.lastEventAt = ts;
  }
  return ledger;
}

export const inFlightOf = (ledger: Ledger): number[] =>
  [...ledger].flatMap(([story, { isInFlight }]) => (isInFlight ? story : [])).sort((a, b) => a - b);
