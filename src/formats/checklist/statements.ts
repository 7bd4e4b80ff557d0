import { ID } from './label.ts';

/** One id, or the ids from one to another. */
export interface Reference {
  from: string;
  to?: string;
}

/** "T012 depends on T006-T009". A side that is left out is the task in whose text this stands. */
export interface Statement {
  dependents?: Reference[];
  needed?: Reference[];
  /** Lines between the start of the text and the statement. */
  offset: number;
  /** Its wording can only be about a dependency, unlike "needs OAuth2". */
  explicit: boolean;
}

const ONE = String.raw`#?(${ID})(?![\w/]*\.?\w*\.[a-z]|\w|\.\d|%)`;
const RANGE = String.raw`(?:tasks? )?${ONE}(?: ?(?:[-–—~]|\.{2,3}|to|through) ?${ONE})?`;
const ASIDE = String.raw`\([^()]{0,80}\)`;
const LIST = String.raw`${RANGE}(?:(?: ${ASIDE})?\s*(?:,\s*and\b|[,+&/、]|and\b)\s*${RANGE})*`;

const EXPLICIT = String.raw`depend(?:s|ing|ent|ency|encies)?(?:\s+(?:up)?on\b:?|:)|deps:|blocked\s+by:?|prerequisites?:`;
const VERB = String.raw`\b(?:(?<explicit>${EXPLICIT})|(?<blocks>blocks:?)|(?:needs?|requires?|after):?)`;
const STATEMENT = new RegExp(String.raw`${VERB}\s+[([]?(?<list>${LIST})`, 'gi');
const SUBJECT = new RegExp(String.raw`(?:^ *|[(;] ?|[-.,:\]] )(?<list>${LIST}):? $`, 'i');
const NEGATION = /(?:\b(?:no|not|nor|never|without)|n['’]t)(?: \w+)? $/i;

/** Finds what a text says about the order of tasks. A list of ids ends at the first word that is not one. */
export function statementsIn(markdown: string): Statement[] {
  const text = markdown.replace(/[*`]|(?<!\w)_+|_+(?!\w)/g, '').replace(/[^\S\n]+/g, ' ');
  const result: Statement[] = [];
  let offset = 0;
  let countedTo = 0;
  for (const { 0: whole, index, groups: { explicit, blocks, list = '' } = {} } of text.matchAll(STATEMENT)) {
    offset += text.slice(countedTo, index).split('\n').length - 1;
    countedTo = index;
    const before = text.slice(Math.max(0, index - 200), index).replace(/^.*\n/s, '');
    if (NEGATION.test(before)) continue;
    // "after 1.5 seconds" and "depends on 3 services" count things. "(after 1.5)" and "depends on 3" name tasks.
    const wordFollows = /^ \w/.test(text.slice(index + whole.length, index + whole.length + 2));
    const namesTask = explicit ? !wordFollows || /^\d+\.\d/.test(list) : !wordFollows && /[([;] ?$/.test(before);
    if (/^\d/.test(list) && !namesTask) continue;

    const subject = SUBJECT.exec(before)?.groups?.list;
    const [left, right] = [subject ? references(subject) : undefined, references(list)];
    const sides = blocks ? { dependents: right, needed: left } : { dependents: left, needed: right };
    result.push({ ...sides, offset, explicit: explicit !== undefined });
  }
  return result;
}

function references(list: string): Reference[] {
  const ranges = list.replace(new RegExp(ASIDE, 'g'), '').matchAll(new RegExp(RANGE, 'gi'));
  // The end of `T006-009` takes its letters from the start.
  return [...ranges].map(([, from = '', to]) => ({ from, to: to?.replace(/^(?=\d)/, from.replace(/\d.*/, '')) }));
}
