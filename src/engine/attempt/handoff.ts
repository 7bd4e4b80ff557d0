import type { Audit, Handoff, Packet } from '../../agents/handoff.ts';
import { isWork, known, lineage, type Node, subtree, type Work } from '../../core/state.ts';
import { changedFiles } from '../../git/objects.ts';
import { type Action, subjectOf } from '../../plan/subject.ts';
import type { AttemptReport } from '../../workers/job.ts';
import { groundOf } from '../run/bench.ts';
import type { Run } from '../run/index.ts';
import { audit } from './audit.ts';
import type { Equipment } from './equipment.ts';
import { quote } from './history.ts';

const LONGEST_REPORT = 2000;
const MOST_REPORTS = 20;

export function handsOff({ spec }: Node): boolean {
  const { action, plans, judges } = subjectOf(spec);
  return action !== undefined && 'agent' in action && action.handoff === true && !action.verbatim && !plans && !judges;
}

export const handoffOf = ({ world }: Run, node: Node): Handoff | undefined =>
  isWork(node) && node.output?.file ? world.load(node.output, node).handoff : undefined;

export function askForHandoff(node: Work, { returns }: Action): Equipment {
  if (!handsOff(node)) return {};
  const { id } = node.spec;
  return {
    job: { handoff: { ids: [id, subjectOf(node.spec).name ?? id], hasResult: returns !== undefined } },
  };
}

/** A repair that gives no good packet keeps the one before, which is audited against the work as it is now. */
export async function handoffFrom(run: Run, node: Work, report: AttemptReport): Promise<Handoff | undefined> {
  const { handoff: word, saved } = report;
  const earlier = handoffOf(run, node);
  const given = word?.packet || !(earlier && 'packet' in earlier) ? word : earlier;
  if (!given?.packet) return word?.refused === undefined ? earlier : { refused: word.refused };
  const { packet, filesChanged } = given;
  const diff = saved?.work ? await changedFiles(groundOf(run, node).repository, `${saved.work}^`, saved.work) : [];
  return { packet, audit: audit(packet.evidence, node.spec.landing && diff, filesChanged), filesChanged };
}

/** The packets of the tasks that it needs. One that owes a report and gave no packet is told by the end of its answer. */
export function reportsFor(run: Run, node: Node): string | undefined {
  const needed = (one: Node) => one.spec.needs.map((edge) => known(run.state.nodes, edge.from));
  const listed = run.record.landing?.checklist ? needed(node).flatMap((source) => [source, ...source.children]) : [];
  const packets: string[] = [];
  const answers: string[] = [];
  for (const source of new Set([...listed, ...lineage(node).flatMap(needed).flatMap(subtree).filter(handsOff)])) {
    const { text, handoff } = run.world.load(source.output, source);
    if (handoff && 'packet' in handoff) packets.push(`${source.spec.id}:\n${quote(inWords(handoff), Infinity)}`);
    else if (text.trim()) answers.push(`${source.spec.id}:\n${quote(text, LONGEST_REPORT)}`);
  }
  const all = [...packets, ...answers.slice(-MOST_REPORTS)];
  return all.length > 0 ? `## What the tasks before this one reported\n${all.join('\n\n')}` : undefined;
}

function inWords({ packet, audit }: { packet: Packet; audit: Audit }): string {
  const { status, summary, next, blocker, evidence } = packet;
  return [
    `Status: ${status}`,
    `Summary: ${summary}`,
    `Next: ${next}`,
    blocker && `Blocker: ${blocker}`,
    evidence.length > 0 && `Evidence: ${evidence.join(', ')}\nAudit: ${audit.verdict} (${audit.reason})`,
  ]
    .filter(Boolean)
    .join('\n');
}
