import { grantFlags } from '../../engine/views/budget.ts';
import type { TaskStatus } from '../../engine/views/types.ts';
import type { Report } from './report.ts';
import { type Paint, shellWord } from './terminal.ts';

type Step = [command: string, purpose: string];

export function listSteps(steps: (Step | false | undefined)[], paint: Paint): string | false {
  const listed = steps.filter((step) => !!step);
  const width = Math.max(...listed.map(([command]) => command.length));
  const lines = listed.map(([command, purpose]) => `  slipway ${command.padEnd(width)}  ${paint('dim', purpose)}`);
  return lines.length > 0 && [paint('bold', 'Next'), ...lines].join('\n');
}

export const isStuck = ({ status, passedOver }: TaskStatus): boolean =>
  (status === 'failed' || status === 'blocked') && !passedOver;

/** The commands that are worth typing now. */
export function nextSteps(report: Report): (Step | false | undefined)[] {
  const { run, status, isLatest, plan, problems, stillWorking } = report;
  const [id, flag] = isLatest ? ['', ''] : [` ${run}`, ` --run ${run}`];
  const all = [...report.checks, ...report.parts, ...report.tasks];
  const on = ({ id: task, status: its, generation }: TaskStatus) =>
    `${shellWord(task)}${flag}${its === 'waiting' && generation ? ` --generation ${generation}` : ''}`;
  const parked = [...report.tasks, ...report.parts].find((task) => task.status === 'parked');
  const asking = all.find((task) => task.status === 'waiting' && !task.waitsFor && !task.aside && !task.held);
  const yours = report.tasks.filter(({ aside, kind }) => aside?.kind === 'yours' && kind === 'task');
  const chore = yours.find((task) => task.status === 'waiting') ?? yours[0];
  const stuck = all.find((task) => isStuck(task) && !task.held);
  // What is in a group is listed before it, so this one has nothing in it to run again.
  const isFaultOfPlan = stuck?.kind === 'group' && report.parts.some(({ group }) => group === stuck.id);
  const logs: Step | undefined = stuck && [`logs ${on(stuck)}`, 'see what happened'];

  const spent = grantFlags(report.budget);
  const isUnspent =
    report.neverStarted ||
    (problems.length > 0 &&
      !report.epic &&
      spent === '' &&
      status !== 'stopped' &&
      !stuck?.attempts &&
      !all.some((task) => task.commit || task.ref || (task.status === 'done' && task.attempts > 0)));
  if (isUnspent)
    return [
      logs,
      [`resume${id}`, 'try again, once that is mended'],
      [`run ${shellWord(plan)} …`, 'or start again with other settings'],
    ];

  const working = [...report.tasks, ...report.parts].find((task) => task.status === 'running' && task.kind === 'task');
  const hasLanded = all.some((task) => task.onBranch);
  const isRunning = status === 'running';
  return [
    spent !== '' && [`grant ${spent}${flag}`, 'allow that much more'],
    asking &&
      (asking.options && !asking.approving
        ? [`answer ${on(asking)} OPTION`, asking.options.join(', ')]
        : [`approve ${on(asking)}`, asking.options ? 'or reject it' : 'or reject it, or answer it with text']),
    chore && [`attest ${shellWord(chore.id)}${flag}`, 'once you have done it'],
    parked && [`requeue ${on(parked)}`, 'let it go on'],
    logs,
    stuck &&
      (stuck.needsGrant
        ? [`grant ${on(stuck)}`, `allow one more ${stuck.needsGrant === 'rounds' ? 'round' : 'send-back'}`]
        : !isFaultOfPlan && [`retry ${on(stuck)}`, 'give it another attempt']),
    isRunning && working && [`logs ${on(working)} --follow`, 'watch it work'],
    !isRunning && status !== 'done' && [`resume${id}`, stuck ? 'go on; --retry retries all that failed' : 'go on'],
    !isRunning &&
      status !== 'done' &&
      report.epic && [`resume${id} --watch`, 'go on, and stay for what changes on GitHub'],
    status === 'done' && report.epic && problems.length > 0 && [`resume${id}`, 'bring GitHub up to date'],
    status === 'done' &&
      hasLanded &&
      report.pullRequest?.upToDate === false && [`resume${id}`, 'push the branch, and see to its pull request'],
    (isRunning || stillWorking > 0) && [`stop${id}`, 'stop the agents, and save their work'],
    report.offersReview && [`review${id}`, 'have a fresh agent check the work against the spec'],
    hasLanded && [`diff${flag}`, 'review the branch'],
    hasLanded &&
      !report.pullRequest &&
      !isRunning && [`accept${id}`, `bring ${status === 'done' ? 'it' : 'what has landed'} onto your own branch`],
    hasLanded && !report.pullRequest && report.epic && [`resume${id} --pr`, 'or have it end in a pull request'],
  ];
}
