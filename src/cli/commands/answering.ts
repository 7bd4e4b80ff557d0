import * as people from '../../engine/actions/people.ts';
import type { Run } from '../../engine/run/index.ts';
import { budgetOf, grantFlags } from '../../engine/views/budget.ts';
import { type InboxItem, inboxOf } from '../../engine/views/inbox.ts';
import { briefStatusOf, haltProblem, ownTrouble } from '../../engine/views/status.ts';
import type { TaskStatus } from '../../engine/views/types.ts';
import { allRuns, type Options, openRun } from '../options.ts';
import { remedyFor, type Step, startingAgain } from '../print/report/next.ts';
import { indent, printJson, show } from '../print/terminal.ts';
import { whatNext } from '../report.ts';

interface AnswerOptions extends Options {
  as?: string;
  generation?: number;
}

export async function inbox(options: Options): Promise<void> {
  const runs = options.run === undefined ? await allRuns() : [await openRun(options.run)];
  const cards = runs.flatMap((run) => {
    const status = briefStatusOf(run);
    const tasks = new Map([...status.tasks, ...status.parts, ...status.checks].map((task) => [task.id, task]));
    return inboxOf(run, status).map((item) => ({ item, step: stepFor(item, tasks.get(item.task ?? ''), run) }));
  });
  if (options.json) return printJson(cards.map(({ item }) => item));
  show(options, cards, (view, paint) => {
    const texts = view.map(({ item: { run, task, kind, text }, step: [command, purpose] }) => {
      const title = `${task ? `${task} in run` : 'Run'} ${run} ${kind === 'question' ? 'asks' : `is ${kind === 'grant' ? 'blocked' : kind}`}`;
      return `${paint('bold', title)}\n${indent(text, 2)}\n  slipway ${command}   ${paint('dim', `(${purpose})`)}`;
    });
    return texts.join('\n\n') || 'Nothing waits for you.';
  });
}

function stepFor({ run, kind, text }: InboxItem, task: TaskStatus | undefined, { state, record }: Run): Step {
  if (kind === 'held') return [`resume ${run}`, 'once that has changed on GitHub'];
  if (task) return remedyFor(task, ` --run ${run}`);
  if (kind === 'grant') return [`grant ${grantFlags(budgetOf(state))} --run ${run}`, 'allow that much more'];
  if (text === ownTrouble(state)) return startingAgain(record.plan);
  if (text === haltProblem(state)) return [`resume ${run} --retry`, 'retry all that failed'];
  return [`resume ${run}`, `once that is mended; \`slipway clean ${run} --forget\` gives the run up`];
}

const signature = ({ as: by, generation }: AnswerOptions) => ({ by, generation });

export const answer = (task: string, text: string, options: AnswerOptions) =>
  tell(task, options, 'is answered', (run) => people.answer(run, task, text, signature(options)));
export const approve = (task: string, remark: string | undefined, options: AnswerOptions) =>
  tell(task, options, 'is approved', (run) => people.approve(run, task, remark, signature(options)));
export const reject = (task: string, reason: string | undefined, options: AnswerOptions) =>
  tell(task, options, 'is rejected', (run) => people.reject(run, task, reason, signature(options)));
export const retry = (task: string, options: Options) =>
  tell(task, options, 'gets another attempt', (run) => people.retry(run, task));

export async function grant(task: string | undefined, options: Options & people.Grant): Promise<void> {
  const { usd, tokens, calls, rounds, sendBacks } = options;
  const run = await openRun(options.run);
  await people.grant(run, { task, usd, tokens, calls, rounds, sendBacks });
  const { budget } = briefStatusOf(run);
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
