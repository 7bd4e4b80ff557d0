import { memo, useState } from 'react';
import type { Loaded } from '../data.ts';
import { count } from '../words.ts';
import { Empty, Problem } from './bits.tsx';
import { type File, filesIn, type Line } from './patch.ts';

/** Files past this many lines in all start folded. */
const MOST_OPEN_LINES = 1500;
/** How the server ends a text that it has cut. */
const CUT = '\n[The rest is left out.]';

const countOf = (lines: Line[], kind: Line['kind']) => lines.filter((line) => line.kind === kind).length;

export const Diff = memo(({ value, error, none }: Loaded<string> & { none: string }) => {
  if (value === undefined) return <Problem text={error} />;
  const files = filesIn(value);
  if (files.length === 0) return <Empty title={none} />;
  let room = MOST_OPEN_LINES;
  return (
    <div className="diff">
      <p className="summary">
        {count(files.length, 'file')} <Tally lines={files.flatMap(({ lines }) => lines)} />
      </p>
      {value.endsWith(CUT) && <Problem text="This is only the start of a longer diff. `slipway diff` has all of it." />}
      {files.map((file) => {
        room -= file.lines.length;
        return <FileDiff key={file.key} file={file} startsOpen={room > 0} />;
      })}
    </div>
  );
});

const Tally = ({ lines }: { lines: Line[] }) => (
  <span className="tally">
    <ins>+{countOf(lines, 'added')}</ins> <del>−{countOf(lines, 'removed')}</del>
  </span>
);

function FileDiff({ file: { path, remarks, lines }, startsOpen }: { file: File; startsOpen: boolean }) {
  const [isOpen, setOpen] = useState(startsOpen);
  return (
    <details className="box" open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <code>{path}</code>
        {remarks.length > 0 && <span className="tag">{remarks.join(', ')}</span>}
        {lines.length > 0 && <Tally lines={lines} />}
      </summary>
      {isOpen &&
        lines.map(({ key, kind, text, number }) => (
          <div key={key} className={`row ${kind}`}>
            <span className="number">{number}</span>
            <code>{text}</code>
          </div>
        ))}
    </details>
  );
}
