import { post } from '../api.ts';
import { useAction, useTimeOf } from '../data.ts';
import { Problem, Progress } from '../parts/bits.tsx';
import { Icon } from '../parts/icon.tsx';
import { Status } from '../parts/status.tsx';
import type { Board, Span, Subject } from '../types.ts';
import { cost, dollars, duration, tokens } from '../words.ts';
import type { Intent } from './steering.tsx';

interface Props {
  board: Board;
  subject: Subject;
  forecast: Span[];
  /** Absent where the run can only be looked at. */
  onSteer?: (intent: Intent) => void;
}

const Outward = ({ url, children }: { url?: string | null; children: string }) =>
  url?.startsWith('https://') && (
    <li>
      <a href={url} rel="noreferrer">
        {children}
      </a>
    </li>
  );

export function RunHeader({ board, subject, forecast, onSteer }: Props) {
  const { run, status, plan, branch, check, progress, usage, pullRequest, epic } = board;
  const { act, isBusy, error } = useAction();
  const now = useTimeOf(board, subject);
  const end = forecast.reduce((latest, span) => Math.max(latest, span.end ?? 0), 0);
  const cap = board.budget.find(({ measure }) => measure === 'usd')?.limit;
  const having = (wanted: string) =>
    board.nodes.filter((node) => node.status === wanted && node.kind === 'task' && !node.isOwn && !node.isGone).length;
  const isAtWork =
    status === 'running' || board.nodes.some(({ phase }) => phase === 'working' || phase === 'repairing');
  return (
    <div className="head">
      <div className="title">
        <h1>{run}</h1>
        <Status status={status} />
        <ul className="facts">
          <li title="The plan">
            <Icon name="file" />
            {plan}
          </li>
          {branch && (
            <li title="The branch">
              <Icon name="branch" />
              {branch}
            </li>
          )}
          <li title="The check">
            <Icon name="check" />
            {check ?? 'unchecked'}
          </li>
          <Outward url={epic?.comment}>Epic on GitHub</Outward>
          <Outward url={pullRequest?.url}>{`Pull request #${pullRequest?.number}`}</Outward>
        </ul>
      </div>
      <dl className="figures">
        <div>
          <dt>Tasks</dt>
          <dd>
            {progress.done.toLocaleString('en')} <small>of {progress.total.toLocaleString('en')}</small>
            <Progress
              total={progress.total}
              counts={{
                done: progress.done,
                running: having('running'),
                waiting: having('waiting'),
                failed: progress.stuck,
              }}
            />
          </dd>
        </div>
        <div>
          <dt>Time</dt>
          <dd>
            {duration(now - board.startedAt)}{' '}
            {end > now && (
              <small>{`about ${end - now < 60_000 ? 'a minute' : duration(Math.round((end - now) / 60_000) * 60_000)} left`}</small>
            )}
          </dd>
        </div>
        <div>
          <dt>Cost</dt>
          <dd>
            {cost(usage)} <small>{cap ? `of ${dollars(cap)}` : tokens(usage)}</small>
          </dd>
        </div>
      </dl>
      {onSteer && (
        <div className="buttons">
          <button type="button" onClick={() => onSteer({ op: 'add' })}>
            <Icon name="plus" />
            Add task
          </button>
          <button type="button" onClick={() => onSteer({ op: 'finding' })}>
            Edit…
          </button>
          {isAtWork && (
            <button type="button" disabled={isBusy} onClick={() => act(() => post(subject, 'stop'))}>
              Stop
            </button>
          )}
          {status === 'stopped' && (
            <button
              type="button"
              className="primary"
              disabled={isBusy}
              onClick={() => act(() => post(subject, 'resume'))}
            >
              Resume
            </button>
          )}
        </div>
      )}
      <Problem text={error} />
      {board.warnings.length > 0 && (
        <details className="warnings">
          <summary>{`${board.warnings[0]}${board.warnings.length > 1 ? ` And ${board.warnings.length - 1} more.` : ''}`}</summary>
          {[...new Set(board.warnings)].map((text) => (
            <p key={text}>{text}</p>
          ))}
        </details>
      )}
    </div>
  );
}
