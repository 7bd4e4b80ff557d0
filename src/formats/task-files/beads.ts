import type { Mapping } from '../../plan/source.ts';
import { shown } from '../../plan/wording.ts';
import type { Findings } from '../syntax/findings.ts';
import { sourceOfJson } from '../syntax/json.ts';
import { type Entry, Fields, hasStatus, type Standing, type TaskFile } from './entry.ts';

const PROSE = { description: '', design: 'Design', acceptance_criteria: 'Acceptance criteria', notes: 'Notes' };
/** Beads keeps more than work in its issues. */
const NO_WORK = ['message', 'event', 'agent', 'role', 'rig', 'merge-request'];

const linesOf = (text: string) => text.split(/\r\n?|\n/);

/** Whether this is Beads' issues.jsonl. A broken line does not keep it from being one. */
export function isBeads(text: string): boolean {
  const lines = linesOf(text.trim());
  const isOneValue = /[{[,]\s*$/.test(lines[0] ?? '');
  return !isOneValue && lines.some(isIssue);
}

function isIssue(line: string): boolean {
  // A parse that fails is slow, and any file's lines come here.
  if (!line.includes('"title"')) return false;
  try {
    const issue = JSON.parse(line);
    const has = (field: string) => field in issue;
    return ['id', 'title'].every(has) && ['status', 'issue_type', 'priority'].some(has) && !has('tasks');
  } catch {
    return false;
  }
}

export function readBeads(text: string, findings: Findings): TaskFile {
  const values = linesOf(text).flatMap((line, index) => (line.trim() === '' ? [] : { line, number: index + 1 }));
  const issues = values.flatMap(({ line, number }, index) => {
    const known = findings.problems.length;
    const source = sourceOfJson(line, findings, number);
    if (findings.problems.length > known) return [];
    if (source?.kind === 'mapping') return issueOf(source, index, findings) ?? [];
    findings.report('', { line: number }, 'each line must be an issue: an object with an `id` and a `title`');
    return [];
  });

  const byId = new Map(issues.map(({ entry }) => [entry.id, entry]));
  for (const { entry, parents } of issues) {
    // An issue can be in one container only, so any other parent just waits for it.
    const [first, ...others] = parents.flatMap((id) => byId.get(id) ?? []);
    entry.parent = first?.id;
    for (const other of others) other.needs.push({ id: entry.id, line: entry.line });
  }
  return {
    format: 'beads',
    settings: {},
    inputs: {},
    // The file is sorted by id, which says nothing.
    entries: issues.sort((a, b) => a.created - b.created).map(({ entry }) => entry),
    // Beads refuses a closed issue without `closed_at`, and passes over one that is no newer than its database's.
    status: { name: 'status', open: 'open', done: 'closed', stamps: ['updated_at', 'closed_at'] },
  };
}

function issueOf(source: Mapping, index: number, findings: Findings) {
  const fields = new Fields(source, findings);
  if ((fields.text('_type') ?? 'issue') !== 'issue') return undefined;
  const [id, title = ''] = [fields.required('id'), fields.required('title')];
  if (id === undefined) return undefined;
  const { line = 1 } = source;
  const links = fields.list('dependencies').flatMap((link) => {
    const parts = link.kind === 'mapping' ? new Fields(link, findings) : undefined;
    const target = parts?.text('depends_on_id');
    if (!target) findings.report('', link, 'a dependency must be an object with a `depends_on_id` and a `type`');
    return target ? { target, type: parts?.text('type') ?? 'blocks' } : [];
  });
  const linked = (...types: string[]) => links.flatMap(({ target, type }) => (types.includes(type) ? target : []));
  const comments = fields
    .list('comments')
    .flatMap((comment) => (comment.kind === 'mapping' && new Fields(comment, findings).text('text')) || []);
  const entry: Entry = {
    id,
    title,
    body: [fields.prose(PROSE), ...comments.map((text) => `### Comment\n${text}`)].filter(Boolean).join('\n\n'),
    line,
    spot: [index],
    standing: standingOf(fields, linked('conditional-blocks')),
    priority: Number(/\d+/.exec(fields.text('priority') ?? '')?.[0] ?? 2),
    needs: linked('blocks', 'waits-for').map((target) => ({ id: target, line })),
  };
  return { entry, parents: linked('parent-child'), created: Date.parse(fields.text('created_at') ?? '') || 0 };
}

/** `failing` are the issues for whose failure this one is the remedy. */
function standingOf(fields: Fields, failing: string[]): Standing {
  const status = fields.text('status') ?? 'open';
  const word = status.toLowerCase();
  const [type = 'task', until = ''] = [fields.text('issue_type'), fields.text('defer_until')];
  if (word === 'closed') return { is: 'done' };
  if (['tombstone', 'pinned'].includes(word)) return hasStatus('void', status);
  if (NO_WORK.includes(type)) return { is: 'void', reason: `its type is ${shown(type)}` };
  const flag = ['pinned', 'is_template', 'ephemeral'].find((name) => fields.isSet(name));
  if (flag) return { is: 'void', reason: `it has \`${flag}\` set` };
  if (!/^(open|in[-_ ]progress)$/.test(word)) return hasStatus('held', status);
  if (type === 'gate') return { is: 'held', reason: 'it is a gate, which Beads opens' };
  if (Date.parse(until) > Date.now()) return { is: 'held', reason: `it is deferred until ${shown(until)}` };
  if (failing.length > 0) return { is: 'held', reason: `it is only for when ${failing.map(shown).join(' or ')} fails` };
  return { is: 'open' };
}
