import { Handle, type Node, type NodeProps, Position } from '@xyflow/react';
import { Progress } from '../parts/bits.tsx';
import { Icon } from '../parts/icon.tsx';
import { Mark } from '../parts/status.tsx';
import type { BoardNode } from '../types.ts';
import { count, dollars, joined, shortId, titleOf } from '../words.ts';

export type CardData = {
  /** Absent from a bundle, which has a name instead. */
  node?: BoardNode;
  name: string;
  link?: string;
  /** Of a group or a bundle: how many of its tasks have each status. */
  counts?: Record<string, number>;
  rounds?: number;
  isOpen: boolean;
  marks: string;
  toggle(): void;
};

const CONSTRUCTS: Record<string, string> = { forEach: 'for each', plan: 'sub-plan' };
/** The status that says most about a bundle comes first. */
const URGENCY = [
  'failed',
  'blocked',
  'waiting',
  'running',
  'ready',
  'pending',
  'parked',
  'done',
  'skipped',
  'cancelled',
] as const;

const Ends = () => (
  <>
    <Handle type="target" position={Position.Top} isConnectable={false} />
    <Handle type="source" position={Position.Bottom} isConnectable={false} />
  </>
);

function TaskCard({ data: { node, link, marks } }: NodeProps<Node<CardData>>) {
  if (!node) return null;
  const { id, title, status, phase, attempts, generation, usd, isOwn } = node;
  return (
    <>
      <a
        className={`node ${status} ${isOwn ? 'own' : ''} ${marks}`}
        href={link}
        title={`${id} ${title}`}
        draggable={false}
      >
        <Mark status={status} />
        <strong>{isOwn ? title : shortId(node)}</strong>
        <small>
          {joined(
            phase,
            generation ? `gen ${generation}` : attempts > 1 && `×${attempts}`,
            usd !== undefined && !phase && dollars(usd),
          )}
        </small>
        {titleOf(node) && !isOwn && <span>{title}</span>}
      </a>
      <Ends />
    </>
  );
}

function GroupCard({
  data: { node, name, link, counts = {}, rounds, isOpen, marks, toggle },
}: NodeProps<Node<CardData>>) {
  const total = Object.values(counts).reduce((sum, many) => sum + many, 0);
  const inner = URGENCY.find((one) => counts[one]) ?? 'pending';
  const status = node && !(node.status === 'running' && !isOpen) ? node.status : inner;
  const kind = node?.construct && (CONSTRUCTS[node.construct] ?? node.construct);
  return (
    <>
      <div className={`group ${isOpen ? 'open' : 'node'} ${status} ${marks}`}>
        <header>
          <Mark status={status} />
          {link ? (
            <a href={link} title={node?.title} draggable={false}>
              {name}
            </a>
          ) : (
            <strong>{name}</strong>
          )}
          {kind && (
            <span className="tag">
              {rounds !== undefined && <Icon name="again" />}
              {rounds ? `round ${rounds}` : kind}
            </span>
          )}
          <button
            type="button"
            className="quiet"
            aria-label={`${isOpen ? 'Fold' : 'Unfold'} ${name}`}
            aria-expanded={isOpen}
            onClick={toggle}
          >
            <Icon name={isOpen ? 'open' : 'folded'} />
          </button>
        </header>
        {!isOpen && (
          <footer>
            <Progress
              total={total}
              counts={{
                done: counts.done ?? 0,
                running: counts.running ?? 0,
                waiting: counts.waiting ?? 0,
                failed: (counts.failed ?? 0) + (counts.blocked ?? 0),
              }}
            />
            <small>{`${counts.done ?? 0} of ${count(total, 'task')}`}</small>
          </footer>
        )}
      </div>
      <Ends />
    </>
  );
}

export const CARDS = { task: TaskCard, holder: GroupCard };
