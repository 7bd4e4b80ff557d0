import type { Amounts } from '../../core/graph.ts';
import { RefusalError } from '../../engine/errors.ts';
import { findProject } from '../../engine/home.ts';
import * as people from '../../engine/people.ts';
import { Run } from '../../engine/run.ts';
import { budgetProblem, grantFlags } from '../../engine/views/budget.ts';
import { statusOf } from '../../engine/views/status.ts';
import { type Options, openRun } from '../options.ts';
import { indent, shellWord, show } from '../print/terminal.ts';

interface Item {
  run: string;
  /** Absent from what holds up the run as a whole. */
  task?: string;
  kind: 'question' | 'blocked' | 'grant';
  text: string;
}

export async function inbox(options: Options): Promise<void> {
  const runs = options.run === undefined ? Run.all(await findProject(process.cwd())) : [await openRun(options.run)];
  const statuses = runs.map((one) => ({ ...statusOf(one), spent: budgetProblem(one.state) }));
  const items = statuses.flatMap(({ run, tasks, checks, problems, spent }): Item[] => {
    const ofTasks = [...tasks, ...checks].flatMap(({ id, status, question = '', reason = '' }): Item[] => {
      if (status === 'waiting') return [{ run, task: id, kind: 'question', text: question }];
      return status === 'blocked' ? [{ run, task: id, kind: 'blocked', text: reason }] : [];
    });
    return [...ofTasks, ...problems.map((text): Item => ({ run, kind: text === spent ? 'grant' : 'blocked', text }))];
  });
  show(options, items, (view, paint) => {
    const cards = view.map(({ run, task, kind, text }) => {
      const target = `${shellWord(task ?? '')} --run ${run}`;
      const remedy = {
        question: `approve ${target}   (or reject, or answer with text)`,
        blocked: task ? `retry ${target}` : `resume ${run}`,
        grant: `grant ${grantFlags(statuses.find((status) => status.run === run)?.budget ?? [])} --run ${run}`,
      }[kind];
      const title = `${task ? `${task} in run` : 'Run'} ${run} ${kind === 'question' ? 'asks' : 'is blocked'}`;
      return `${paint('bold', title)}\n${indent(text, 2)}\n${paint('dim', `  slipway ${remedy}`)}`;
    });
    return cards.join('\n\n') || 'Nothing waits for you.';
  });
}

export const answer = (task: string, text: string, options: Options) =>
  tell(task, options, 'is answered', (run) => people.answer(run, task, text));
export const approve = (task: string, options: Options) =>
  tell(task, options, 'is approved', (run) => people.approve(run, task));
export const reject = (task: string, reason: string | undefined, options: Options) =>
  tell(task, options, 'is rejected', (run) => people.reject(run, task, reason));
export const retry = (task: string, options: Options) =>
  tell(task, options, 'gets another attempt', (run) => people.retry(run, task));

export async function grant({ usd, tokens, calls, ...options }: Options & Amounts): Promise<void> {
  const amounts = Object.fromEntries(
    Object.entries({ usd, tokens, calls }).filter(([, amount]) => amount !== undefined),
  );
  if (Object.keys(amounts).length === 0) throw new RefusalError('Say how much more, with --usd, --tokens or --calls.');
  const run = await openRun(options.run);
  await people.grant(run, amounts);
  const { budget } = statusOf(run);
  show(options, { run: run.record.id, budget }, () => `The budget is raised. ${whatNext(run)}`);
}

async function tell(task: string, options: Options, result: string, send: (run: Run) => Promise<void>): Promise<void> {
  const run = await openRun(options.run);
  await send(run);
  const { spec, status } = run.task(task);
  show(options, { run: run.record.id, task: spec.id, status }, (view) => `${view.task} ${result}. ${whatNext(run)}`);
}

function whatNext(run: Run): string {
  const { status, run: id } = statusOf(run);
  return status === 'stopped' || status === 'waiting'
    ? `Go on with: slipway resume ${id}`
    : `See the run with: slipway status ${id}`;
}
