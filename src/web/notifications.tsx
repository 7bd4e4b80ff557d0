import { useEffect, useRef, useState } from 'react';
import { Icon } from './parts/icon.tsx';
import { goTo, type Route } from './route.ts';
import type { RunSummary } from './types.ts';

const MOST_AT_ONCE = 3;

/** Tells of each new card, and of each run that is done, once the browser allows that. */
export function Notifications({ runs }: { runs?: RunSummary[] }) {
  const [permission, setPermission] = useState(() => ('Notification' in window ? Notification.permission : 'denied'));
  const seen = useRef<Set<string>>(undefined);
  useEffect(() => {
    if (!runs) return;
    const all = runs.flatMap(newsOf);
    const fresh = all.filter(({ tag }) => seen.current && !seen.current.has(tag));
    seen.current = new Set(all.map(({ tag }) => tag));
    for (const { title, body, tag, route } of permission === 'granted' ? fresh.slice(0, MOST_AT_ONCE) : []) {
      new Notification(title, { body, tag }).onclick = () => {
        focus();
        goTo(route);
      };
    }
  }, [runs, permission]);

  if (permission !== 'default') return null;
  return (
    <button
      type="button"
      className="quiet"
      aria-label="Notify me"
      onClick={() => Notification.requestPermission().then(setPermission)}
    >
      <Icon name="bell" />
      <span className="wide-only">Notify me</span>
    </button>
  );
}

function newsOf({
  project,
  run,
  status,
  cards,
}: RunSummary): { title: string; body: string; tag: string; route: Route }[] {
  const tag = `${project}/${run}`;
  if (status === 'done') return [{ title: `${run} is done`, body: '', tag, route: { project, run } }];
  return cards.map(({ task, text, stamp }) => ({
    title: `${task ?? 'The run'} in ${run} needs you`,
    body: text.slice(0, 200),
    tag: `${tag}/${stamp}`,
    route: { project, run, view: 'inbox' },
  }));
}
