// The detached process that owns one job, so that the job outlives its coordinator.
import { markerOf } from './folder.ts';
import { supervise } from './supervise.ts';

const [folder = ''] = process.argv.slice(2);
// Its git commands inherit the marker too, so that a successor can end them.
process.env[markerOf(folder)] = '1';
await supervise(folder);
