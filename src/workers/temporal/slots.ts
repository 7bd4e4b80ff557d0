import { EventEmitter, once } from 'node:events';
import type { ActivitySlotInfo, CustomSlotSupplier, SlotPermit } from '@temporalio/worker';

/**
 * A worker's room for jobs, across all its queues. Temporal takes a slot for each poll, so with one supply for all, a
 * quiet queue would keep the others from being asked. Here each queue is polled while there is any room, and a job
 * that an earlier poll brings when there is none is declined.
 */
export class Slots {
  readonly #changes = new EventEmitter().setMaxListeners(0);
  /** Those that polls have brought, which is known a moment before they are `#working`. */
  readonly #brought = new Set<SlotPermit>();
  #working = 0;

  constructor(readonly count: number) {}

  get isFull(): boolean {
    return this.#working >= this.count;
  }

  async during<T>(work: () => Promise<T>): Promise<T> {
    this.#working++;
    try {
      return await work();
    } finally {
      this.#working--;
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
        while (polling || this.isFull || this.#brought.size >= this.count)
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
