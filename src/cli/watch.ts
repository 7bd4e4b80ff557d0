import { once } from 'node:events';
import { createLogUpdate } from 'log-update';
import type { Node } from '../core/state.ts';
import { asksPerson, isYes, reply } from '../engine/actions/people.ts';
import { resume } from '../engine/drive/coordinator.ts';
import { countdown } from '../engine/forecast/time-left.ts';
import { findProject } from '../engine/project/home.ts';
import type { Run } from '../engine/run/index.ts';
import { type Watch, watchPlan } from '../engine/text-edits/watch.ts';
import { liveReader } from '../engine/views/live.ts';
import { type News, newsOf } from '../engine/views/news.ts';
import type { Follower } from '../github/follow.ts';
import type { Entry } from '../store/journal.ts';
import type { Lock } from '../system/lock.ts';
import { ask, isAttended } from './ask.ts';
import { newsOfSave } from './print/edits.ts';
import { liveFrame } from './print/live.ts';
import { newsLine } from './print/news.ts';
import { painterFor, plain, say } from './print/terminal.ts';
import { timeLeft } from './print/words.ts';

const FRAME = 100;
/** Where progress is plain lines, the time left is one of them this often. */
const TIME_LEFT_EVERY = 5 * 60_000;

/** Drives a run with its progress on stderr: live on a terminal, where questions are asked in place, and as lines elsewhere. */
export async function driveAndWatch(
  run: Run,
  charge: Lock,
  { yes, watch, jobs }: { yes?: boolean; watch?: boolean; jobs?: number },
): Promise<void> {
  const { stderr } = process;
  const began = Date.now();
  const paint = painterFor(stderr);
  const screen =
    stderr.isTTY && stderr.columns > 0 && process.env.TERM !== 'dumb'
      ? createLogUpdate(stderr, { showCursor: true })
      : undefined;
  const look = liveReader(run);
  const secondsLeft = countdown(await findProject(process.cwd()), run);
  let toldAt = 0;
  const unprinted: News[] = [];
  let questions = [...run.state.nodes.values()].filter(asksPerson);
  let height = 0;
  let asking: { id?: string; over: AbortController } | undefined;

  const printNews = () => {
    // The live view shows what is under way, so that needs no line of its own.
    const news = unprinted.splice(0).filter(({ kind }) => !screen || (kind !== 'running' && kind !== 'checking'));
    if (news.length === 0) return;
    screen?.clear();
    say(news.map((item) => newsLine(item, paint)).join('\n'));
  };
  const draw = () => {
    const live = { ...look(), secondsLeft: secondsLeft() };
    if (!screen && live.secondsLeft && Date.now() - toldAt > TIME_LEFT_EVERY) {
      toldAt = Date.now();
      unprinted.push({ kind: 'checking', text: timeLeft(live.secondsLeft) });
    }
    unprinted.push(
      ...live.denied.map(({ task, call }): News => ({ kind: 'warning', task, text: `was denied: ${call}` })),
      ...live.hitches.map(({ task, text }): News => ({ kind: 'warning', task, text: `is held up. ${text}` })),
    );
    if (asking) return;
    printNews();
    const [next] = questions;
    if (next && isAttended() && !run.state.stopped) askInPlace(next);
    else if (screen) {
      const frame = liveFrame(live, began, paint, stderr);
      // log-update leaves a stale line behind when a frame's height changes and its last line does not.
      if (frame.split('\n').length !== height) screen.clear();
      height = frame.split('\n').length;
      screen(frame);
    }
  };
  const prompt = async (text: string, id?: string) => {
    screen?.clear();
    asking = { id, over: new AbortController() };
    return ask(text, asking.over.signal);
  };
  const askInPlace = ({ spec: { id }, question = '', choice, generation }: Node) =>
    prompt(
      `\n${paint('bold', plain(question))}\n${plain(`${id} (${choice?.options?.join(', ') ?? 'y, n, or an answer'})`)} > `,
      id,
    )
      .then((text) => (text ? reply(run, id, text, { generation }) : undefined))
      .catch((error: Error) => unprinted.push({ kind: 'warning', text: error.message }))
      .then(() => (asking = undefined));
  const acceptsRedStart = async (evidence: string) => {
    if (yes || !isAttended() || run.state.stopped) return true;
    const text = await prompt(
      `\nBefore any change, ${plain(evidence)}\nAgents will have to make it pass. Go on? [y/N] `,
    );
    asking = undefined;
    return isYes(text ?? '');
  };
  const onTidying = () => {
    clearInterval(frames);
    printNews();
    screen?.clear();
    (screen ?? say)(newsLine({ kind: 'checking', text: 'removing the worktrees' }, paint));
  };
  const listen = (entry: Entry) => {
    for (const news of newsOf(run, entry)) {
      // The time that the run lay stopped is not the task's.
      if (news.result) news.result.took = Math.min(news.result.took, Date.now() - began);
      if (news.kind !== 'waiting' || !isAttended()) unprinted.push(news);
      if (news.kind === 'waiting' && news.task) questions.push(run.task(news.task));
    }
    questions = questions.filter((node) => node.status === 'waiting');
    if (asking && (run.state.stopped || (asking.id && run.task(asking.id).status !== 'waiting'))) asking.over.abort();
  };

  const interrupt = new AbortController();
  // After the first, the signal has its usual effect. The supervisors have been told by then, and finish alone.
  const stop = () => interrupt.abort();
  process.once('SIGINT', stop).once('SIGTERM', stop);
  run.listeners.add(listen);
  run.notifier.warn = (text) => unprinted.push({ kind: 'warning', text });
  const frames = setInterval(draw, FRAME);
  let watcher: Watch | undefined;
  let wasAtRest = false;
  /** A run that has come to rest short of its end waits for the save that mends it. */
  const awaitsSave = () => {
    if (!watcher) return false;
    const { isDone, isAtRest } = watcher.standing();
    if (isAtRest && !wasAtRest)
      unprinted.push({
        kind: 'warning',
        text: `Nothing more can run. Mend ${run.record.plan} and save it, or stop the run.`,
      });
    wasAtRest = isAtRest;
    return !isDone || watcher.isBusy();
  };
  let follower: Follower | undefined;
  const { epic, taskPullRequests } = run.record;
  /** On a terminal, the run waits for what people do on GitHub, as it does for an answer in place. */
  const stays = (status: string) => (watch ? status !== 'done' : status === 'waiting' && isAttended());
  try {
    if (epic || taskPullRequests)
      follower = await (await import('../github/follow.ts')).Follower.start(run, (news) => unprinted.push(news));
    if (watch && !epic) watcher = watchPlan(run, (outcome) => unprinted.push(...newsOfSave(run.record.plan, outcome)));
    await resume(run, charge, {
      signal: interrupt.signal,
      jobs,
      acceptsRedStart,
      onTidying,
      preparation: follower && Promise.race([follower.preparation, once(interrupt.signal, 'abort')]),
      attended: () => awaitsSave() || follower?.isBusy(stays) || (questions.length > 0 && isAttended()),
    });
  } finally {
    await watcher?.end();
    await follower?.end();
    clearInterval(frames);
    run.listeners.delete(listen);
    process.off('SIGINT', stop).off('SIGTERM', stop);
    screen?.clear();
    printNews();
  }
}
