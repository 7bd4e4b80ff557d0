import type { Loaded } from './data.ts';
import { Cards } from './inbox.tsx';
import { Empty, Problem, Progress } from './parts/bits.tsx';
import { Status } from './parts/status.tsx';
import { linkTo } from './route.ts';
import type { RunSummary } from './types.ts';
import { cost, lastName, moment } from './words.ts';

const MOST_ON_TOP = 3;
const MOST_RUNS_ON_TOP = 5;

/** What needs a person comes first, then what is running, then the newest. */
const urgency = ({ cards, status }: RunSummary) => (cards.length > 0 ? 0 : status === 'running' ? 1 : 2);

export function RunsPage({ value, error }: Loaded<{ runs: RunSummary[]; unreadable: string[] }>) {
  const runs = value?.runs.toSorted((a, b) => urgency(a) - urgency(b));
  const needy = runs?.filter(({ cards }) => cards.length > 0).slice(0, MOST_RUNS_ON_TOP) ?? [];
  return (
    <main className="page">
      <h1>Runs on this machine</h1>
      <Problem text={error} />
      {runs?.length === 0 && (
        <Empty title="No runs yet">
          Start one in a project, and it shows up here.
          <pre>slipway run tasks.md --check "npm test"</pre>
          <p>
            Or try <code>slipway demo</code>, which needs no key.
          </p>
        </Empty>
      )}
      {needy.length > 0 && (
        <section aria-labelledby="needs-you">
          <h2 id="needs-you">Needs you</h2>
          {needy.map((run) => (
            <div key={`${run.project}/${run.run}`}>
              <Cards
                subject={run}
                cards={run.cards.slice(0, MOST_ON_TOP)}
                where={`${lastName(run.folder)} / ${run.run}`}
              />
              {run.cards.length > MOST_ON_TOP && (
                <p className="more">
                  <a
                    href={linkTo({ ...run, view: 'inbox' })}
                  >{`${run.cards.length - MOST_ON_TOP} more in ${run.run}`}</a>
                </p>
              )}
            </div>
          ))}
        </section>
      )}
      {runs && runs.length > 0 && (
        <section aria-labelledby="all-runs">
          <h2 id="all-runs">All runs</h2>
          <ul className="runs box">
            {runs.map((run) => (
              <Row key={`${run.project}/${run.run}`} run={run} />
            ))}
          </ul>
        </section>
      )}
      {value?.unreadable.map((text) => (
        <Problem key={text} text={text} />
      ))}
    </main>
  );
}

function Row({ run }: { run: RunSummary }) {
  const { progress, cards } = run;
  return (
    <li>
      <a href={linkTo(run)}>
        <span className="what">
          <strong>{run.run}</strong>
          {cards.length > 0 && <span className="badge">{`${cards.length} for you`}</span>}
          <small title={run.folder}>{`${lastName(run.folder)} · ${run.plan}`}</small>
        </span>
        <Status status={run.status} />
        <span className="how-far">
          <Progress counts={{ done: progress.done, failed: progress.stuck }} total={progress.total} />
          <small>{`${progress.done} of ${progress.total} tasks`}</small>
        </span>
        <span className="figure">
          {run.usage.usd === null && run.usage.knownUsd === 0 ? 'cost unknown' : cost(run.usage)}
        </span>
        <small className="figure wide-only">{moment(run.startedAt)}</small>
      </a>
    </li>
  );
}
