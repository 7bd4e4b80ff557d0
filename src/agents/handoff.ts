import { asFields, type Fields } from './json.ts';

/** What an agent leaves for the tasks that need its own. */
export interface Packet {
  status: 'ok' | 'partial' | 'blocked';
  summary: string;
  next: string;
  blocker?: string;
  evidence: string[];
}

/** What an answer says of its task. It is stored in the job's report. */
export interface Word {
  packet?: Packet;
  /** What is wrong with the packet that it gave. */
  refused?: string;
  /** Why it calls the task failed, or unfinished. That counts even in a packet that is refused. */
  failure?: string;
  blocker?: string;
  filesChanged?: string[];
  /** Why the sections still to come should be planned anew. */
  replan?: string;
}

/** Whether a packet's evidence lies in what its task changed. It is shown, and decides nothing. */
export interface Audit {
  verdict: 'confirmed' | 'unconfirmed' | 'not-audited';
  /** `observed`: the task's own diff. `reported`: it has none, so the files that its agent named. */
  source: 'observed' | 'reported' | null;
  reason: string;
  unmatched: string[];
  /** Whether all evidence lies in the files that its agent named. Null without either. */
  reportedMatch: boolean | null;
}

/** A task's packet with its audit, or why it was refused. */
export type Handoff = { packet: Packet; audit: Audit; filesChanged?: string[] } | { refused: string };

export interface HandoffTerms {
  /** The task's id, and any other that its prompt may call it by. */
  ids: string[];
  /** The answer holds a result of its own, which may look like a packet. */
  hasResult?: boolean;
}

const SCHEMA = 'interlock.wave-handoff/1';
const LONGEST_PACKET = 2000;
const MOST_EVIDENCE = 8;
const LONGEST_REASON = 300;
const EVIDENCE = /^[^\s:]+(:\d+(-\d+)?)?$/;
/** A fenced block, or an object that starts a line. One that is quoted or inside a sentence is an echo of the prompt. */
const BLOCK = /^ *```.*\r?\n([\s\S]*?)^ *```.*|^\{.*(?:\r?\n[ \t"].*)*(?:\r?\n\}.*)?/gm;

export const howToHandOff = (id: string): string =>
  `Give a handoff packet for the tasks that depend on this one: one JSON object in a \`\`\`json block of its own, with these fields.
- "taskId": ${JSON.stringify(id)}
- "status": "ok", or "partial" or "blocked" if the task is not finished
- "summary": what you did
- "next": what those tasks have to know
- "blocker": what is in the way. Leave it out when the status is "ok"
- "evidence": a list of up to ${MOST_EVIDENCE} places that you changed, each path, path:12 or path:12-40, from the repository's root
Summary, next, blocker and evidence may have ${LONGEST_PACKET} characters together.`;

/** The last packet of an answer, as it is `written`, and the `rest` of the answer. */
export function handoffIn(answer: string, terms: HandoffTerms): (Word & { written: string; rest: string }) | undefined {
  for (const { 0: whole, 1: written = whole, index } of [...answer.matchAll(BLOCK)].reverse()) {
    const word = wordIn(written, terms);
    if (word) return { ...word, written, rest: (answer.slice(0, index) + answer.slice(index + whole.length)).trim() };
  }
  return undefined;
}

function wordIn(json: string, { ids, hasResult }: HandoffTerms): Word | undefined {
  let fields: Fields;
  try {
    fields = asFields(JSON.parse(json));
  } catch {
    const isMeant = /^\s*\{/.test(json) && json.includes('"taskId"') && json.includes('"summary"');
    const blocker = /"status"\s*:\s*"(partial|blocked)"/.test(json)
      ? 'its packet says so, and is unreadable'
      : undefined;
    return isMeant ? { refused: 'it is not valid JSON', blocker } : undefined;
  }
  const has = (...names: string[]) => names.every((name) => name in fields);
  if (has('taskId', 'status') || has('taskId', 'summary') || (!hasResult && has('summary', 'next')))
    return readPacket(fields, ids);
  return has('handoff') || (!hasResult && has('id', 'ok')) ? readResult(fields, ids) : undefined;
}

/** A packet inside a task's result, as interlock's agents give it. */
function readResult(result: Fields, ids: string[]): Word {
  const { id = ids[0], ok, error, filesChanged, handoff } = result;
  if (!ids.includes(String(id))) return { refused: `"id" must be ${JSON.stringify(ids[0])}` };
  const word = handoff == null ? {} : readPacket(asFields(handoff), ids);
  return {
    ...word,
    failure: ok === false ? reasonOf(error) : undefined,
    filesChanged: Array.isArray(filesChanged) ? filesChanged.filter(isText) : undefined,
    replan: word.replan ?? suggestionIn(result),
  };
}

function readPacket(fields: Fields, ids: string[]): Word {
  const { schema, taskId, status, summary, next, blocker } = fields;
  if (taskId !== undefined && !ids.includes(String(taskId)))
    return { refused: `"taskId" must be ${JSON.stringify(ids[0])}` };
  const evidence = fields.evidence ?? [];
  const entries: unknown[] = Array.isArray(evidence) ? evidence : [];
  const isUnfinished = status === 'partial' || status === 'blocked';
  const length = [summary, next, blocker, entries.join('\n')].filter(isText).join('').length;
  const faults = [
    (schema ?? SCHEMA) !== SCHEMA && `"schema" must be "${SCHEMA}", or absent`,
    taskId === undefined && '"taskId" is missing',
    status !== 'ok' && !isUnfinished && '"status" must be "ok", "partial" or "blocked"',
    !isText(summary) && '"summary" must be text that is not blank',
    !isText(next) && '"next" must be text that is not blank',
    status === 'ok' && blocker != null && '"blocker" must be absent when the status is "ok"',
    isUnfinished && !isText(blocker) && '"blocker" must say what is in the way',
    (entries !== evidence || !entries.every((entry) => isText(entry) && EVIDENCE.test(entry))) &&
      '"evidence" must be a list of path, path:12 or path:12-40, with no spaces',
    entries.length > MOST_EVIDENCE && `"evidence" has ${entries.length} entries, and may have ${MOST_EVIDENCE}`,
    length > LONGEST_PACKET && `it has ${length} characters, and may have ${LONGEST_PACKET}`,
  ].filter(Boolean);
  const said = { blocker: isUnfinished ? reasonOf(blocker) : undefined, replan: suggestionIn(fields) };
  if (faults.length > 0) return { ...said, refused: faults.join('; ') };
  return { ...said, packet: { status, summary, next, blocker: blocker ?? undefined, evidence } as Packet };
}

function suggestionIn({ replan, replanSuggested }: Fields): string | undefined {
  const suggestion = [replan, replanSuggested].find((one) => one === true || isText(one));
  return suggestion === undefined ? undefined : reasonOf(suggestion, LONGEST_PACKET);
}

const isText = (value: unknown): value is string => typeof value === 'string' && value.trim() !== '';

function reasonOf(value: unknown, longest = LONGEST_REASON): string {
  const text = isText(value) ? value.trim() : 'it gave no reason';
  return text.length > longest ? `${text.slice(0, longest - 1)}…` : text;
}
