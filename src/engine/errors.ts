/** A request that cannot be met as it stands. Nothing was changed, and the message says what to do. */
export class RefusalError extends Error {
  override readonly name = 'RefusalError';
}

export { PlanError } from '../plan/problem.ts';
