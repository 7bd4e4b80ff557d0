export interface Line {
  key: number;
  kind: 'added' | 'removed' | 'hunk' | 'same';
  text: string;
  number?: number;
}

export interface File {
  key: number;
  path: string;
  remarks: string[];
  lines: Line[];
}

/** Reads what `git diff` prints. Inside a hunk every line has a sign in front, so none can pass for a header. */
export function filesIn(patch: string): File[] {
  const files: File[] = [];
  let number = 0;
  for (const [key, text] of patch.split('\n').entries()) {
    const file = files.at(-1);
    const hunk = /^@@ -\S+ \+(\d+)/.exec(text);
    if (text.startsWith('diff --git ')) files.push({ key, path: pathIn(text.slice(11)), remarks: [], lines: [] });
    else if (hunk) {
      number = Number(hunk[1]);
      file?.lines.push({ key, kind: 'hunk', text });
    } else if (file?.lines.length === 0) takeHeader(file, text);
    else if (text.startsWith('-')) file?.lines.push({ key, kind: 'removed', text });
    else if (/^([+ ]|$)/.test(text))
      file?.lines.push({ key, kind: text[0] === '+' ? 'added' : 'same', text, number: number++ });
    else file?.lines.push({ key, kind: 'hunk', text });
  }
  return files;
}

/** A name may hold spaces, but stands there twice, after prefixes that the user may have turned off. A rename is named later. */
function pathIn(names: string): string {
  const [old, now] = [names.slice(0, names.length >> 1), names.slice((names.length >> 1) + 1)];
  return old === now ? unquoted(now) : unquoted(now).replace(/^[^/]*\//, '');
}

function takeHeader(file: File, text: string): void {
  const [, how, end, name] = /^(rename|copy) (from|to) (.*)/.exec(text) ?? [];
  const remark = /^(new file|deleted file|new mode .*|Binary)/.exec(text)?.[1];
  if (remark) file.remarks.push(remark.toLowerCase());
  else if (name && end === 'to') file.path = unquoted(name);
  else if (name) file.remarks.push(`${how} from ${unquoted(name)}`);
}

/** Git quotes a name that is not plain ASCII, with its bytes in octal. Escapes such as `\t` stay, so that they can be seen. */
const unquoted = (name: string): string =>
  name.startsWith('"')
    ? name.slice(1, -1).replace(/\\(["\\])|(?:\\[23][0-7]{2})+/g, (octal, sign?: string) => sign ?? textOf(octal))
    : name;

const textOf = (octal: string): string =>
  new TextDecoder().decode(Uint8Array.from(octal.slice(1).split('\\'), (byte) => Number.parseInt(byte, 8)));
