import Anser from 'anser';
import { Fragment, memo, useLayoutEffect, useRef } from 'react';
import type { LogLine } from '../types.ts';
import { clock } from '../words.ts';
import { Empty } from './bits.tsx';

/** The log goes on following its end while the reader is this near to it. */
const NEAR_END = 120;
/** A title or a link, which a terminal would not print. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it is to find.
const OTHER_ESCAPES = /\u001b\][^\u0007\u001b]*(?:\u0007|\u001b\\)?|(?!\u001b\[)[^\P{Cc}\n\t]/gu;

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
  const pieces = Anser.ansiToJson(text.replace(OTHER_ESCAPES, ''), { use_classes: true, remove_empty: true });
  return (
    <div className={type}>
      {type === 'denied' && <strong>Denied: </strong>}
      {pieces.map((piece, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: nor have their pieces.
        <span key={index} className={classesOf(piece)}>
          {piece.content}
        </span>
      ))}
    </div>
  );
});

/** The page's own colours stand in for the terminal's, so that they can be read in both themes. */
const classesOf = ({ fg, bg, decorations }: Anser.AnserJsonEntry): string =>
  [(bg ?? fg)?.replace('bright-', ''), bg && 'ansi-marked', ...decorations.map((name) => `ansi-${name}`)]
    .filter(Boolean)
    .join(' ');
