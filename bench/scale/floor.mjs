// The least that Node can do for a command, with no plan and no coordinator. Usage: floor.mjs COUNT LEVEL
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fsyncSync, mkdirSync, mkdtempSync, openSync, readdirSync, rmdirSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { writeWhole } from '../../dist/system/files.js';
import { leasePorts } from '../../dist/system/ports.js';

const [count, level] = process.argv.slice(2);
const journal = openSync(`floor-${process.pid}.log`, 'a');

/** Each does what the one before does, and more. */
const levels = {
  /** Its output comes through pipes, as it has to be masked. */
  shell(_, env = {}) {
    const child = spawn('/bin/sh', ['-c', 'true'], { env, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
    return once(child, 'close');
  },

  async contained(number) {
    const TMPDIR = mkdtempSync(join(tmpdir(), 'slipway-floor-'));
    const ports = await leasePorts();
    await levels.shell(number, { TMPDIR, SLIPWAY_PORT: ports?.first });
    // Any look for leftover processes begins with this.
    if (process.platform === 'linux') readdirSync('/proc');
    ports?.release();
    rmdirSync(TMPDIR);
    // One commit holds this command's end and the next one's start.
    writeSync(journal, 'done\n');
    fsyncSync(journal);
  },

  /** Its ending is kept for a coordinator that has died. There is still no job's file, lock or log. */
  async outliving(number) {
    const folder = join(`floor-${process.pid}`, String(number));
    mkdirSync(folder, { recursive: true });
    await levels.contained(number);
    writeWhole(join(folder, 'report.json'), '{}');
  },
};

for (let number = 0; number < Number(count); number++) await levels[level](number);
