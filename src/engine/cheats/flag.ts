/** Something that a repair did to the tests or the check. It is part of the journal's stored format. */
export interface Flag {
  file: string;
  /** `unread`: the change was too large to look at. */
  kind: 'deleted' | 'lost' | 'skipped' | 'changed' | 'loosened' | 'unread';
  /** What was seen. */
  text: string;
}

/** A file's text before and after a repair. Absent where there is no such file. */
export interface Edit {
  path: string;
  before?: string;
  after?: string;
  /** Where `before` is a conflict as git left it: the file on both sides, and where they parted. */
  sides?: [ours?: string, theirs?: string, base?: string];
}

const LONGEST_QUOTE = 100;

export const quoted = (code: string): string =>
  `\`${code.length > LONGEST_QUOTE ? `${code.slice(0, LONGEST_QUOTE)}…` : code}\``;
