import { EventEmitter, once } from 'node:events';
import type { ActivitySlotInfo, CustomSlotSupplier, SlotPermit } from '@temporalio/worker';

/** In milliseconds. A coordinator asks again well within it, so only the place of one that is gone lapses. */
const PLACE_KEPT_FOR = 20_000;

/**
 * A worker's room for jobs, across all its queues. Temporal takes a slot for each poll, so with one supply for all, a
 * quiet queue would keep the others from being asked. Here each queue is polled while there is any room, and a job
 * that an earlier poll brings when there is none is declined.
 */
export class Slots {
  readonly #changes = new EventEmitter().setMaxListeners(0);
  /** Those that polls have brought, which is known a moment before they are `#working`. */
  readonly #brought = new Set<SlotPermit>();
  /** The jobs that wait for several slots, in the order in which they came. */
  readonly #line = new Map<string, { size: number; lapse: NodeJS.Timeout }>();
  #working = 0;

  constructor(readonly count: number) {}

  /** What is free, less what is kept for those who are in line before this job. Any other job comes after them all. */
  roomFor(job?: string): number {
    let room = this.count - this.#working;
    for (const [other, { size }] of this.#line) {
      if (other === job) break;
      room -= size;
    }
    return room;
  }

  /** Keeps slots for the job as they come free, or small jobs would take each one. Asking again keeps its place. */
  joinLine(job: string, size: number): void {
    clearTimeout(this.#line.get(job)?.lapse);
    this.#line.set(job, { size, lapse: setTimeout(() => this.leaveLine(job), PLACE_KEPT_FOR).unref() });
  }

  leaveLine(job: string): void {
    clearTimeout(this.#line.get(job)?.lapse);
    if (this.#line.delete(job)) this.#changes.emit('change');
  }

  /** A job takes all its slots at once, so no two can each hold a part of what the other waits for. */
  async during<T>(job: string, size: number, work: () => Promise<T>): Promise<T> {
    this.#working += size;
    this.leaveLine(job);
    try {
      return await work();
    } finally {
      this.#working -= size;
      this.#changes.emit('change');
    }
  }

  /** For one queue. */
  supplier(): CustomSlotSupplier<ActivitySlotInfo> {
    let polling: SlotPermit | undefined;
    const ended = (permit: SlotPermit) => {
      if (polling === permit) polling = undefined;
      this.#changes.emit('change');
    };
    return {
      type: 'custom',
      reserveSlot: async (_, signal) => {
        while (polling || this.roomFor() < 1 || this.#brought.size >= this.count)
          await once(this.#changes, 'change', { signal });
        polling = {};
        return polling;
      },
      tryReserveSlot: () => null,
      markSlotUsed: ({ permit }) => {
        this.#brought.add(permit);
        ended(permit);
      },
      releaseSlot: ({ permit }) => {
        this.#brought.delete(permit);
        ended(permit);
      },
    };
  }
}
