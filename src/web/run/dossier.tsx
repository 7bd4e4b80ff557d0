import { useState } from 'react';
import { pathOf, report, request } from '../api.ts';
import { useAction } from '../data.ts';
import { Empty, Problem, Text } from '../parts/bits.tsx';
import { type AnyStatus, Mark } from '../parts/status.tsx';
import type { Dossier, Subject } from '../types.ts';
import { amount, clock, cost, duration, joined, lastName, tokens } from '../words.ts';

export function Prompts({ dossier }: { dossier: Dossier }) {
  const prompted = dossier.attempts.filter(({ prompt }) => prompt);
  const [chosen, choose] = useState<number>();
  const shown = prompted.find(({ attempt }) => attempt === chosen) ?? prompted.at(-1);
  if (!shown?.prompt) return <Empty title="It has had no prompt" />;
  return (
    <>
      {prompted.length > 1 && (
        <select aria-label="Attempt" value={shown.attempt} onChange={({ target }) => choose(Number(target.value))}>
          {prompted.map(({ attempt }) => (
            <option key={attempt} value={attempt}>{`Attempt ${attempt}`}</option>
          ))}
        </select>
      )}
      <Text>{shown.prompt}</Text>
    </>
  );
}

export function Result({ dossier: { id, output, products, status }, subject }: { dossier: Dossier; subject: Subject }) {
  const { act, error } = useAction();
  const handoff = status?.handoff;
  if (!output.trim() && products.length === 0 && !handoff) return <Empty title="It has no result yet" />;
  const download = async (index: number, name: string) => {
    const reply = await request(
      pathOf(subject, '/product', [
        ['task', id],
        ['index', String(index)],
      ]),
    );
    const href = URL.createObjectURL(await reply.blob());
    Object.assign(document.createElement('a'), { href, download: lastName(name) }).click();
    URL.revokeObjectURL(href);
  };
  return (
    <>
      {output.trim() && (
        <>
          <h3>Answer</h3>
          <Text>{output}</Text>
        </>
      )}
      {handoff && (
        <>
          <h3>Handoff</h3>
          <dl className="fields">
            {Object.entries(
              'refused' in handoff
                ? handoff
                : { ...handoff.packet, audit: `${handoff.audit.verdict}: ${handoff.audit.reason}` },
            ).map(([name, value]) => (
              <div key={name}>
                <dt>{name}</dt>
                <dd>{[value].flat().join('\n')}</dd>
              </div>
            ))}
          </dl>
        </>
      )}
      {products.length > 0 && <h3>Products</h3>}
      <Problem text={error} />
      {products.map(({ name, kind, bytes, text }, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a construct's products may share a name.
        <details key={index} className="box product" open={index === 0}>
          <summary>
            <code>{name}</code>
            <small>{kind === 'directory' ? 'a folder' : `${amount(bytes)} bytes`}</small>
          </summary>
          {text && <Text>{text}</Text>}
          {!report && kind !== 'directory' && (
            <button type="button" onClick={() => act(() => download(index, name))}>
              Download
            </button>
          )}
        </details>
      ))}
    </>
  );
}

const ENDINGS: Record<string, [AnyStatus, string]> = {
  succeeded: ['done', 'finished'],
  objected: ['blocked', 'was turned back'],
  failed: ['failed', 'failed'],
  blocked: ['blocked', 'was blocked'],
  died: ['failed', 'died'],
  sentBack: ['blocked', 'sent work back'],
  asked: ['waiting', 'asked a question'],
  delegated: ['done', 'spawned sub-tasks'],
  interrupted: ['parked', 'was interrupted'],
  unavailable: ['parked', 'met a limit or an outage'],
  unusable: ['blocked', 'could not use its agent'],
};

export function Attempts({ dossier: { attempts } }: { dossier: Dossier }) {
  if (attempts.length === 0) return <Empty title="It has had no attempt" />;
  const hasGenerations = attempts.some(({ generation }) => generation > 1);
  return (
    <ol className="attempts">
      {attempts.map(({ attempt, generation, start, end, by, ending = '', reason, usage }) => {
        const [status, words] = ENDINGS[ending] ?? ['running', 'is under way'];
        return (
          <li key={attempt}>
            <Mark status={status} />
            <strong>
              {`Attempt ${attempt} ${words}`}{' '}
              {hasGenerations && <span className="tag">{`generation ${generation}`}</span>}
            </strong>
            <small>
              {joined(
                clock(start),
                end !== undefined && duration(end - start),
                by,
                usage && `cost ${cost(usage)}`,
                usage && tokens(usage),
              )}
            </small>
            {reason && <p className="words evidence">{reason}</p>}
          </li>
        );
      })}
    </ol>
  );
}
