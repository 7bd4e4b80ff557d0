import { setTimeout as sleep } from 'node:timers/promises';
import type { Node } from '../../core/state.ts';
import { RefusalError } from '../../engine/errors.ts';
import type { Run } from '../../engine/run/index.ts';
import { diffOf } from '../../engine/views/diff.ts';
import { type LogEntry, logReader, promptOf } from '../../engine/views/logs.ts';
import { statusOf } from '../../engine/views/status.ts';
import { why as explain, ownReason } from '../../engine/views/why.ts';
import { type Options, openRun } from '../options.ts';
import { uncheckedWork } from '../print/report/index.ts';
import { painterFor, plain, print, printJson, say, shellWord, show } from '../print/terminal.ts';
import { activityText } from '../print/words.ts';
import { reportRun } from '../report.ts';

const FOLLOW_EVERY = 100;

export async function status(id: string | undefined, options: Options & { all?: boolean }): Promise<void> {
  await reportRun(await openRun(id), options, options.all ? 'all' : 'tasks');
}

export async function logs(task: string, options: Options & { follow?: boolean; prompt?: boolean }): Promise<void> {
  const run = await openRun(options.run);
  const node = run.task(task);
  if (options.prompt) {
    const prompt = promptOf(run, node);
    if (prompt === undefined)
      throw new RefusalError(
        `${node.spec.id} has had no prompt. \`slipway why ${shellWord(node.spec.id)}\` says where it stands.`,
      );
    return show(options, { task: node.spec.id, prompt }, (view) => view.prompt);
  }

  const read = logReader(run, node);
  const all: LogEntry[] = [];
  const paint = painterFor(process.stdout);
  let job: string | undefined;
  for (let isLast = false; !isLast; ) {
    isLast = !options.follow || isAtRest(run, node);
    for (const entry of read()) {
      const text = activityText(entry);
      if (options.json) all.push(entry);
      if (options.json || text === undefined) continue;
      if (entry.job !== job) print(paint('bold', `── ${entry.job} ──`));
      job = entry.job;
      print(
        entry.type === 'say' || entry.type === 'output'
          ? plain(text)
          : paint(entry.type === 'tool' ? 'cyan' : 'yellow', plain(text)),
      );
    }
    if (!isLast) await sleep(FOLLOW_EVERY);
  }
  if (options.json) printJson({ task: node.spec.id, status: node.status, entries: all });
  else say(plain(`${node.spec.id} ${ownReason(run, node)}`));
}

/** With no coordinator, an attempt may still be at work, and is followed to its end. */
function isAtRest(run: Run, node: Node): boolean {
  const { isDriven } = run;
  run.refresh();
  return node.outcome !== 'open' || !(isDriven || run.isAttempting(node));
}

export async function why(task: string, options: Options): Promise<void> {
  const run = await openRun(options.run);
  const node = run.task(task);
  show(options, { task: node.spec.id, status: node.status, reasons: explain(run, node) }, (view) =>
    view.reasons.join('\n'),
  );
}

export async function diff(task: string | undefined, options: Options & { stat?: boolean }): Promise<void> {
  const run = await openRun(options.run);
  const text = await diffOf(run, task === undefined ? undefined : run.task(task), options.stat ? 'stat' : 'patch');
  if (options.json) return printJson({ diff: text });
  if (text === '')
    return say(
      task === undefined
        ? `Nothing has landed on the branch. ${uncheckedWork(statusOf(run)) || ''}`.trim()
        : `${plain(task)} has saved no change.`,
    );
  // Anywhere but on a terminal it is a patch, and has to stay exact.
  if (!process.stdout.isTTY) return print(text);
  const paint = painterFor(process.stdout);
  print(
    plain(text).replace(/^(?:(diff .*)|(\+.*)|(-.*)|@@.*)$/gm, (line, file, added, removed) =>
      paint(file ? 'bold' : added ? 'green' : removed ? 'red' : 'cyan', line),
    ),
  );
}
