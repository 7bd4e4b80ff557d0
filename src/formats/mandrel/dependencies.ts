import { type IssueName, mentionsIn } from './references.ts';

const PHRASE = /(?<![a-z])(?:blocked[ -]by|depends[ -]on)(?![a-z])/i;
const KIND = '(?:issues?|stor(?:y|ies)|prs?|pull requests?)';
/** What may stand between the phrase and its first issue, and between one issue and the next. */
const OPENING = new RegExp(String.raw`^[\W_]*(?:(?:the following|both)[\W_]*)?(?:${KIND}[\W_]*)?$`, 'i');
const JOINT = new RegExp(String.raw`^[\W_]*$|(?:[,;&+/]|\band)[\s*_[<]*(?:${KIND} )?$`, 'i');
const LONGEST_LEAD = 40;
const COMMENT = /<!--((?:(?!<!--).)*?)-->/gs;
const BULLET = /^ ?(?:[-*+]|\d+[.)]) /;

/**
 * What follows each "blocked by" or "depends on": a row of issues, or lines of them below. `doubts` are the others that
 * stand in those sentences.
 */
export function dependenciesIn(body: string, home: string): { names: IssueName[]; doubts: IssueName[] } {
  const [names, doubts]: [IssueName[], IssueName[]] = [[], []];
  const takeRow = (row: string, opens: (lead: string) => boolean) => {
    let isOpen = false;
    for (const mention of mentionsIn(row, home)) {
      if (/[.!?] /.test(mention.lead) && (isOpen || !opens(mention.lead))) return;
      const isTaken: boolean = isOpen ? JOINT.test(mention.lead.slice(-LONGEST_LEAD)) : opens(mention.lead);
      (isTaken ? names : doubts).push(mention);
      isOpen ||= isTaken;
    }
  };
  const isOpening = (lead: string) => lead.length < LONGEST_LEAD && OPENING.test(lead);

  const text = body
    .replace(/\r\n?/g, '\n')
    .replace(/[^\S\n]+/g, ' ')
    .replace(/(,|&|\band) ?\n(?! ?[-*+] )/g, '$1 ');
  // mandrel reads HTML comments too. They are read apart, so that a template's hint does not cut a list short.
  const texts = [text.replace(COMMENT, ''), ...Array.from(text.matchAll(COMMENT), ([, hidden = '']) => hidden)];
  for (const passage of texts.flatMap((one) => one.split(PHRASE).slice(1))) {
    const [row = '', ...below] = passage.split('\n');
    takeRow(row, isOpening);
    if (mentionsIn(row, home).length > 0 || !(isOpening(row) || row.trimEnd().endsWith(':'))) continue;
    for (const line of below) {
      const [first] = mentionsIn(line, home);
      if (BULLET.test(line) || (first && isOpening(first.lead))) takeRow(line, () => true);
      else if (/^\S/.test(line)) break;
    }
  }
  return { names, doubts };
}
