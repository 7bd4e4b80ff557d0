import type { Surroundings } from '../../../src/plan/running/delivery.ts';
import { portsOf } from '../../../src/plan/running/ports.ts';

/** Every delivery is kept whole in the journal. */
export const surroundings = (): Omit<Surroundings, 'state'> => ({
  inputs: {},
  run: { id: 'run', cwd: '/', temp: '/temp', data: '/data' },
  load: (output) => output ?? { text: '' },
  keep: (delivery) => delivery,
});

export const nextInGroup = portsOf(surroundings()).next;
