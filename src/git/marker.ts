import type { Spot, StatusField } from '../plan/plan.ts';
import { carryStatuses, setDone, setOpen } from './statuses.ts';
import { mergeLists, tick } from './ticks.ts';

/** How a list says what is done. */
interface Marker {
  /** `earlier` is a version of the list that may have some of these marks already. */
  mark(content: Buffer, spots: Spot[], earlier?: Buffer): Buffer;
  unmark(content: Buffer, spots: Spot[]): Buffer;
  /** Brings together two edits of one list. Where they disagree, `ours` wins. */
  merge(base: Buffer, ours: Buffer, theirs: Buffer): Buffer;
}

const linesAmong = (spots: Spot[]) => spots.filter((spot) => typeof spot === 'number');

const BOXES: Marker = {
  mark: (content, spots) => tick(content, linesAmong(spots)),
  unmark: (content, spots) => tick(content, linesAmong(spots), '[ ]'),
  merge: mergeLists,
};

/** A list without a status field has boxes. */
export const markerOf = (field: StatusField | undefined): Marker =>
  field
    ? {
        mark: (content, spots, earlier) => setDone(content, spots, field, earlier),
        unmark: (content, spots) => setOpen(content, spots, field),
        merge: (base, ours, theirs) => carryStatuses(base, ours, theirs, field),
      }
    : BOXES;
