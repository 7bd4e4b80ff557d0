import * as people from '../../engine/actions/people.ts';
import type { Run } from '../../engine/run/index.ts';
import { grantFlags } from '../../engine/views/budget.ts';
import { inboxOf } from '../../engine/views/inbox.ts';
import { statusOf } from '../../engine/views/status.ts';
import type { RunStatus } from '../../engine/views/types.ts';
import { allRuns, type Options, openRun } from '../options.ts';
import { indent, shellWord, show } from '../print/terminal.ts';

interface AnswerOptions extends Options {
  as?: string;
  generation?: number;
}

export async function inbox(options: Options): Promise<void> {
  const runs = options.run === undefined ? await allRuns() : [await openRun(options.run)];
  const statuses = runs.map(statusOf);
  const items = runs.flatMap((run, index) => inboxOf(run, statuses[index] as RunStatus));
  show(options, items, (view, paint) => {
    const cards = view.map(({ run, task, kind, text, options: choices, approvers, generation }) => {
      const target = `${shellWord(task ?? '')} --run ${run}`;
      const signed = `${generation ? ` --generation ${generation}` : ''}${approvers?.length ? ` --as ${approvers.map(shellWord).join('|')}` : ''}`;
      const isYours = statuses.some((one) => one.run === run && one.aside?.some(({ id }) => id === task));
      const remedy = {
        question: isYours
          ? `attest ${target}`
          : choices
            ? `answer ${target}${signed} OPTION   (${choices.map(shellWord).join(', ')})`
            : `approve ${target}${signed}   (or reject, or answer with text)`,
        parked: `requeue ${target}`,
        held: `resume ${run}   (once that has changed on GitHub)`,
        blocked: task ? `retry ${target}` : `resume ${run}`,
        grant: task
          ? `grant ${target}`
          : `grant ${grantFlags(statuses.find((status) => status.run === run)?.budget ?? [])} --run ${run}`,
      }[kind];
      const title = `${task ? `${task} in run` : 'Run'} ${run} ${kind === 'question' ? 'asks' : `is ${kind === 'grant' ? 'blocked' : kind}`}`;
      return `${paint('bold', title)}\n${indent(text, 2)}\n${paint('dim', `  slipway ${remedy}`)}`;
    });
    return cards.join('\n\n') || 'Nothing waits for you.';
  });
}

const signature = ({ as: by, generation }: AnswerOptions) => ({ by, generation });

export const answer = (task: string, text: string, options: AnswerOptions) =>
  tell(task, options, 'is answered', (run) => people.answer(run, task, text, signature(options)));
export const approve = (task: string, note: string | undefined, options: AnswerOptions) =>
  tell(task, options, 'is approved', (run) => people.approve(run, task, note, signature(options)));
export const reject = (task: string, reason: string | undefined, options: AnswerOptions) =>
  tell(task, options, 'is rejected', (run) => people.reject(run, task, reason, signature(options)));
export const retry = (task: string, options: Options) =>
  tell(task, options, 'gets another attempt', (run) => people.retry(run, task));

export async function grant(task: string | undefined, options: Options & people.Grant): Promise<void> {
  const { usd, tokens, calls, rounds, sendBacks } = options;
  const run = await openRun(options.run);
  await people.grant(run, { task, usd, tokens, calls, rounds, sendBacks });
  const { budget } = statusOf(run);
  show(
    options,
    { run: run.record.id, budget },
    () => `${(usd ?? tokens ?? calls) === undefined ? 'Granted' : 'The budget is raised'}. ${whatNext(run)}`,
  );
}

async function tell(task: string, options: Options, result: string, send: (run: Run) => Promise<void>): Promise<void> {
  const run = await openRun(options.run);
  await send(run);
  const { spec, status } = run.task(task);
  show(options, { run: run.record.id, task: spec.id, status }, (view) => `${view.task} ${result}. ${whatNext(run)}`);
}

export function whatNext(run: Run): string {
  const { status, run: id } = statusOf(run);
  return status === 'stopped' || status === 'waiting'
    ? `Go on with: slipway resume ${id}`
    : `See the run with: slipway status ${id}`;
}
