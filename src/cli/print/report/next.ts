import { grantFlags } from '../../../engine/views/budget.ts';
import type { TaskStatus } from '../../../engine/views/types.ts';
import { type Paint, shellWord } from '../terminal.ts';
import type { Report } from './index.ts';

export type Step = [command: string, purpose: string];

export function listSteps(steps: (Step | false | undefined)[], paint: Paint): string | false {
  const listed = steps.filter((step) => !!step);
  const width = Math.max(...listed.map(([command]) => command.length));
  const lines = listed.map(([command, purpose]) => `  slipway ${command.padEnd(width)}  ${paint('dim', purpose)}`);
  return lines.length > 0 && [paint('bold', 'Next'), ...lines].join('\n');
}

export const isStuck = ({ status, passedOver }: TaskStatus): boolean =>
  (status === 'failed' || status === 'blocked') && !passedOver;

export const startingAgain = (plan: string): Step => [
  `run ${shellWord(plan)}`,
  'correct the plan, and start a new run',
];

/** The field whose limit a plain retry would meet again. A checklist's boxes have no fields. */
const limitMet = (reason = '') =>
  reason.startsWith('it timed out') ? 'timeout' : reason.startsWith('it printed nothing') && 'idleTimeout';

/** What lets a task go on that waits for a person. `flag` names its run, where that is needed. */
export function remedyFor(task: TaskStatus, flag: string): Step {
  const { status, aside, options, approving, approvers, generation, needsGrant, wantsText } = task;
  const on = shellWord(task.id) + flag;
  if (status === 'parked') return [`requeue ${on}`, 'let it go on'];
  if (isStuck(task))
    return needsGrant
      ? [`grant ${on}`, `allow one more ${needsGrant === 'rounds' ? 'round' : 'send-back'}`]
      : [`retry ${on}`, 'give it another attempt'];
  if (aside) return [`attest ${on}`, 'once you have done it'];
  const signed = `${on}${generation ? ` --generation ${generation}` : ''}${approvers?.length ? ` --as ${approvers.map(shellWord).join('|')}` : ''}`;
  if (options && !approving) return [`answer ${signed} OPTION`, options.map(shellWord).join(', ')];
  if (wantsText) return [`answer ${signed} TEXT`, 'tell its agent'];
  if (!options) return [`approve ${signed}`, 'or reject it, or answer it with text'];
  const others = options.filter((option) => option !== 'approve' && option !== 'reject').map(shellWord);
  return [`approve ${signed}`, others.length > 0 ? `or reject it, or answer ${others.join(', ')}` : 'or reject it'];
}

/** The commands that are worth typing now. */
export function nextSteps(report: Report): (Step | false | undefined)[] {
  const { run, status, isLatest, plan, problems, stillWorking } = report;
  const [id, flag] = isLatest ? ['', ''] : [` ${run}`, ` --run ${run}`];
  const all = [...report.checks, ...report.parts, ...report.tasks];
  const on = (task: TaskStatus) => shellWord(task.id) + flag;
  const parked = [...report.tasks, ...report.parts].find((task) => task.status === 'parked');
  const asking = all.find((task) => task.status === 'waiting' && !task.waitsFor && !task.aside && !task.held);
  const yours = report.tasks.filter(({ aside, kind }) => aside?.kind === 'yours' && kind === 'task');
  const chore = yours.find((task) => task.status === 'waiting') ?? yours[0];
  const stuck = all.find((task) => isStuck(task) && !task.held);
  // What is in a group is listed before it, so this one has nothing in it to run again.
  const isHollow = stuck?.kind === 'group' && report.parts.some(({ group }) => group === stuck.id);
  const logs: Step | undefined = stuck && [`logs ${on(stuck)}`, 'see what happened'];

  const spent = grantFlags(report.budget);
  const isUnspent =
    report.neverStarted ||
    (problems.length > 0 &&
      !report.isFaultOfPlan &&
      !report.epic &&
      spent === '' &&
      status !== 'stopped' &&
      !stuck?.attempts &&
      !all.some((task) => task.commit || task.ref || (task.status === 'done' && task.attempts > 0)));
  if (isUnspent)
    return [
      logs,
      [`resume${id}`, 'try again with the same settings, once that is mended'],
      [
        `run ${shellWord(plan)} …`,
        report.neverStarted ? 'or start again with another --setup or --check' : 'or start again with other settings',
      ],
    ];

  const working = [...report.tasks, ...report.parts].find((task) => task.status === 'running' && task.kind === 'task');
  const hasLanded = all.some((task) => task.onBranch);
  const isRunning = status === 'running';
  const limit = report.tasks.some((task) => task === stuck) && !report.boxes && limitMet(stuck?.reason);
  const isDeadEnd = report.isFaultOfPlan && !stuck && !report.epic;
  const canGoOn = !isRunning && status !== 'done' && !isDeadEnd;
  return [
    spent !== '' && [`grant ${spent}${flag}`, 'allow that much more'],
    ...[asking, chore, parked].map((task) => task && remedyFor(task, flag)),
    logs,
    limit && [`edit${id}`, `raise its \`${limit}\`, if it only needs longer`],
    stuck && (stuck.needsGrant || !isHollow) && remedyFor(stuck, flag),
    stuck &&
      stuck.kind === 'task' &&
      report.tasks.includes(stuck) &&
      !stuck.needsGrant &&
      !report.epic && [`attest ${on(stuck)}`, 'or call it done; `slipway drop` goes on without it'],
    isDeadEnd && startingAgain(plan),
    isRunning && working && [`logs ${on(working)} --follow`, 'watch it work'],
    canGoOn && [
      `resume${id}`,
      stuck ? 'then go on; --retry retries all that failed' : status === 'stopped' ? 'go on' : 'then go on',
    ],
    canGoOn && report.epic && [`resume${id} --watch`, 'go on, and stay for what changes on GitHub'],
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
