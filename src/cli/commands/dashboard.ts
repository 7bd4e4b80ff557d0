import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { reportOf } from '../../engine/board/report.ts';
import { RefusalError } from '../../engine/errors.ts';
import { homeFolder } from '../../engine/project/home.ts';
import { serveDashboard } from '../../server/index.ts';
import { page } from '../../server/page.ts';
import { writeWhole } from '../../system/files.ts';
import { type Options, openRun } from '../options.ts';
import { count, lines, say, show } from '../print/terminal.ts';

export async function ui({ port, open, ...options }: Options & { port?: number; open: boolean }): Promise<void> {
  if (port !== undefined && !(Number.isInteger(port) && port >= 0 && port < 65_536))
    throw new RefusalError('--port is a whole number up to 65535. With 0, any free one is taken.');
  const ended = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
  const url = await serveDashboard(port);
  show(options, { url }, () => url);
  say('The dashboard is served until Ctrl-C. Runs go on without it.');
  if (open) openInBrowser(url);
  await ended;
}

/** Through a file, as every user of the machine can read a command line, and the address holds the token. */
function openInBrowser(url: string): void {
  const file = join(homeFolder(), 'ui.html');
  writeWhole(file, `<!doctype html><title>Slipway</title><meta http-equiv="refresh" content="0;url=${url}">`, 0o600);
  spawn(process.platform === 'darwin' ? 'open' : 'xdg-open', [file], { detached: true, stdio: 'ignore' })
    .on('error', () => say('No browser could be started, so open that address yourself.'))
    .unref();
}

export async function report(id: string | undefined, options: Options & { output?: string }): Promise<void> {
  const run = await openRun(id);
  const file = resolve(options.output ?? `${run.record.id}.html`);
  const contents = await reportOf(run);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, page(contents));
  const leftOut = contents.board.nodes.length - contents.tasks.length;
  show(options, { run: run.record.id, file }, (view) =>
    lines(
      `Wrote ${view.file}. It holds the run's prompts, logs and diffs.`,
      leftOut > 0 && `The details of ${count(leftOut, 'task')} did not fit.`,
    ),
  );
}
