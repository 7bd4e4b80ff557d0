import { memo, useState } from 'react';
import type { Loaded } from '../data.ts';
import { count } from '../words.ts';
import { Empty, Problem } from './bits.tsx';

/** Files past this many lines in all start folded. */
const MOST_OPEN_LINES = 1500;

interface Line {
  key: number;
  kind: 'added' | 'removed' | 'hunk' | 'same';
  text: string;
  number?: number;
}

interface File {
  key: number;
  path: string;
  remark?: string;
  lines: Line[];
}

/** Reads what `git diff` prints. Inside a hunk every line has a sign in front, so none can pass for a header. */
function filesIn(patch: string): File[] {
  const files: File[] = [];
  let number = 0;
  for (const [key, text] of patch.split('\n').entries()) {
    const file = files.at(-1);
    const hunk = /^@@ -\S+ \+(\d+)/.exec(text);
    if (text.startsWith('diff --git '))
      files.push({ key, path: text.replace(/^.* "?b\//, '').replace(/"$/, ''), lines: [] });
    else if (hunk) {
      number = Number(hunk[1]);
      file?.lines.push({ key, kind: 'hunk', text });
    } else if (file?.lines.length === 0)
      file.remark = /^(new file|deleted file|rename from .*|new mode .*|Binary)/.exec(text)?.[1] ?? file.remark;
    else if (text.startsWith('-')) file?.lines.push({ key, kind: 'removed', text });
    else if (/^[+ ]/.test(text))
      file?.lines.push({ key, kind: text[0] === '+' ? 'added' : 'same', text, number: number++ });
    else file?.lines.push({ key, kind: 'hunk', text });
  }
  return files;
}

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

function FileDiff({ file: { path, remark, lines }, startsOpen }: { file: File; startsOpen: boolean }) {
  const [isOpen, setOpen] = useState(startsOpen);
  return (
    <details className="box" open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <code>{path}</code>
        {remark && <span className="tag">{remark}</span>}
        <Tally lines={lines} />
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
