import type { Finding } from '../../../engine/review/status.ts';
import type { RunStatus, TaskStatus } from '../../../engine/views/types.ts';
import { clip, count, indent, lines, type Paint, widest } from '../terminal.ts';
import { type Look, section } from './section.ts';

const MOST_SHOWN = 20;

/** What a green check does not tell: what agents were denied, repairs that touched tests, and what the review found. */
export function doubtSections(
  { repairFlags = [], flakyChecks = [], review }: RunStatus,
  tasks: TaskStatus[],
  look: Look,
): (string | false)[] {
  const listed = (title: string, findings: Finding[] = []) => {
    const width = widest(findings.map(({ task }) => task));
    const most = look.detail === 'summary' ? 300 : 2000;
    const rows = findings.map(({ task, reason }) => `  ${task.padEnd(width)}  ${clip(reason, most)}`);
    return section(look, title, rows, MOST_SHOWN);
  };
  const flags = (soft: boolean) =>
    repairFlags
      .filter((flag) => flag.soft === soft)
      .map(({ task, file, text, landed }) => ({ task, reason: `${file}: ${text}${landed ? '' : ' (not landed)'}` }));
  const denials = tasks.flatMap(({ id, denied = [] }) => denied.map((call) => `  ${id}  ${clip(call, 100)}`));
  return [
    section(look, 'Handoffs', handoffRows(tasks)),
    section(look, 'Denied tool calls (--allow COMMAND permits a command)', denials, MOST_SHOWN),
    listed('Repairs that weakened tests', flags(false)),
    listed('Repairs to look at, which may well be right', flags(true)),
    listed(
      'Checks that failed, and then passed on the same files',
      flakyChecks.map(({ tasks: ids, log }) => ({ task: clip(ids.join(', '), 40), reason: log })),
    ),
    listed('Sent back by the review', review?.sentBack),
    listed('Ticked, but no test or check exercises them', review?.unverified),
    listed('Ticked, but the review wants them done again', review?.redo),
  ];
}

/** Evidence that is borne out is only counted. */
function handoffRows(tasks: TaskStatus[]): string[] {
  const doubts = tasks.flatMap(({ id, handoff }) => {
    if (!handoff) return [];
    if ('refused' in handoff) return `${id}: its packet was refused: ${handoff.refused}`;
    return handoff.audit.verdict === 'unconfirmed' ? `${id}: evidence unconfirmed, ${handoff.audit.reason}` : [];
  });
  const confirmed = tasks.filter(
    ({ handoff }) => handoff && 'audit' in handoff && handoff.audit.verdict === 'confirmed',
  );
  return [
    ...doubts,
    ...(confirmed.length > 0 ? [`Evidence confirmed for ${count(confirmed.length, 'task')}.`] : []),
  ].map((row) => indent(row, 2));
}

/** For the last lines of the summary, where they are not overlooked. */
export function doubtsInBrief({ repairFlags = [], flakyChecks, review }: RunStatus, paint: Paint): string {
  const tasks = new Set(repairFlags.filter(({ soft, landed }) => landed && !soft).map(({ task }) => task));
  const unverified = review?.unverified.length;
  return lines(
    tasks.size > 0 && paint('yellow', `Tests were weakened in repairing ${clip([...tasks].join(', '), 80)}.`),
    flakyChecks &&
      paint('yellow', `The check is flaky: ${count(flakyChecks.length, 'landing')} passed it only at another try.`),
    review?.status === 'done' &&
      `The review found nothing left to do, and ${unverified ? count(unverified, 'task') : 'no task'} unverified.`,
  );
}
