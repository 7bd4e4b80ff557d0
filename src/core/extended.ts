/**
 * `{ ...base, ...more }`, for what is made once for each task. On Node 20, a spread that is followed by new keys gives
 * each object a shape of its own, which takes ten times as long, and much memory.
 */
export const extended = <Base extends object, const More extends object>(base: Base, more: More): Base & More =>
  Object.assign({}, base, more);
