// The least that Node can do for a command: no plan, coordinator, lock or job's folder. Usage: floor.mjs COUNT [bare]
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fsyncSync, mkdtempSync, openSync, readdirSync, rmdirSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { leasePorts } from '../../dist/system/ports.js';

const [count, isBare] = process.argv.slice(2);
const journal = openSync(`floor-${process.pid}.log`, 'a');

/** Its output comes through pipes, as it has to be masked. */
function shell(env) {
  const child = spawn('/bin/sh', ['-c', 'true'], { env, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  return once(child, 'close');
}

async function keepingPromises() {
  const TMPDIR = mkdtempSync(join(tmpdir(), 'slipway-floor-'));
  const ports = await leasePorts();
  await shell({ TMPDIR, SLIPWAY_PORT: ports?.first });
  // Any look for leftover processes begins with this.
  if (process.platform === 'linux') readdirSync('/proc');
  ports?.release();
  rmdirSync(TMPDIR);
  // One commit holds this command's end and the next one's start.
  writeSync(journal, 'done\n');
  fsyncSync(journal);
}

for (let done = 0; done < Number(count); done++) await (isBare ? shell({}) : keepingPromises());
