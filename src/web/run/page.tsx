import { useMemo, useState } from 'react';
import { NO_ANSWER, report } from '../api.ts';
import { useDiff, useLiveBoard, usePastBoard } from '../data.ts';
import { Graph } from '../graph/view.tsx';
import { Cards } from '../inbox.tsx';
import { Empty, Problem } from '../parts/bits.tsx';
import { Diff } from '../parts/diff.tsx';
import { linkTo, type RunRoute, VIEWS } from '../route.ts';
import { Timeline } from '../timeline/view.tsx';
import type { Board, Subject } from '../types.ts';
import { RunHeader } from './header.tsx';
import { History } from './history.tsx';
import { type Intent, Steering } from './steering.tsx';
import { TaskPanel } from './task.tsx';

export function RunPage({ route }: { route: RunRoute }) {
  const live = useLiveBoard(route);
  const past = usePastBoard(route);
  const [intent, steer] = useState<Intent>();
  const board = (route.at && past.value) || live.value;
  const node = useMemo(() => board?.nodes.find(({ id }) => id === route.task), [board, route.task]);
  if (!board || !live.value) {
    return (
      <main className="page">
        <h1>{route.run}</h1>
        <Problem text={live.error ?? (live.isCutOff ? NO_ANSWER : undefined)} />
      </main>
    );
  }

  const onSteer = report || route.at ? undefined : steer;
  return (
    <main className="run">
      {live.isCutOff && !live.error && (
        <p className="banner" role="status">
          The server does not answer, so this may be out of date. It catches up by itself once <code>slipway ui</code>{' '}
          runs again.
        </p>
      )}
      <RunHeader board={board} subject={route} forecast={route.at ? [] : live.forecast} onSteer={onSteer} />
      <div className="views">
        <nav className="tabs" aria-label="Views">
          {VIEWS.map((view) => (
            <a key={view} href={linkTo({ ...route, view })} aria-current={view === route.view ? 'page' : undefined}>
              {view}
              {view === 'inbox' && board.cards.length > 0 && <span className="badge">{board.cards.length}</span>}
            </a>
          ))}
        </nav>
        {!report && <History route={route} last={live.value.version} time={board.at} />}
      </div>
      <Problem text={live.error ?? (route.at ? past.error : undefined)} />
      <div className="stage">
        {route.view === 'graph' && <Graph board={board} route={route} />}
        {route.view === 'timeline' && <Timeline board={board} route={route} forecast={route.at ? [] : live.forecast} />}
        {route.view === 'inbox' && <Inbox board={board} subject={route} />}
        {route.view === 'changes' && <Changes board={board} subject={route} />}
        {node && <TaskPanel key={node.id} board={board} node={node} route={route} onSteer={onSteer} />}
      </div>
      {intent && <Steering board={live.value} intent={intent} onClose={() => steer(undefined)} />}
    </main>
  );
}

const Inbox = ({ board, subject }: { board: Board; subject: Subject }) => (
  <section className="sheet narrow" aria-label="Inbox">
    <h2 className="unseen">Inbox</h2>
    <Cards subject={subject} cards={board.cards} showsDiff />
    {board.cards.length === 0 && (
      <Empty title="Nothing waits for you">Questions, approvals and stuck tasks show up here.</Empty>
    )}
  </section>
);

const Changes = ({ board, subject }: { board: Board; subject: Subject }) => (
  // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls.
  <section className="sheet" aria-label="Changes" tabIndex={0}>
    <Diff
      {...useDiff(subject, [], board.version)}
      none={board.branch ? 'Nothing is on the branch yet' : 'This run has no branch'}
    />
  </section>
);
