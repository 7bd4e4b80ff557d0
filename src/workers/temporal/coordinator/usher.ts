import { type Booking, nameIn, ROLL, slotsIn } from '../wire.ts';
import type { Fleet } from './fleet.ts';
import { atDesk } from './leg.ts';

/** In milliseconds. A dead worker stays on the roll for minutes, and must not cost the job its place with a live one. */
const TO_ANSWER = 5000;

/**
 * Finds a worker for a job that takes several slots. A queue for each size would multiply those that a worker polls, so
 * the workers are asked. The job stands in line at only one, which keeps the others at work, but goes to any that has room.
 */
export class Usher {
  #inLineAt: string | undefined;
  /** Those that had room and could not take the job. Each other worker is tried before they are again. */
  readonly #unable = new Set<string>();

  /** Of those that have room, `preferred` is taken. */
  constructor(
    readonly fleet: Fleet,
    readonly booking: Booking & { slots: number },
    readonly preferred?: string,
  ) {}

  /** `desk` has room now. Without `isServed`, no worker could ever take the job. */
  async look(): Promise<{ desk?: string; isServed: boolean }> {
    const offers = await this.#offers();
    if (offers.every(({ worker }) => this.#unable.has(worker))) this.#unable.clear();
    const able = offers.filter(({ worker }) => !this.#unable.has(worker));
    const free = able.filter(({ room }) => room >= this.booking.slots);
    const choice = free.length > 0 ? free : able;
    const named = (name?: string) => choice.find(({ worker }) => worker === name);
    const best = named(this.#inLineAt) ?? named(this.preferred) ?? choice[0];
    if (!best) return { isServed: false };
    // Its answer is the one that counts, as another job may have joined that line meanwhile.
    const room = best.worker === this.#inLineAt ? best.room : await this.#moveTo(best.worker);
    return { desk: (room ?? 0) >= this.booking.slots ? best.worker : undefined, isServed: true };
  }

  /** The worker that was found cannot take the job. */
  passOver(worker: string): void {
    this.#unable.add(worker);
  }

  async leave(): Promise<void> {
    if (this.#inLineAt) await this.#ask(this.#inLineAt, false);
    this.#inLineAt = undefined;
  }

  async #moveTo(worker: string): Promise<number | null> {
    await this.leave();
    this.#inLineAt = worker;
    return this.#ask(worker, true);
  }

  /** The roomiest comes first. */
  async #offers(): Promise<{ worker: string; room: number }[]> {
    const large = (await this.fleet.roster(ROLL)).filter((identity) => slotsIn(identity) >= this.booking.slots);
    const offers = await Promise.all(
      [...new Set(large.map(nameIn))].map(async (worker) => {
        const room = await this.#ask(worker, worker === this.#inLineAt);
        return room === null ? [] : [{ worker, room }];
      }),
    );
    return offers.flat().sort((one, other) => other.room - one.room);
  }

  /** One that was silent is still asked, so that its return is seen, but is not waited for. */
  async #ask(worker: string, isInLine: boolean): Promise<number | null> {
    const { client, terms, silent } = this.fleet;
    const hurried = { client, terms: { ...terms, timeout: TO_ANSWER } };
    const answer = atDesk(hurried, worker, 'room', this.booking, isInLine).then(
      (room) => {
        silent.delete(worker);
        return room;
      },
      () => {
        silent.add(worker);
        return null;
      },
    );
    return silent.has(worker) ? null : answer;
  }
}
