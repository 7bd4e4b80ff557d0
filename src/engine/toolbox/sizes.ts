import * as z from 'zod';

/** A check of how large text is, or any other value as JSON. */
export const atMost = (kibibytes: number) =>
  z.refine<unknown>(
    (value) => Buffer.byteLength(typeof value === 'string' ? value : (JSON.stringify(value) ?? '')) <= kibibytes * 1024,
    `is larger than ${kibibytes} KiB; shorten it, or put it in a file and name that`,
  );

export const text = (kibibytes: number) => z.string().regex(/\S/, 'is empty').check(atMost(kibibytes));
