import { Fragment, memo, useLayoutEffect, useRef } from 'react';
import type { LogLine } from '../types.ts';
import { clock } from '../words.ts';
import { piecesOf } from './ansi.ts';
import { Empty } from './bits.tsx';

/** The log goes on following its end while the reader is this near to it. */
const NEAR_END = 120;

export function Log({ lines, none }: { lines?: LogLine[]; none: string }) {
  const end = useRef<HTMLDivElement>(null);
  const height = useRef(0);
  // biome-ignore lint/correctness/useExhaustiveDependencies: more lines are the reason to scroll.
  useLayoutEffect(() => {
    const pane = end.current?.closest('.pane');
    if (!pane) return;
    if (pane.scrollTop + pane.clientHeight + NEAR_END >= height.current) pane.scrollTop = pane.scrollHeight;
    height.current = pane.scrollHeight;
  }, [lines]);
  if (!lines) return null;
  if (lines.length === 0) return <Empty title={none} />;
  return (
    <div className="log" ref={end}>
      {lines.map((line, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: lines have no identity but their place.
        <Fragment key={index}>
          {line.job !== lines[index - 1]?.job && (
            <h3>
              {line.job} <small>{clock(line.at)}</small>
            </h3>
          )}
          <Line type={line.type} text={line.text} />
        </Fragment>
      ))}
    </div>
  );
}

const Line = memo(({ type, text }: Pick<LogLine, 'type' | 'text'>) => {
  const pieces = piecesOf(text);
  return (
    <div className={type}>
      {type === 'denied' && <strong>Denied: </strong>}
      {pieces.map((piece, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: nor have their pieces.
        <span key={index} className={piece.classes}>
          {piece.content}
        </span>
      ))}
    </div>
  );
});
