// The detached process that owns a job, so that the job outlives its coordinator. `crew.ts` hands it one at a time.
import { Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { markerOf } from './folder.ts';
import { supervise } from './supervise.ts';

// A coordinator that dies breaks the line. The job goes on, and then nothing keeps this process.
const ignore = () => {};
const line = new Socket({ fd: 3 }).on('error', ignore);

createInterface(line)
  .on('error', ignore)
  .on('line', async (text) => {
    const folder: string = JSON.parse(text);
    process.chdir(folder);
    // Its git commands inherit the marker too, so that a successor can end them.
    process.env[markerOf(folder)] = '1';
    await supervise(folder);
    delete process.env[markerOf(folder)];
    line.write('\n');
  });
