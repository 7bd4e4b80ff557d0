import type { Ending } from '../../core/events.ts';
import type { Node, State, Work } from '../../core/state.ts';
import { subjectOf } from '../../plan/subject.ts';
import { type Memo, memoOf } from '../attempt/memo.ts';
import { groundOf } from '../run/bench.ts';
import type { Run } from '../run/index.ts';
import { examine } from './examine.ts';
import type { Flag } from './flag.ts';

/** All that is done to a node's work from its first red check or conflict until it lands, in however many attempts. */
export interface Repair {
  /** The work that was turned back. */
  origin?: string;
  /** How often the node had landed before. */
  landings: number;
  flags: Flag[];
  /** Those that the latest attempt brought. */
  news?: Flag[];
}

/** A flag as a run's status has it. */
export interface RepairFlag extends Flag {
  task: string;
  /** It may well be right. */
  soft: boolean;
  landed: boolean;
}

const isSoft = ({ kind }: Flag): boolean => kind === 'changed' || kind === 'unread';

/** The one that the node's next attempt is a part of, if any. */
export function repairOf(node: Node): Repair | undefined {
  const { repair } = memoOf(node);
  const landings = node.landings.length;
  if (repair?.landings === landings) return repair;
  const { action } = subjectOf(node.spec);
  const isTurnedBack = node.objection && node.objection.type !== 'invalid' && action && 'prompt' in action;
  return isTurnedBack ? { origin: node.work, landings, flags: [] } : undefined;
}

/** With the flags for the work as it is now, so what a later attempt puts back is flagged no longer. */
export async function examined(run: Run, node: Work, repair: Repair, work: string | undefined): Promise<Repair> {
  if (!work) return { ...repair, news: undefined };
  const { repository, check } = groundOf(run, node);
  // A flag decides nothing, and so neither does a failure to look.
  const flags = await examine(repository, repair.origin, work, check).catch((error: Error): Flag[] => [
    { file: '.', kind: 'unread', text: `the repair could not be read: ${error.message}` },
  ]);
  const news = flags.filter(({ file, text }) => !repair.flags.some((old) => old.file === file && old.text === text));
  return { ...repair, flags, news };
}

/** What progress says of an attempt that has ended. */
export function flagNews(id: string, { memo }: Ending): string | undefined {
  const news = (memo as Memo | undefined)?.repair?.news ?? [];
  const lines = news.map(({ file, text }) => `${file}: ${text}`.replace(/\s+/g, ' '));
  const verb = news.every(isSoft) ? 'touched tests, which may well be right' : 'weakened tests';
  return news.length > 0 ? [`The repair of ${id} ${verb}:`, ...lines].join('\n') : undefined;
}

export function repairFlagsOf({ nodes }: State, isStranded: (node: Node) => boolean): RepairFlag[] {
  return [...nodes.values()].flatMap((node) => {
    const listed = (repair: Repair | undefined, landings: number, landed: boolean) =>
      (repair?.landings === landings ? repair.flags : []).map(
        (flag): RepairFlag => ({ task: node.spec.id, ...flag, soft: isSoft(flag), landed }),
      );
    return [
      ...node.landings.flatMap(({ memo, commit }, index) =>
        listed((memo as Memo | undefined)?.repair, index, commit !== undefined && !isStranded(node)),
      ),
      ...(node.isDropped ? [] : listed(memoOf(node).repair, node.landings.length, false)),
    ];
  });
}
