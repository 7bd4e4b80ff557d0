import { createHash } from 'node:crypto';

/** Of a value as JSON. Caches and journals hold these, so how it is made cannot change. */
export const digest = (value: unknown): string =>
  createHash('sha256')
    .update(JSON.stringify(value) ?? '')
    .digest('hex');
