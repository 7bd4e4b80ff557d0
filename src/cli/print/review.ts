import type { Finding } from '../../engine/review/status.ts';
import type { RunStatus } from '../../engine/views/types.ts';
import { clip, count, type Paint, widest } from './terminal.ts';

const MOST_SHOWN = 20;

type Detail = 'summary' | 'all';

function section(title: string, findings: Finding[], paint: Paint, detail: Detail): string | false {
  const shown = detail === 'all' ? findings : findings.slice(0, MOST_SHOWN);
  const width = widest(shown.map(({ task }) => task));
  const lines = shown.map(
    ({ task, reason }) => `  ${task.padEnd(width)}  ${clip(reason, detail === 'all' ? 2000 : 300)}`,
  );
  const rest = findings.length - shown.length;
  if (rest > 0) lines.push(`  and ${rest} more, which \`slipway status\` lists`);
  return lines.length > 0 && [paint('bold', title), ...lines].join('\n');
}

/** What a green check does not tell: repairs that touched tests, and what the review found. */
export function describeDoubts(
  { repairFlags = [], flakyChecks = [], review }: RunStatus,
  paint: Paint,
  detail: Detail,
): string {
  const flags = (soft: boolean) =>
    repairFlags
      .filter((flag) => flag.soft === soft)
      .map(({ task, file, text, landed }) => ({ task, reason: `${file}: ${text}${landed ? '' : ' (not landed)'}` }));
  const sections: [string, Finding[] | undefined][] = [
    ['Repairs that weakened tests', flags(false)],
    ['Repairs to look at, which may well be right', flags(true)],
    [
      'Checks that failed, and then passed on the same files',
      flakyChecks.map(({ tasks, log }) => ({ task: clip(tasks.join(', '), 40), reason: log })),
    ],
    ['Sent back by the review', review?.sentBack],
    ['Ticked, but no test or check exercises them', review?.unverified],
    ['Ticked, but the review wants them done again', review?.redo],
  ];
  return sections
    .map(([title, findings = []]) => section(title, findings, paint, detail))
    .filter(Boolean)
    .join('\n\n');
}

/** For the last lines of the summary, where they are not overlooked. */
export function doubtsInBrief({ repairFlags = [], flakyChecks, review }: RunStatus, paint: Paint): string {
  const tasks = new Set(repairFlags.filter(({ soft, landed }) => landed && !soft).map(({ task }) => task));
  const unverified = review?.unverified.length;
  return [
    tasks.size > 0 && paint('yellow', `Tests were weakened in repairing ${clip([...tasks].join(', '), 80)}.`),
    flakyChecks &&
      paint('yellow', `The check is flaky: ${count(flakyChecks.length, 'landing')} passed it only at another try.`),
    review?.status === 'done' &&
      `The review found nothing left to do, and ${unverified ? count(unverified, 'task') : 'no task'} unverified.`,
  ]
    .filter(Boolean)
    .join('\n');
}
