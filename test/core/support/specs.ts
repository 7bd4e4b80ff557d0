import { type GroupSpec, ROOT, type WaitSpec, type WorkSpec } from '../../../src/core/graph.ts';

export const START = 'start';

export const needing = (...ids: string[]) => ({ needs: ids.map((from) => ({ from })) });

export const claiming = (...paths: string[]) => ({ claim: { pools: ['jobs'], paths } });

const common = (id: string) => ({ id, parent: ROOT, needs: [], task: {} });

export const work = (id: string, more: Partial<WorkSpec> = {}): WorkSpec => ({
  ...common(id),
  kind: 'work',
  estimate: 1,
  ...claiming(),
  budgets: { retries: 0, repairs: 1, restarts: 1 },
  backoff: 1000,
  ...more,
});

/** Work that lands on the root's tip. */
export const edit = (id: string, more: Partial<WorkSpec> = {}) =>
  work(id, { tip: ROOT, ...more, landing: { mends: ['conflict', 'red'], ...more.landing } });

export const checkpoint = (id: string, rules = {}, more: Partial<WorkSpec> = {}) =>
  edit(id, { landing: { mends: ['conflict', 'red'], upFront: {}, checkpoint: rules }, ...more });

export const wait = (id: string, more: Partial<WaitSpec> = {}): WaitSpec => ({
  ...common(id),
  kind: 'wait',
  question: 'Go on?',
  ...more,
});

export const group = (id: string, more: Partial<GroupSpec> = {}): GroupSpec => ({
  ...common(id),
  kind: 'group',
  ...more,
});

export const root = (more: Partial<GroupSpec> = {}) =>
  group(ROOT, { parent: undefined, tip: { checkAt: 'landing', start: { commit: START } }, ...more });
