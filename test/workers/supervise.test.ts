import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { readJson, writeJson } from '../../src/system/files.ts';
import { jobFiles } from '../../src/workers/folder.ts';
import { shellLine } from '../../src/workers/process.ts';
import { supervise } from '../../src/workers/supervise.ts';

function newJob(line: string) {
  const folder = mkdtempSync(join(tmpdir(), 'slipway-supervise-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const files = jobFiles(folder);
  const action = { argv: shellLine(line) };
  writeJson(files.job, { type: 'attempt', task: 'a', action, env: {}, timeout: 60_000, workspace: { folder } });
  return { folder, files };
}

test.runIf(process.platform === 'linux').each([
  ['its group', 'setsid'],
  ['its environment', 'env -i'],
])('a command that ends at once leaves no process, not even one that has left %s', async (_, leaving) => {
  const orphan = `${leaving} /bin/sh -c 'echo $$ > ready; exec /bin/sleep 600'`;
  const { folder, files } = newJob(`mkfifo ready; ${orphan} > /dev/null 2>&1 & cat ready`);
  await supervise(folder);
  const pid = readFileSync(files.answer, 'utf8').trim();
  expect(pid).toMatch(/^\d+$/);
  expect(spawnSync('ps', ['-o', 'stat=', '-p', pid], { encoding: 'utf8' }).stdout).not.toMatch(/^[^Z]/);
});

test.runIf(process.platform === 'linux')('a daemon that forks again just as its command ends is found', async () => {
  // It is a race, so it is run many times.
  const daemon = `sleep 59.${process.pid}`;
  for (let round = 0; round < 40; round++)
    await supervise(newJob(`setsid /bin/sh -c '${daemon} &' > /dev/null 2>&1 &`).folder);
  expect(spawnSync('ps', ['-A', '-o', 'args='], { encoding: 'utf8' }).stdout).not.toContain(daemon);
});

test('a command starts with three files in its folder, of which one names its temporary folder', async () => {
  const { folder, files } = newJob('echo "$TMPDIR" *');
  await supervise(folder);
  expect(readFileSync(files.answer, 'utf8').trim()).toBe(`${readFileSync(files.begun, 'utf8')} begun job.json lock`);
});

test.each([
  ['removes its temporary folder', (temp) => ({ begun: temp }), false],
  ['removes one that format 5 named', (temp) => ({ begun: '', temp: JSON.stringify(temp) }), false],
  ['removes nothing by a name that was cut short', (temp) => ({ begun: join(temp, '..') }), true],
])('finishing up for a supervisor that died %s', async (_, left, stays) => {
  const { folder, files } = newJob('true');
  const temp = join(folder, 'tmp', 'slipway-0123456789ab');
  mkdirSync(temp, { recursive: true });
  for (const [name, text] of Object.entries(left(temp))) writeFileSync(files[name], text);
  await supervise(folder);
  expect([readJson(files.report).verdict.type, existsSync(temp)]).toEqual(['died', stays]);
});
