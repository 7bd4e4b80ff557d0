import { BaseEdge, type Edge, type EdgeProps } from '@xyflow/react';
import type { BoardNode } from '../types.ts';
import { endsOf, type Stretch, type Way } from './layout.ts';

/** A send-back meets its boxes beside the need that it goes back along. */
const ASIDE = 44;

type WayEdge = Edge<{ stretches: Stretch[]; isBack: boolean; times: number }>;

export function edgeOf(way: Way, isCritical: boolean, byId: Map<string, BoardNode>): WayEdge {
  const { key, kind, pairs, stretches } = way;
  const [upper, lower] = endsOf(way);
  const timesOf = (pair: string) => {
    const [sender = '', target] = pair.split(' ');
    return byId.get(sender)?.sendsBack?.find(({ to }) => to === target)?.times ?? 0;
  };
  const isBack = kind === 'back';
  return {
    id: key,
    source: upper.key,
    target: lower.key,
    type: 'way',
    className: isCritical && !isBack ? `${kind} critical` : kind,
    zIndex: Number(isCritical),
    data: { stretches, isBack, times: isBack ? pairs.reduce((sum, pair) => sum + timesOf(pair), 0) : 0 },
  };
}

function WayView({ sourceX, sourceY, targetX, targetY, data }: EdgeProps<WayEdge>) {
  const { stretches = [], isBack, times = 0 } = data ?? {};
  const aside = isBack ? ASIDE : 0;
  const [first, ...rest] = stretches;
  let [x, y] = [sourceX + aside, sourceY + (first?.bottom ?? 0)];
  let path = `M${x} ${sourceY}V${y}`;
  const label = { labelX: (x + targetX + aside) / 2, labelY: (y + targetY) / 2 };
  for (const next of [...rest, { x: targetX + aside - sourceX, top: targetY - sourceY, bottom: targetY - sourceY }]) {
    const [nextX, top] = [sourceX + next.x, sourceY + next.top];
    path += `C${x} ${(y + top) / 2} ${nextX} ${(y + top) / 2} ${nextX} ${top}V${sourceY + next.bottom}`;
    [x, y] = [nextX, sourceY + next.bottom];
  }
  return (
    <>
      <BaseEdge path={path} label={times > 0 ? `sent back ×${times}` : undefined} {...label} interactionWidth={0} />
      {isBack && <path className="arrow" d={`M${sourceX + aside} ${sourceY}l5 8h-10z`} />}
    </>
  );
}

export const WAYS = { way: WayView };
