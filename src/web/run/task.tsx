import { useEffect, useRef, useState } from 'react';
import { useDiff, useDossier, useLog } from '../data.ts';
import { Cards } from '../inbox.tsx';
import { Problem } from '../parts/bits.tsx';
import { Diff } from '../parts/diff.tsx';
import { Icon } from '../parts/icon.tsx';
import { Log } from '../parts/log.tsx';
import { Status } from '../parts/status.tsx';
import { goTo, linkTo, type RunRoute } from '../route.ts';
import type { Board, BoardNode, LogLine, Subject } from '../types.ts';
import { cost, count, joined, titleOf, tokens } from '../words.ts';
import { Attempts, Prompts, Result } from './dossier.tsx';
import type { Intent } from './steering.tsx';

const TABS = ['activity', 'prompt', 'diff', 'checks', 'result', 'attempts'] as const;

interface Props {
  board: Board;
  node: BoardNode;
  route: RunRoute;
  onSteer?: (intent: Intent) => void;
}

const isOfCheck = ({ job }: LogLine) => /^landing \d+$/.test(job);

export function TaskPanel({ board, node, route, onSteer }: Props) {
  const { id, title, status, phase, attempts, generation } = node;
  const [tab, setTab] = useState<(typeof TABS)[number]>(node.isOwn && attempts === 0 ? 'checks' : 'activity');
  // Why it waits depends on the others too. What has settled changes only with itself.
  const version = status === 'done' ? JSON.stringify(node) : board.version;
  const { value: dossier, error } = useDossier(route, id, version);
  const lines = useLog(route, id)?.filter((line) => !route.at || line.at <= board.at);
  const cards = board.cards.filter(({ task }) => task === id);
  const usage = dossier?.status?.usage;
  const panel = useRef<HTMLElement>(null);
  useEffect(() => panel.current?.focus({ preventScroll: true }), []);
  const closed = { ...route, task: undefined };

  return (
    <section
      ref={panel}
      className="task"
      aria-label={`Task ${id}`}
      tabIndex={-1}
      onKeyDown={({ key }) => key === 'Escape' && goTo(closed)}
    >
      <header>
        <code>{id}</code>
        <Status status={status} label={node.isDropped ? 'dropped' : (phase ?? status)} />
        <a className="button quiet" href={linkTo(closed)} aria-label="Close the task">
          <Icon name="close" />
        </a>
        {titleOf(node) && <h2>{title}</h2>}
        <small>
          {joined(
            attempts > 0 && count(attempts, 'attempt'),
            generation !== undefined && `generation ${generation}`,
            usage && usage.usd !== 0 && `cost ${cost(usage)}`,
            usage && tokens(usage),
            dossier?.status?.commit && `commit ${dossier.status.commit.slice(0, 7)}`,
          )}
        </small>
      </header>
      <div className="about">
        <Problem text={error} />
        {cards.length > 0 && route.view !== 'inbox' ? (
          <Cards subject={route} cards={cards} />
        ) : (
          (status !== 'done' || node.isDropped) && <p className="why">{dossier?.why.join('\n')}</p>
        )}
        {onSteer && !node.isOwn && !node.isGone && status !== 'done' && (
          <div className="buttons">
            {!node.hasNoAgent && (
              <button type="button" onClick={() => onSteer({ op: 'context', task: id })}>
                Give context
              </button>
            )}
            <button type="button" onClick={() => onSteer({ op: node.hasNoAgent ? 'drop' : 'amend', task: id })}>
              Edit…
            </button>
          </div>
        )}
      </div>
      <div className="tabs">
        {TABS.map((name) => (
          <button key={name} type="button" aria-pressed={name === tab} onClick={() => setTab(name)}>
            {name}
          </button>
        ))}
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls. */}
      <section key={tab} className="pane" aria-label={tab} tabIndex={0}>
        {tab === 'activity' && (
          <Log
            lines={lines?.filter((line) => !isOfCheck(line))}
            none={attempts > 0 && !phase ? 'It printed nothing' : 'No activity yet'}
          />
        )}
        {tab === 'checks' && <Log lines={lines?.filter(isOfCheck)} none="No check has run on it" />}
        {tab === 'diff' && <TaskDiff subject={route} node={node} />}
        {dossier && tab === 'prompt' && <Prompts dossier={dossier} />}
        {dossier && tab === 'result' && <Result dossier={dossier} subject={route} />}
        {dossier && tab === 'attempts' && <Attempts dossier={dossier} />}
      </section>
    </section>
  );
}

const TaskDiff = ({ subject, node }: { subject: Subject; node: BoardNode }) => (
  <Diff
    {...useDiff(subject, [node.id], JSON.stringify(node))}
    none={node.phase === 'working' ? 'Its work is saved when the attempt ends' : 'It has saved no change'}
  />
);
