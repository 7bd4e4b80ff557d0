import type { Markdown } from './markdown.ts';

/** An issue, wherever it is. `repo` is OWNER/REPO in lower case, as GitHub ignores its case. */
export interface IssueName {
  repo: string;
  number: number;
}

const REPO = String.raw`[\w-]{1,39}/[\w.-]{1,100}`;
const NUMBER = String.raw`([1-9]\d{0,9})\b`;
const ADDRESS = String.raw`https?://[\w.:-]{1,100}/(${REPO})/(?:issues|pull)/${NUMBER}(?:[/#?][\w/#?=-]*)?`;
/** `#12`, `OWNER/REPO#12`, or the address of an issue or a pull request, which may be a link's. */
const NAME = new RegExp(String.raw`(?:\[[^[\]\n]{0,200}\]\()?${ADDRESS}|(?:\b(${REPO}))?#${NUMBER}`, 'g');

export interface Mention extends IssueName {
  /** The text since the mention before it. */
  lead: string;
  end: number;
}

/** `home` is the repository that the text is in. */
export function mentionsIn(text: string, home: string): Mention[] {
  let end = 0;
  return [...text.matchAll(NAME)].map(({ index, 0: whole, 1: linkedRepo, 2: linked, 3: repo, 4: number }) => {
    const lead = text.slice(end, index);
    end = index + whole.length;
    return { repo: (linkedRepo ?? repo ?? home).toLowerCase(), number: Number(linked ?? number), lead, end };
  });
}

export const keyOf = ({ repo, number }: IssueName): string => `${repo}#${number}`;

/** As it is written in the repository `home`. */
export const shortName = (name: IssueName, home: string): string =>
  name.repo === home ? `#${name.number}` : keyOf(name);

/** A name that says its repository, and is all of `text`. */
export function parseIssueName(text: string): IssueName | undefined {
  const [name] = mentionsIn(text, '');
  return name?.repo && name.lead === '' && name.end === text.length
    ? { repo: name.repo, number: name.number }
    : undefined;
}

/** The issues that an epic's boxes begin with, or end with in brackets. `doubts` are those of its other open boxes. */
export function checklistOf(body: Markdown, home: string): { names: IssueName[]; doubts: IssueName[] } {
  const [names, doubts]: [IssueName[], IssueName[]] = [[], []];
  for (const item of body.items()) {
    const [, mark, text = ''] = /^\[([ x])\]\s+(.*)/i.exec(item.text) ?? [];
    const mentions = mentionsIn(text, home);
    const [first, last] = [mentions[0], mentions.at(-1)];
    if (first && /^[*_[<]*$/.test(first.lead)) names.push(first);
    else if (last?.lead.endsWith('(') && /^\)+\s*$/.test(text.slice(last.end))) names.push(last);
    else if (mark === ' ') doubts.push(...mentions);
  }
  return { names, doubts };
}

/** The label begins a line or follows punctuation, so "Related epic:" is none. */
const PARENT = /(?:^|[^\w ] ?|\n *)_{0,2}(?:parent epic|parent|epic)[*_]{0,2}:[*_ [<]*$/i;

export const parentsOf = (body: string, home: string): IssueName[] =>
  mentionsIn(body, home).filter(({ lead }) => PARENT.test(lead.slice(-40)));
