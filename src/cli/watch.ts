import { createLogUpdate } from 'log-update';
import { resume } from '../engine/coordinator.ts';
import { answer, approve, reject } from '../engine/people.ts';
import type { Run } from '../engine/run.ts';
import type { Entry } from '../store/journal.ts';
import type { Lock } from '../system/lock.ts';
import { ask, isAttended, isNo, isYes } from './ask.ts';
import { LiveView } from './print/live.ts';
import { progressLines } from './print/progress.ts';
import { clip, painterFor, plain, say } from './print/terminal.ts';

const FRAME = 100;

/** Drives a run with its progress on stderr: live on a terminal, where questions are asked in place, and as lines elsewhere. */
export async function driveAndWatch(run: Run, charge: Lock): Promise<void> {
  const { stderr } = process;
  const paint = painterFor(stderr);
  const screen =
    stderr.isTTY && process.env.TERM !== 'dumb' ? createLogUpdate(stderr, { showCursor: true }) : undefined;
  const view = new LiveView(run);
  const unprinted: string[] = [];
  const questions = new Set([...run.state.nodes.values()].filter((node) => node.status === 'waiting'));
  let asking: { id: string; over: AbortController } | undefined;

  const draw = () => {
    unprinted.push(...view.catchUp().map((denial) => `${paint('yellow', '!')} ${clip(denial, 200)}`));
    if (asking) return;
    if (unprinted.length > 0) {
      screen?.clear();
      say(unprinted.splice(0).join('\n'));
    }
    for (const node of questions) if (node.status !== 'waiting') questions.delete(node);
    const [question] = questions;
    if (question && isAttended() && !run.state.stopped) askInPlace(question.spec.id, question.question ?? '');
    else screen?.(view.frame(paint, { columns: stderr.columns || 80, rows: stderr.rows || 24 }));
  };
  const askInPlace = (id: string, question: string) => {
    screen?.clear();
    asking = { id, over: new AbortController() };
    ask(`\n${paint('bold', plain(question))}\n${plain(id)} (y, n, or an answer) > `, asking.over.signal)
      .then((text) => (text ? reply(run, id, text) : undefined))
      .catch((error: Error) => unprinted.push(plain(error.message)))
      .then(() => (asking = undefined));
  };
  const listen = (entry: Entry) => {
    unprinted.push(...progressLines(run, entry, paint, !screen));
    for (const event of entry.events) if (event.type === 'asked') questions.add(run.task(event.id));
    if (asking && (run.state.stopped || run.task(asking.id).status !== 'waiting')) asking.over.abort();
    draw();
  };

  const interrupt = new AbortController();
  // After the first, the signal has its usual effect. The supervisors have been told by then, and finish alone.
  const stop = () => interrupt.abort();
  process.once('SIGINT', stop).once('SIGTERM', stop);
  run.listeners.add(listen);
  const frames = setInterval(draw, FRAME);
  try {
    await resume(run, charge, {
      signal: interrupt.signal,
      attended: () => isAttended() && [...questions].some((node) => node.status === 'waiting'),
    });
  } finally {
    clearInterval(frames);
    run.listeners.delete(listen);
    process.off('SIGINT', stop).off('SIGTERM', stop);
    screen?.clear();
    if (unprinted.length > 0) say(unprinted.join('\n'));
  }
}

function reply(run: Run, id: string, text: string): Promise<void> {
  if (isYes(text)) return approve(run, id);
  return isNo(text) ? reject(run, id) : answer(run, id, text);
}
