import { dirname, join } from 'node:path';
import { parse } from 'jsonc-parser';
import { fileError } from '../../plan/problem.ts';
import type { Mapping, Source } from '../../plan/source.ts';
import { hasAny } from '../../plan/source.ts';
import { shown } from '../../plan/wording.ts';
import { noteMisspelt } from '../foreign/fields.ts';
import type { Findings } from '../syntax/findings.ts';
import { readText } from '../syntax/text.ts';
import { type Entry, Fields, hasStatus, type Standing, type TaskFile, textOf } from './entry.ts';

const MASTER = 'master';
const PRIORITIES = ['critical', 'high', 'medium', 'low'];
const PROSE = { description: '', details: 'Details', acceptanceCriteria: 'Acceptance criteria', testStrategy: 'Tests' };
const OWN_FIELDS = ['status', 'dependencies', 'subtasks', 'details', 'testStrategy'];
/** Other formats have a list of `tasks` too. */
const OTHERS_FIELDS = ['isTestTask', 'task', 'prompt', 'run'];

/** The tasks of one tag, and the way to them. */
interface Tag {
  tasks: Source[];
  path: string[];
}

/** The tags of Task Master's tasks.json, if this is one. A file from before there were tags is `master`. */
export function tagsOf(root: Source): Map<string, Tag> | undefined {
  if (root.kind !== 'mapping') return undefined;
  const isTask = (task: Source) => hasAny(task, ['title']) && !hasAny(task, OTHERS_FIELDS);
  const legacy = root.entries.get('tasks');
  if (legacy) {
    const isOurs = legacy.kind === 'list' && legacy.items.some((task) => isTask(task) && hasAny(task, OWN_FIELDS));
    return isOurs ? new Map([[MASTER, { tasks: legacy.items, path: ['tasks'] }]]) : undefined;
  }
  const tags = new Map<string, Tag>();
  for (const [name, tag] of root.entries) {
    const tasks = tag.kind === 'mapping' ? tag.entries.get('tasks') : undefined;
    if (tasks?.kind === 'list') tags.set(name, { tasks: tasks.items, path: [name, 'tasks'] });
  }
  return tags.has(MASTER) || [...tags.values()].some(({ tasks }) => tasks.some(isTask)) ? tags : undefined;
}

/** Reads the tag that is `wanted`, or else the one that Task Master would. */
export async function readTaskMaster(tags: Map<string, Tag>, wanted: unknown, findings: Findings): Promise<TaskFile> {
  const names = [...tags.keys()];
  const usual = async () => [await currentTag(findings.file), MASTER].find((name) => name && tags.has(name));
  const name = wanted === undefined ? (names.length === 1 ? names[0] : await usual()) : String(wanted);
  const tag = name === undefined ? undefined : tags.get(name);
  const choice = (among: string[]) => `${among.map(shown).join(', ')} with --input tag=NAME`;
  if (name === undefined || !tag) {
    const fault = name === undefined ? 'no tag is the current one' : `there is no tag ${shown(name)}`;
    throw fileError(findings.file, `${fault}; choose among ${choice(names)}`);
  }
  const others = names.filter((other) => other !== name);
  if (others.length > 0) findings.notes.push(`This is the tag ${shown(name)}. You can choose ${choice(others)}.`);

  const entries = tag.tasks.flatMap((source, index) => entriesOf(source, [0, ...tag.path, index], findings));
  const ids = new Set(entries.map(({ id }) => id));
  for (const entry of entries) {
    // To a subtask, a bare number is a sibling, if there is one.
    for (const need of entry.parent === undefined ? [] : entry.needs) {
      const sibling = `${entry.parent}.${need.id}`;
      if (ids.has(sibling) && sibling !== entry.id) need.id = sibling;
    }
  }
  return {
    format: 'taskmaster',
    settings: name === MASTER ? {} : { name },
    inputs: { tag: { type: 'string', default: name } },
    entries,
    status: { name: 'status', open: 'pending', done: 'done', stamps: [] },
  };
}

/** Task Master keeps it in the folder above that of the tasks. */
async function currentTag(file: string): Promise<string | undefined> {
  const read = async (name: string) => parse((await readText(join(dirname(file), '..', name))) ?? '');
  return (
    process.env.TASKMASTER_TAG ||
    (await read('state.json'))?.currentTag ||
    (await read('config.json'))?.global?.defaultTag
  );
}

/** A task, and its subtasks. */
function entriesOf(source: Source, spot: (string | number)[], findings: Findings, parent?: Entry): Entry[] {
  if (source.kind !== 'mapping') {
    findings.report('', source, 'a task must be an object with an `id` and a `title`');
    return [];
  }
  const entry = entryOf(source, spot, findings, parent);
  const subtasks = new Fields(source, findings).list('subtasks');
  return entry
    ? [entry, ...subtasks.flatMap((one, index) => entriesOf(one, [...spot, 'subtasks', index], findings, entry))]
    : [];
}

function entryOf(source: Mapping, spot: Entry['spot'], findings: Findings, parent?: Entry): Entry | undefined {
  const fields = new Fields(source, findings);
  const [id, title = ''] = [fields.required('id'), fields.required('title')];
  if (id === undefined) return undefined;
  noteMisspelt(source, ['dependencies'], findings);
  const priority = PRIORITIES.indexOf(fields.text('priority')?.toLowerCase() ?? '');
  return {
    id: parent && !id.includes('.') ? `${parent.id}.${id}` : id,
    title,
    body: fields.prose(PROSE),
    line: source.line ?? 1,
    spot,
    standing: standingOf(fields.text('status') ?? 'pending', parent),
    priority: priority < 0 ? PRIORITIES.indexOf('medium') : priority,
    needs: fields.list('dependencies').flatMap((need) => {
      const text = textOf(need);
      if (!text) findings.report('', need, 'a dependency must be an id, such as 3 or "3.1"');
      return text ? { id: text, line: need.line } : [];
    }),
    parent: parent?.id,
  };
}

function standingOf(status: string, parent?: Entry): Standing {
  const word = status.toLowerCase();
  if (['done', 'completed'].includes(word)) return { is: 'done' };
  if (['cancelled', 'canceled'].includes(word)) return hasStatus('void', status);
  // Task Master offers no subtask of a task that is over.
  if (parent?.standing.is === 'done') return { is: 'void', reason: 'its parent is done' };
  if (parent?.standing.is === 'void') return { is: 'void', reason: 'its parent is cancelled' };
  return /^(pending|in[-_ ]progress)$/.test(word) ? { is: 'open' } : hasStatus('held', status);
}
