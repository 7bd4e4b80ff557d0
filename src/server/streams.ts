import { statSync } from 'node:fs';
import type { SSEStreamingApi } from 'hono/streaming';
import { Chronicle } from '../engine/board/chronicle.ts';
import { linesReader } from '../engine/board/dossier.ts';
import { spansAhead } from '../engine/board/forecast.ts';
import { boardOf } from '../engine/board/index.ts';
import type { BoardChange } from '../engine/board/types.ts';
import { restReader } from '../engine/forecast/time-left.ts';
import type { Project } from '../engine/project/home.ts';
import { POLL, type Run } from '../engine/run/index.ts';

const LOOK_AT_LOCK = 400;
const LOOK_AT_LOG = 100;
const FORECAST_EVERY = 3000;
/** A forecast holds the stream up, so it gets this share of the time at most. */
const SHARE = 0.05;
/** The pause before a browser connects again. */
const RETRY = 500;

const send = (stream: SSEStreamingApi, event: string, data: unknown) =>
  stream.writeSSE({ event, data: JSON.stringify(data), retry: RETRY });

/** The whole board, which is also how a page catches up after a reconnect, and from then on what changes. */
export async function streamBoard(stream: SSEStreamingApi, project: Project, run: Run): Promise<void> {
  const chronicle = new Chronicle(run);
  const [nodes, spans] = [
    changesReader<BoardChange['nodes']['set'][number]>(),
    changesReader<BoardChange['spans']['set'][number]>(),
  ];
  const rest = restReader(project, run);
  const bornAt = () => statSync(run.layout.journal, { throwIfNoEntry: false })?.birthtimeMs;
  const born = bornAt();
  let shown: { version: number; isDriven: boolean; isRunning: boolean } | undefined;
  let [isDriven, lookedAt, forecastAt] = [false, 0, 0];

  for (; !stream.aborted; await stream.sleep(POLL)) {
    if (Date.now() - lookedAt > LOOK_AT_LOCK) {
      // A run that could not start gives its id up to the next, which the page gets when it connects again.
      if (bornAt() !== born) return;
      [isDriven, lookedAt] = [run.isDriven, Date.now()];
    }
    run.refresh();
    if (shown?.version !== run.version || shown.isDriven !== isDriven) {
      const board = boardOf(chronicle);
      await send(stream, 'board', {
        ...board,
        isWhole: !shown,
        nodes: nodes(board.nodes),
        spans: spans(board.spans),
      } satisfies BoardChange);
      shown = { version: board.version, isDriven, isRunning: board.status === 'running' };
    } else if (shown.isRunning && Date.now() > forecastAt) {
      const now = Date.now();
      await send(stream, 'forecast', spansAhead(rest() ?? [], chronicle, now));
      forecastAt = Date.now() + Math.max(FORECAST_EVERY, (Date.now() - now) / SHARE);
    }
  }
}

/** Each call gives the items that differ from those of the call before. */
function changesReader<Item extends { id: string }>() {
  let sent = new Map<string, string>();
  return (items: Item[]) => {
    const before = sent;
    sent = new Map(items.map((item) => [item.id, JSON.stringify(item)]));
    return {
      set: items.filter(({ id }) => before.get(id) !== sent.get(id)),
      removed: [...before.keys()].filter((id) => !sent.has(id)),
    };
  };
}

export async function streamLog(stream: SSEStreamingApi, run: Run, task: string): Promise<void> {
  const read = linesReader(run, run.task(task));
  await send(stream, 'log', { isWhole: true, lines: read() });
  for (; !stream.aborted; await stream.sleep(LOOK_AT_LOG)) {
    const lines = read();
    if (lines.length > 0) await send(stream, 'log', { lines });
  }
}
