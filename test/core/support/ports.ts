import { portsOf } from '../../../src/plan/policies.ts';

/** The real ports, with every delivery kept whole in the journal. */
export const realPorts = portsOf({
  inputs: {},
  run: { id: 'run', cwd: '/', temp: '/temp', data: '/data' },
  load: (output) => output ?? { text: '' },
  keep: (delivery) => delivery,
});

export const nextInGroup = realPorts.next;
