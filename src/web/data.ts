import { useEffect, useRef, useState } from 'react';
import { follow, get, pathOf, report } from './api.ts';
import type { Board, BoardChange, BoardNode, Dossier, LogLine, RunSummary, Span, Subject } from './types.ts';

const LOOK_AT_RUNS = 1500;
const MOST_LINES = 2000;

export interface Loaded<Value> {
  value?: Value;
  error?: string;
}

/** Loads a path again when it or `version` changes, one request at a time. Until then, the last value stays. */
function useLoaded<Value>(path: string | undefined, version: unknown): Loaded<Value> {
  const [loaded, setLoaded] = useState<Loaded<Value>>({});
  const queue = useRef(Promise.resolve());
  // biome-ignore lint/correctness/useExhaustiveDependencies: a new version is the reason to load again.
  useEffect(() => {
    if (path === undefined) return;
    let isWanted = true;
    queue.current = queue.current.then(async () => {
      if (!isWanted) return;
      await get<Value>(path).then(
        (value) => setLoaded({ value }),
        ({ message }: Error) => setLoaded(({ value }) => ({ value, error: message })),
      );
    });
    return () => {
      isWanted = false;
    };
  }, [path, version]);
  return loaded;
}

/** The time, which moves on every so many milliseconds. */
function useNow(every: number, isMoving = true): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = isMoving ? setInterval(() => setNow(Date.now()), every) : undefined;
    return () => clearInterval(timer);
  }, [every, isMoving]);
  return now;
}

/** The present, or for a run that does not move the time of its last event. */
export function useTimeOf({ status, at }: Board, subject: Subject): number {
  const isMoving = status === 'running' && !subject.at && !report;
  const now = useNow(500, isMoving);
  return isMoving ? Math.max(now, at) : at;
}

export const useRuns = (): Loaded<{ runs: RunSummary[]; unreadable: string[] }> =>
  useLoaded(report ? undefined : '/api/runs', useNow(LOOK_AT_RUNS, !report));

export interface Live extends Loaded<Board> {
  forecast: Span[];
  isCutOff?: boolean;
}

export function useLiveBoard({ project, run }: Subject): Live {
  const [live, setLive] = useState<Live>({ value: report?.board, forecast: [] });
  useEffect(() => {
    if (report) return;
    const [nodes, spans] = [new Map<string, BoardNode>(), new Map<string, Span>()];
    const board = ({ isWhole, ...change }: BoardChange) => {
      const value = {
        ...change,
        nodes: changed(nodes, change.nodes, isWhole),
        spans: changed(spans, change.spans, isWhole),
      };
      setLive(({ forecast }) => ({ value, forecast: value.status === 'running' ? forecast : [] }));
    };
    const forecast = (ahead: Span[]) => setLive((before) => ({ ...before, forecast: ahead }));
    const problem = ({ error }: { error: string }) => setLive((before) => ({ ...before, error }));
    const askWhy = () => get(pathOf({ project, run })).catch(({ message }: Error) => problem({ error: message }));
    return follow(pathOf({ project, run }, '/live'), { board, forecast, problem }, (wasRefused) => {
      setLive((before) => ({ ...before, isCutOff: !wasRefused }));
      // A stream does not say why it was refused.
      if (wasRefused) askWhy();
    });
  }, [project, run]);
  return live;
}

function changed<Item extends { id: string }>(
  items: Map<string, Item>,
  change: { set: Item[]; removed: string[] },
  isWhole = false,
): Item[] {
  if (isWhole) items.clear();
  for (const id of change.removed) items.delete(id);
  for (const item of change.set) items.set(item.id, item);
  return [...items.values()];
}

export const usePastBoard = (subject: Subject): Loaded<Board> => useLoaded(subject.at ? pathOf(subject) : undefined, 0);

const reported = (task: string) => report?.tasks.find(({ dossier }) => dossier.id === task);
const LEFT_OUT = 'The details of this task did not fit into the report. `slipway ui` shows them.';

export function useDossier(subject: Subject, task: string, version: unknown): Loaded<Dossier> {
  const loaded = useLoaded<Dossier>(report ? undefined : pathOf(subject, '/task', [['task', task]]), version);
  return report ? { value: reported(task)?.dossier, error: reported(task) ? undefined : LEFT_OUT } : loaded;
}

/** That of these tasks, or with none of the branch. */
export function useDiff(subject: Subject, tasks: string[], version: unknown): Loaded<string> {
  const path = pathOf(
    subject,
    '/diff',
    tasks.map((task) => ['task', task]),
  );
  const { value, error } = useLoaded<{ diff: string }>(report ? undefined : path, version);
  if (!report) return { value: value?.diff, error };
  return { value: tasks.length > 0 ? tasks.flatMap((task) => reported(task)?.diff || []).join('\n') : report.diff };
}

export function useLog({ project, run, at }: Subject, task: string): LogLine[] | undefined {
  const [lines, setLines] = useState<LogLine[]>();
  const past = useLoaded<{ lines: LogLine[] }>(
    at ? pathOf({ project, run, at }, '/log', [['task', task]]) : undefined,
    0,
  );
  useEffect(() => {
    if (report || at) return;
    const log = (more: { isWhole?: boolean; lines: LogLine[] }) =>
      setLines((before = []) => [...(more.isWhole ? [] : before), ...more.lines].slice(-MOST_LINES));
    return follow(pathOf({ project, run }, '/log/live', [['task', task]]), { log });
  }, [project, run, at, task]);
  return report ? (reported(task)?.log ?? []) : at ? past.value?.lines : lines;
}

/** Runs what a button does, and keeps whether that is under way and why it failed. */
export function useAction() {
  const [state, setState] = useState<{ isBusy?: boolean; error?: string }>({});
  const act = async (action: () => Promise<unknown>) => {
    setState({ isBusy: true });
    await action().then(
      () => setState({}),
      ({ message }: Error) => setState({ error: message }),
    );
  };
  return { ...state, act };
}
