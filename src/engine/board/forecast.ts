import type { Span as Played } from '../../planner/forecast/play.ts';
import type { Chronicle } from './chronicle.ts';
import type { Span } from './types.ts';

/** A forecast as spans. Work under way goes on in its row, and the rest takes the first that is free. */
export function spansAhead(played: Played[], { spans }: Chronicle, now: number): Span[] {
  const atWork = new Map(
    [...spans.values()].flatMap(({ task, row, end }) =>
      end === undefined && typeof row === 'number' ? [[task, row]] : [],
    ),
  );
  const freeAt: number[] = [];
  const isUnderWay = ({ nodes }: Played) => atWork.has(nodes[0]?.spec.id);
  return [...played.filter(isUnderWay), ...played.filter((span) => !isUnderWay(span))].map(
    ({ nodes, isCheck, from, end }, index) => {
      const task = nodes[0]?.spec.id;
      const span = { id: `ahead ${index}`, task, start: now + Math.max(0, from) * 1000, end: now + end * 1000 };
      if (isCheck)
        return {
          ...span,
          row: 'checks',
          kind: 'check',
          label: nodes.map(({ spec }) => spec.id).join(', '),
        };
      let row = atWork.get(task) ?? 1;
      while (!atWork.has(task) && (freeAt[row] ?? 0) > span.start) row++;
      freeAt[row] = span.end;
      return { ...span, row, kind: 'work', label: task ?? '' };
    },
  );
}
