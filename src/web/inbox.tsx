import { type ReactNode, useState } from 'react';
import { post, report } from './api.ts';
import { useAction, useDiff } from './data.ts';
import { Problem } from './parts/bits.tsx';
import { Diff } from './parts/diff.tsx';
import { type AnyStatus, Mark } from './parts/status.tsx';
import { linkTo } from './route.ts';
import type { Card, Subject } from './types.ts';

const MOST_CARDS = 100;

const KINDS: Record<Card['kind'], [AnyStatus, string]> = {
  question: ['waiting', 'asks'],
  blocked: ['blocked', 'is blocked'],
  grant: ['blocked', 'needs a grant'],
  parked: ['parked', 'is parked'],
  held: ['blocked', 'is held on GitHub'],
  failed: ['failed', 'has failed'],
};
const RULINGS: Record<string, string> = {
  'allow-task': 'Allow for this task',
  'allow-run': 'Allow for the run',
  deny: 'Deny',
};

interface Props {
  subject: Subject;
  card: Card;
  /** Names the run, among the cards of others. */
  where?: string;
  showsDiff?: boolean;
}

/** A retry that is refused may change its card's stamp, and the refusal has to stay in view. */
const keyOf = ({ kind, task, text, stamp }: Card) => (kind === 'question' ? stamp : `${kind} ${task} ${text}`);

export const Cards = ({ cards, ...props }: Omit<Props, 'card'> & { cards: Card[] }) => (
  <>
    {cards.slice(0, MOST_CARDS).map((card, index) => (
      <CardView key={keyOf(card)} card={card} {...props} showsDiff={props.showsDiff && index === 0} />
    ))}
    {cards.length > MOST_CARDS && (
      <p className="more">{`${cards.length - MOST_CARDS} more follow when these are dealt with.`}</p>
    )}
  </>
);

function CardView({ subject, card, where, showsDiff = false }: Props) {
  const { project, run, at } = subject;
  const { task, title, text, kind, approves, commands } = card;
  const [status, verb] = KINDS[kind];
  const takesReply = task === undefined ? kind === 'grant' || card.resumes : kind !== 'held';
  const [isDiffOpen, setDiffOpen] = useState(showsDiff);
  return (
    <article className={`card box ${status}`}>
      <header>
        <Mark status={status} />
        <h3>
          {task ? <a href={linkTo({ project, run, at, task })}>{task}</a> : 'The run'}{' '}
          {commands ? 'asks for permission' : verb}
        </h3>
        <small>{where ?? (title !== task && !text.startsWith(title ?? '') && title)}</small>
      </header>
      <p className={kind === 'question' && !commands ? 'words' : 'words evidence'}>{text}</p>
      {!report && !at && takesReply && <Reply subject={subject} card={card} />}
      {approves && (
        <details open={isDiffOpen} onToggle={({ currentTarget }) => setDiffOpen(currentTarget.open)}>
          <summary>{`The changes of ${approves.join(', ')}`}</summary>
          {isDiffOpen && <Approved subject={subject} tasks={approves} />}
        </details>
      )}
    </article>
  );
}

const Approved = ({ subject, tasks }: { subject: Subject; tasks: string[] }) => (
  <Diff {...useDiff(subject, tasks, 0)} none="Nothing was changed" />
);

function Reply({ subject, card }: Props) {
  const { task, kind, about, options, approvers, commands, stamp } = card;
  const { act, isBusy, error } = useAction();
  const [text, setText] = useState('');
  const [as, setAs] = useState(approvers?.[0]);
  const [measure, setMeasure] = useState(
    /tokens/.test(card.text) ? 'tokens' : /calls?\b/.test(card.text) ? 'calls' : 'usd',
  );
  const send = (action: string, body: object) => () =>
    act(() => post(subject, action, action === 'resume' ? {} : { stamp, ...body }));
  const answer = (body: object) => send('answer', { as, ...body });
  const edit = (command: object) => send('edit', { commands: [command] });
  const field = (label: string, type = 'text') => (
    <input
      type={type}
      step="any"
      required={type === 'number'}
      aria-label={label}
      placeholder={label}
      value={text}
      onChange={({ target }) => setText(target.value)}
    />
  );

  /** The first is what Enter does. */
  type Choice = [label: string, action: () => void];
  const form = (): [ReactNode, ...Choice[]] => {
    if (about === 'yours') return [null, ['Attest: I have done it', edit({ op: 'attest', ref: task })]];
    if (options)
      return [
        null,
        ...options.map((option): Choice => [(commands && RULINGS[option]) || option, answer({ text: option })]),
      ];
    if (about === 'work')
      return [
        field('Your answer'),
        ['Answer', answer({ text })],
        ['Reject, and fail the task', answer({ decision: 'reject', text })],
      ];
    if (about)
      return [
        field('An answer or a remark'),
        [text.trim() ? 'Answer' : 'Approve', answer({ decision: 'approve', text })],
        ['Reject', answer({ decision: 'reject', text })],
      ];
    if (kind === 'parked') return [null, ['Requeue', edit({ op: 'requeue', id: task })]];
    if (kind !== 'grant') return [null, task ? ['Retry', send('retry', { task })] : ['Resume', send('resume', {})]];
    if (task) return [null, ['Grant one more', send('grant', { task })]];
    const amount = (
      <>
        {field('How much more', 'number')}
        <select aria-label="Measure" value={measure} onChange={({ target }) => setMeasure(target.value)}>
          <option value="usd">dollars</option>
          <option>tokens</option>
          <option>calls</option>
        </select>
      </>
    );
    return [amount, ['Grant', send('grant', { [measure]: Number(text) })]];
  };
  const [fields, ...choices] = form();

  return (
    <form
      className="reply"
      onSubmit={(event) => {
        event.preventDefault();
        choices[0]?.[1]();
      }}
    >
      {fields}
      {approvers?.length ? (
        <select aria-label="Answer as" value={as} onChange={({ target }) => setAs(target.value)}>
          {approvers.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      ) : null}
      {choices.map(([label, action], index) => (
        <button
          key={label}
          type={index ? 'button' : 'submit'}
          className={index ? undefined : 'primary'}
          disabled={isBusy}
          onClick={index ? action : undefined}
        >
          {label}
        </button>
      ))}
      <Problem text={error} />
    </form>
  );
}
