import { Empty, Progress } from '../parts/bits.tsx';
import { Mark } from '../parts/status.tsx';
import { linkTo, type Route } from '../route.ts';
import type { Board } from '../types.ts';
import { amount, cost, dollars, joined, tokens } from '../words.ts';

const MOST_LISTED = 8;

interface Props {
  board: Board;
  route: Route;
}

export function Queue({ board: { queues }, route }: Props) {
  const entries = queues.flatMap(({ tip, checking, waiting }) => [
    ...checking.map((id) => ({ id, status: 'running' as const, words: `landing on ${tip}` })),
    ...waiting.map((id, index) => ({ id, status: 'ready' as const, words: `place ${index + 1} for ${tip}` })),
  ]);
  return (
    <section className="box" aria-labelledby="queue">
      <header>
        <h2 id="queue">Landing queue</h2>
      </header>
      {entries.length === 0 && <Empty title="Nothing waits to land" />}
      <ul className="entries">
        {entries.slice(0, MOST_LISTED).map(({ id, status, words }) => (
          <li key={id}>
            <Mark status={status} />
            <a href={linkTo({ ...route, task: id })}>{id}</a>
            <small>{words}</small>
          </li>
        ))}
        {entries.length > MOST_LISTED && (
          <li>
            <small>{`and ${entries.length - MOST_LISTED} more`}</small>
          </li>
        )}
      </ul>
    </section>
  );
}

export function Costs({ board: { nodes, models, budget, usage }, route }: Props) {
  const costly = nodes.flatMap(({ id, usd }) => (usd ? { id, usd } : [])).sort((a, b) => b.usd - a.usd);
  const bar = (part: number, total: number, status = 'running') => (
    <Progress counts={{ [status]: Math.min(part, total) }} total={total} />
  );
  return (
    <>
      <section className="box" aria-labelledby="by-model">
        <header>
          <h2 id="by-model">Cost by model</h2>
        </header>
        {models.length + budget.length === 0 && <Empty title="No agent has finished yet" />}
        <ul className="entries">
          {models.map(({ name, usage: own }) => (
            <li key={name}>
              <span>{name}</span>
              <small>{joined(tokens(own), cost(own))}</small>
              {own.knownUsd > 0 && bar(own.knownUsd, usage.knownUsd)}
            </li>
          ))}
          {budget.map(({ measure, used, limit }) => (
            <li key={measure}>
              <strong>Budget</strong>
              <small>
                {measure === 'usd'
                  ? `${dollars(used)} of ${dollars(limit)}`
                  : `${amount(used)} of ${amount(limit)} ${measure}`}
              </small>
              {bar(used, limit, used >= limit ? 'failed' : 'done')}
            </li>
          ))}
        </ul>
      </section>
      <section className="box" aria-labelledby="by-task">
        <header>
          <h2 id="by-task">Cost by task</h2>
        </header>
        {costly.length === 0 && <Empty title="No cost has been reported" />}
        <ul className="entries">
          {costly.slice(0, MOST_LISTED).map(({ id, usd }) => (
            <li key={id}>
              <a href={linkTo({ ...route, task: id })}>{id}</a>
              <small>{dollars(usd)}</small>
              {bar(usd, costly[0]?.usd ?? usd)}
            </li>
          ))}
          {costly.length > MOST_LISTED && (
            <li>
              <span>{`${costly.length - MOST_LISTED} others`}</span>
              <small>{dollars(costly.slice(MOST_LISTED).reduce((sum, { usd }) => sum + usd, 0))}</small>
            </li>
          )}
        </ul>
      </section>
    </>
  );
}
