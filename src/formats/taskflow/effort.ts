import { fileError } from '../../plan/problem.ts';
import { MOST_BYTES, MOST_MEGABYTES } from '../syntax/text.ts';

const SPLIT = 'split it into flows that run one after another';
const EACH_USE = 'counting each use; repeat one with a `map` phase instead';
const LIMITS = {
  steps: [20_000_000, `the order among its phases takes over 20,000,000 steps to work out; ${SPLIT}`],
  waits: [500_000, `its phases have over 500,000 dependencies, counting the gates before each; ${SPLIT}`],
  uses: [5000, `it comes to over 5,000 saved flows, ${EACH_USE}`],
  characters: [MOST_BYTES, `it comes to over ${MOST_MEGABYTES} MB of saved flows, ${EACH_USE}`],
} as const;

/** No PlanError, which would fail only the phase that runs a child flow. */
class TooLarge extends Error {}

/** What translating a flow has cost. Gates, reworks and saved flows make that grow faster than the file. */
export class Effort {
  readonly #spent = { steps: 0, waits: 0, uses: 0, characters: 0 };

  spend(unit: keyof typeof LIMITS, amount = 1): void {
    const [most, message] = LIMITS[unit];
    this.#spent[unit] += amount;
    if (this.#spent[unit] > most) throw new TooLarge(message);
  }
}

/** A flow that costs too much is a fault of `file` as a whole. */
export function withinLimits<Result>(file: string, read: () => Result): Result {
  try {
    return read();
  } catch (error) {
    throw error instanceof TooLarge ? fileError(file, `the flow is too large: ${error.message}`) : error;
  }
}
