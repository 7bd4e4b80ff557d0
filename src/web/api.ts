import type { Report, Subject } from './types.ts';

/** Present in the page that `slipway report` writes, which has no server. */
export const report: Report | undefined =
  JSON.parse(document.getElementById('report')?.textContent ?? 'null') ?? undefined;

/** It leaves the address, so that a link can be shown to others. */
function takeToken(): string {
  const given = new URLSearchParams(location.search).get('token');
  if (given) {
    localStorage.setItem('token', given);
    history.replaceState(null, '', location.pathname + location.hash);
  }
  return localStorage.getItem('token') ?? '';
}

const token = report ? '' : takeToken();

type Query = [name: string, value: string][];

export function pathOf({ project, run, at }: Subject, rest = '', query: Query = []): string {
  const search = new URLSearchParams([...query, ...(at ? [['at', String(at)]] : [])]).toString();
  return `/api/runs/${encodeURIComponent(project)}/${encodeURIComponent(run)}${rest}${search && `?${search}`}`;
}

export const NO_ANSWER = 'The server does not answer. Start it again with `slipway ui`.';

export async function request(path: string, init: RequestInit = {}): Promise<Response> {
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
  const response = await fetch(path, { ...init, headers }).catch(() => {
    throw new Error(NO_ANSWER);
  });
  if (response.ok) return response;
  throw new Error((await response.json().catch(() => ({}))).error ?? response.statusText);
}

export const get = async <Value>(path: string): Promise<Value> => (await request(path)).json();

export const post = async <Value>({ project, run }: Subject, action: string, body: object = {}): Promise<Value> =>
  (await request(pathOf({ project, run }, `/${action}`), { method: 'POST', body: JSON.stringify(body) })).json();

const TRY_AGAIN = 1000;

/** Follows a stream until the function that it returns is called. A hidden page lets go, as a browser has few connections. */
export function follow(
  path: string,
  handlers: Record<string, (data: never) => void>,
  onBreak = (_wasRefused: boolean) => {},
): () => void {
  let source: EventSource | undefined;
  let timer: number | undefined;
  const connect = () => {
    clearTimeout(timer);
    source?.close();
    if (document.hidden) return;
    source = new EventSource(`${path}${path.includes('?') ? '&' : '?'}token=${encodeURIComponent(token)}`);
    for (const [name, handle] of Object.entries(handlers))
      source.addEventListener(name, ({ data }) => handle(JSON.parse(data) as never));
    source.onerror = () => {
      // The browser tries again by itself only when the connection broke, and not when it was refused.
      const wasRefused = source?.readyState === EventSource.CLOSED;
      onBreak(wasRefused);
      if (wasRefused) timer = window.setTimeout(connect, TRY_AGAIN);
    };
  };
  connect();
  document.addEventListener('visibilitychange', connect);
  return () => {
    document.removeEventListener('visibilitychange', connect);
    clearTimeout(timer);
    source?.close();
  };
}
