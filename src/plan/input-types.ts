// With no schema library, which every command that opens a run would have to load.

export const INPUT_NAME = /^[A-Za-z_][\w-]*$/;

/** `wanted` finishes the sentence "it must be …". */
export const INPUT_TYPES = {
  string: {
    wanted: 'text (quote it if it looks like a number or a boolean)',
    fits: (value: unknown) => typeof value === 'string',
  },
  number: { wanted: 'a number', fits: Number.isFinite },
  integer: { wanted: 'a whole number', fits: Number.isSafeInteger },
  boolean: { wanted: 'true or false', fits: (value: unknown) => typeof value === 'boolean' },
  any: { wanted: 'anything', fits: (_: unknown) => true },
};
