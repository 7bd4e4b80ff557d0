import { basename } from 'node:path';
import type { BatchResult, Objection, Rider } from '../../core/events.ts';
import { ROOT, type WorkSpec } from '../../core/graph.ts';
import { known, type Node, type Tip, type Work } from '../../core/state.ts';
import type { Offer } from '../../git/candidate.ts';
import { PREFLIGHT, settingsOf, subjectOf } from '../../plan/subject.ts';
import { readFrom, readJson } from '../../system/files.ts';
import { jobFiles } from '../../workers/folder.ts';
import type { BatchJob } from '../../workers/job.ts';
import { inBrief } from '../../workers/step.ts';
import { reportedOutcome } from '../attempt/outcome.ts';
import { landingWith } from '../attempt/riders.ts';
import { usesGitHub } from '../outside/github.ts';
import { defused } from '../outside/precautions.ts';
import { benchOf, groundOf } from '../run/bench.ts';
import { outputOf } from '../run/deliveries.ts';
import type { Run } from '../run/index.ts';
import { sandboxOf } from '../run/sandbox.ts';
import { listedBoxes } from '../text-edits/boxes.ts';
import type { Workforce } from './workforce.ts';

const MOST_FILES_NAMED = 20;

export const batchFolder = (run: Run, tip: Tip): string =>
  run.layout.batch(known(run.state.nodes, tip.id), tip.batches);

/** The reason, with a few lines of what the check printed. */
export const briefly = ({ reason, log = '' }: Objection): string =>
  inBrief({ reason, output: readFrom(log, 0).toString() });

/** Has a worker merge and check the tip's current batch, and says what came of it. */
export async function batchResult(
  run: Run,
  tip: Tip,
  { members, checked }: NonNullable<Tip['batch']>,
  workforce: Workforce,
  acceptsRedStart?: (evidence: string) => Promise<boolean>,
): Promise<BatchResult> {
  const owner = known(run.state.nodes, tip.id);
  const ground = groundOf(run, owner);
  const { checklist, newProject, missingSetup } = ground;
  // Once a run has been edited, its boxes are where the list has them now.
  const list = checklist && tip.id === ROOT && run.state.edits.length > 0 ? await listedBoxes(run) : undefined;
  const [{ id: first, landing }] = members.map(({ spec }) => spec) as [WorkSpec];
  const { lenient, advisory } = landing?.checkpoint ?? {};
  const isRedExpected = first === PREFLIGHT ? newProject : advisory || (lenient && tip.green === undefined);
  const job: BatchJob = {
    type: 'batch',
    bench: benchOf(ground, `check-${owner.index}`),
    sandbox: sandboxOf(run),
    labels: settingsOf(run.state).labels,
    tip: tip.head,
    offers: members.map((node) => offerOf(run, node, list?.ticksOf)),
    ref: run.layout.candidateRef(owner),
    checklist: checklist?.file,
    status: checklist?.status,
    check: checked ? { command: ground.check, passed: ground.passed } : undefined,
    rechecks: isRedExpected ? 0 : ground.rechecks,
    trial: first === PREFLIGHT ? { mustRun: !newProject, missingSetup } : undefined,
    revision: list && {
      text: list.text,
      ticks: list.finished,
      message: `Update the plan ${basename(run.record.plan)}\n\nSlipway-Run: ${run.record.id}`,
    },
  };
  const folder = batchFolder(run, tip);
  const report = await workforce.perform(folder, job);
  if (report.type !== 'merged') return report;
  // The candidate ticks the riders that there were when the job was written. After an edit of one, it is made again.
  const riders = members.flatMap((node) => landingWith(run, node));
  const offered = readJson<BatchJob>(jobFiles(folder).job)?.offers.flatMap((offer) => offer.riders ?? []);
  if (offered?.join() !== riders.map(({ id }) => id).join()) return { type: 'interrupted' };
  const { gate, ...result } = report;
  const red: Objection | undefined =
    report.red === undefined ? undefined : { type: 'red', reason: report.red, log: jobFiles(folder).evidence, gate };
  if (red && job.trial?.mustRun && acceptsRedStart && !(await acceptsRedStart(briefly(red)))) {
    return { type: 'blocked', reason: `before any change, ${briefly(red)}` };
  }
  return {
    ...result,
    conflicts: report.conflicts.map(({ id, files }) => ({
      id,
      objection: {
        type: 'conflict',
        reason: `a merge conflict with other work, in ${files.slice(0, MOST_FILES_NAMED).join(', ')}`,
      },
    })),
    red,
    riders: riders.length > 0 ? riders : undefined,
  };
}

function offerOf(run: Run, node: Work, ticksOf = (id: string) => ticksAtStart(known(run.state.nodes, id))): Offer {
  const { id } = node.spec;
  const riders = landingWith(run, node);
  const ids = riders.map((rider) => rider.id);
  const { verify, isMerge } = subjectOf(node.spec);
  return {
    id,
    ...(!node.isAttested && {
      work: node.work,
      verify,
      merges: isMerge ? node.spec.landing?.upFront?.commit : undefined,
    }),
    message: messageOf(run, node, riders),
    riders: ids.length > 0 ? ids : undefined,
    ticks: [...new Map([id, ...ids].flatMap(ticksOf).map((tick) => [JSON.stringify(tick.line), tick])).values()],
  };
}

function ticksAtStart(node: Node): Offer['ticks'] {
  const ticks = (subjectOf(node.spec).ticks ?? []).map((line) => ({ line, with: [] as string[] }));
  // A container's box is ticked with the last of its tasks.
  for (let group = node.parent; group; group = group.parent) {
    const lines = subjectOf(group.spec).ticks ?? [];
    const others = lines.length > 0 ? unfinished(group).filter((other) => other !== node.spec.id) : [];
    ticks.push(...lines.map((line) => ({ line, with: others })));
  }
  return ticks;
}

const unfinished = (node: Node): string[] =>
  node.spec.kind === 'group' ? node.children.flatMap(unfinished) : node.status === 'done' ? [] : [node.spec.id];

function messageOf(run: Run, node: Work, riders: Rider[]): string {
  const { id, landing } = node.spec;
  const harmless = (words: string) => (usesGitHub(run) ? defused(words) : words);
  const title = harmless(subjectOf(node.spec).title);
  const whole = node.parent && subjectOf(node.parent.spec).opened ? node.parent : node;
  const name = landing?.upFront && !landing.checkpoint && whole.spec.parent !== ROOT ? whole.spec.parent : id;
  const subject = landing?.checkpoint
    ? `Repair the check at ${id}`
    : `${name}${riders.length > 0 ? ` to ${riders.at(-1)?.id}` : ''}: ${title}`;
  const outcome = reportedOutcome(outputOf(run.layout, node), id);
  return [
    subject.length > 100 ? `${subject.slice(0, 99)}…` : subject,
    outcome && `Outcome: ${outcome.word}. ${harmless(outcome.evidence)}`.trim(),
    ...riders.map(
      (rider) =>
        `${rider.id}: ${harmless(subjectOf(known(run.state.nodes, rider.id).spec).title)}\n${harmless(rider.output.text.replace('OUTCOME', 'Outcome'))}`,
    ),
    [
      `Slipway-Run: ${run.record.id}`,
      ...[name, ...riders.map((rider) => rider.id)].map((one) => `Slipway-Task: ${one}`),
    ].join('\n'),
  ]
    .filter(Boolean)
    .join('\n\n');
}
