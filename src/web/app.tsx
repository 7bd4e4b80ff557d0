import { useEffect, useState } from 'react';
import { report } from './api.ts';
import { useRuns } from './data.ts';
import { Notifications } from './notifications.tsx';
import { Icon } from './parts/icon.tsx';
import { useRoute } from './route.ts';
import { RunPage } from './run/page.tsx';
import { RunsPage } from './runs.tsx';
import { lastName } from './words.ts';

export function App() {
  const route = useRoute();
  const machine = useRuns();
  const { project, run } = route;
  const runs = report ? [report.board] : machine.value?.runs;
  const folder = runs?.find((one) => one.project === project)?.folder;
  const waiting = runs?.flatMap(({ cards }) => cards).length ?? 0;
  useEffect(() => {
    document.title = `${waiting > 0 && !report ? `(${waiting}) ` : ''}${run ? `${run} · ` : ''}Slipway`;
  }, [run, waiting]);

  return (
    <>
      <header className="masthead">
        <nav aria-label="Breadcrumb">
          <a className="brand" href="#/">
            <Icon name="logo" />
            Slipway
          </a>
          {run && folder && (
            <span className="crumb" title={folder}>
              {lastName(folder)}
            </span>
          )}
          {run && <span className="crumb here">{run}</span>}
        </nav>
        {report ? <span className="tag">Report</span> : <Notifications runs={runs} />}
        <Theme />
      </header>
      {project && run ? (
        <RunPage key={`${project}/${run}`} route={{ ...route, project, run }} />
      ) : (
        <RunsPage {...machine} />
      )}
    </>
  );
}

function Theme() {
  const [chosen, choose] = useState(() => (report ? null : localStorage.getItem('theme')));
  const isDark = chosen ? chosen === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  useEffect(() => {
    if (!chosen) return;
    document.documentElement.style.colorScheme = chosen;
    if (!report) localStorage.setItem('theme', chosen);
  }, [chosen]);
  const other = isDark ? 'light' : 'dark';
  return (
    <button type="button" className="quiet" aria-label={`Switch to the ${other} theme`} onClick={() => choose(other)}>
      <Icon name={other} />
    </button>
  );
}
