import { useMemo, useSyncExternalStore } from 'react';
import { report } from './api.ts';
import type { Subject } from './types.ts';

export const VIEWS = ['graph', 'timeline', 'inbox', 'changes'] as const;

/** All that a link holds. It stands after the `#`, so it works in a report too. */
export interface Route {
  project?: string;
  run?: string;
  view?: (typeof VIEWS)[number];
  task?: string;
  at?: number;
}

export type RunRoute = Route & Subject;

export function linkTo({ project, run, view = 'graph', task, at }: Route): string {
  if (!project || !run) return '#/';
  const query = new URLSearchParams({ ...(task !== undefined && { task }), ...(at && { at: String(at) }) }).toString();
  return `#/${project}/${run}/${view}${query && `?${query}`}`;
}

export const goTo = (route: Route): void => location.assign(linkTo(route));

function subscribe(changed: () => void): () => void {
  addEventListener('hashchange', changed);
  return () => removeEventListener('hashchange', changed);
}

export function useRoute(): Route {
  const hash = useSyncExternalStore(subscribe, () => location.hash);
  return useMemo(() => {
    const [path = '', search] = hash.slice(2).split('?');
    const [project, run, view] = path.split('/');
    const query = new URLSearchParams(search);
    return {
      project: report?.board.project ?? project,
      run: report?.board.run ?? run,
      view: VIEWS.find((one) => one === view) ?? 'graph',
      task: query.get('task') ?? undefined,
      at: (!report && Number(query.get('at'))) || undefined,
    };
  }, [hash]);
}
