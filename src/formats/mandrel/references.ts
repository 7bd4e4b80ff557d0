/** An issue, wherever it is. `repo` is OWNER/REPO in lower case, as GitHub ignores its case. */
export interface IssueName {
  repo: string;
  number: number;
}

const REPO = String.raw`[\w-]{1,39}/[\w.-]{1,100}`;
/** `#12`, `OWNER/REPO#12`, or the address of an issue or a pull request. */
const NAME = String.raw`(?:(${REPO})?#|https?://[\w.:-]+/(${REPO})/(?:issues|pull)/)([1-9]\d{0,9})\b`;
/** The same in running text: it may be bold or a link. */
const WRITTEN = String.raw`[*_[<]{0,3}${NAME}(?:\]\([^)\s]*\))?[*_>]{0,2}`;
const BULLET = String.raw`(?:[-*+]|\d+[.)])[ \t]+`;

const PHRASE = /(?<![a-z])(?:blocked[ -]by|depends[ -]on)[*_:\s]*?(?=[^*_:\s]|[*][ \t])/gi;
const REMARK = String.raw`(?:[ \t]*\([^()\n]*\))?`;
const IN_A_ROW = new RegExp(String.raw`(?:[ \t,;&]|\band\b|(?<=,[ \t]*\r?)\n|\r)*${WRITTEN}${REMARK}`, 'iyg');
const IN_A_LIST = new RegExp(String.raw`\s*${BULLET}(?:\[[ x]\][ \t]+)?(?<item>.*)`, 'iyg');
const BOX = new RegExp(String.raw`^[ \t]*${BULLET}\[[ x]\][ \t]+${WRITTEN}`, 'gim');
const PARENT = new RegExp(String.raw`(?<![a-z])(?:epic|parent)[*_]{0,2}:[*_]{0,2}[ \t]*${WRITTEN}`, 'gi');

const namesIn = (text: string, pattern: RegExp, home: string): IssueName[] =>
  [...text.matchAll(pattern)].map(([, short, linked, number]) => ({
    repo: (short ?? linked ?? home).toLowerCase(),
    number: Number(number),
  }));

export const keyOf = ({ repo, number }: IssueName): string => `${repo}#${number}`;

/** As it is written in the repository `home`. */
export const shortName = (name: IssueName, home: string): string =>
  name.repo === home ? `#${name.number}` : keyOf(name);

/** A name that says its repository, and is all of `text`. */
export function parseIssueName(text: string): IssueName | undefined {
  const [name] = namesIn(text, new RegExp(`^${NAME}$`, 'g'), '');
  return name?.repo ? name : undefined;
}

/** What follows each "blocked by" or "depends on": one issue, a row of them, or a list whose items begin with some. */
export function dependenciesIn(body: string, home: string): IssueName[] {
  return [...body.matchAll(PHRASE)].flatMap(({ index, 0: phrase }) => {
    const rest = body.slice(index + phrase.length);
    const items = [...rest.matchAll(IN_A_LIST)].map(({ groups }) => groups?.item ?? '');
    return [rest, ...items].flatMap((text) => namesIn(text, IN_A_ROW, home));
  });
}

export const checklistOf = (body: string, home: string): IssueName[] => namesIn(body, BOX, home);

export const parentsOf = (body: string, home: string): IssueName[] => namesIn(body, PARENT, home);
