import { slug } from '../../engine/project/home.ts';
import type { EpicRecord } from '../../engine/run/record.ts';
import { type IssueName, keyOf } from '../../formats/mandrel/references.ts';
import { verifyOf } from '../../formats/mandrel/verify.ts';
import { literal } from '../../plan/expressions/template.ts';
import { anyOverlap } from '../../plan/overlap.ts';
import type { Plan } from '../../plan/plan.ts';
import type { Hold, PromptTask, Task } from '../../plan/task.ts';
import { Dependencies } from '../epic/dependencies.ts';
import { holdOf } from '../epic/holds.ts';
import type { Epic } from '../epic/index.ts';
import { outcomeOf, type Story } from '../epic/story.ts';
import { numbered } from '../words.ts';
import { parsed, promptFor } from './prompt.ts';

export interface Circumstances {
  record: EpicRecord;
  /** The checkout's. */
  root: string;
  /** The stories that mandrel's ledger has in flight. */
  inFlight: number[];
}

/** A task for each story, with its number as its id. What cannot start for a reason on GitHub is on hold. */
export function planOf(epic: Epic, { record, root, inFlight }: Circumstances): Plan {
  const stories = epic.stories.filter(({ issue }) => outcomeOf(issue) !== 'dropped');
  const open = stories.filter(({ stage }) => stage !== 'done');
  const numbers = new Set(stories.map(({ number }) => number));
  const isInside = ({ repo, number }: IssueName) => repo === epic.repo && numbers.has(number);
  const running = open.filter(({ stage, number }) => stage === 'executing' || inFlight.includes(number));
  const { cycles, byUrgency } = untangle(epic.repo, open);
  const notes = [...epic.warnings];

  function holdOn(story: Story): Hold | undefined {
    const cycle = cycles.get(story);
    if (cycle)
      return {
        status: 'blocked',
        reason: `is on a cycle: ${numbered([...cycle, ...cycle.slice(0, 1)], ' needs ')}. Remove one of those dependencies`,
      };
    const outside = story.needs.filter((need) => !isInside(need));
    const hold = holdOf({ ...story, needs: outside }, epic, running.includes(story));
    if (hold?.kind === 'running') return { status: 'waiting', reason: `${hold.reason} by someone else` };
    if (hold)
      return { status: ['behind', 'unapproved'].includes(hold.kind) ? 'waiting' : 'blocked', reason: hold.reason };
    const rival = running.find(({ paths }) => anyOverlap(paths, story.paths));
    return rival && { status: 'waiting', reason: `shares a path with #${rival.number}, which someone else works on` };
  }

  function taskOf(story: Story): Task {
    const { number, issue, paths } = story;
    const common = { id: String(number), title: story.title.trim().replace(/\s+/g, ' ') || `#${number}`, needs: [] };
    const work: PromptTask = { ...common, kind: 'prompt', prompt: `Do story #${number}.`, paths };
    if (story.stage === 'done') return { ...work, done: true };

    const body = story.isUnapproved ? undefined : parsed(issue);
    const { commands = [], remarks = [] } = body && record.verify ? verifyOf(body) : {};
    notes.push(...remarks.map(({ line, message }) => `#${number}, line ${line}: ${message}.`));
    if (body) work.prompt = literal(promptFor(issue, body, record));
    if (commands.length > 0) work.verify = commands;
    const needs = cycles.has(story) ? [] : story.needs.filter(isInside).map((need) => ({ id: String(need.number) }));
    const hold = holdOn(story) ?? (body ? undefined : UNREADABLE);
    if (!record.eachStory) return { ...work, needs, hold };
    const repo = { name: epic.repo, own: true, base: record.upstream?.branch, pullRequest: record.eachStory };
    return {
      ...common,
      kind: 'parallel',
      needs,
      hold,
      repo,
      body: [{ ...work, id: 'work', title: literal(work.title) }],
    };
  }

  // Stories on one path go in the order written.
  const ordered = [...stories.filter(({ stage }) => stage === 'done'), ...open.toSorted(byUrgency)];
  const tasks = [...ordered.map(taskOf), ...epic.elsewhere.map(awaiting)];
  return {
    format: 'epic',
    file: keyOf(epic),
    settings: {
      name: `epic-${epic.number}`,
      workspace: 'worktree',
      jobs: epic.checkpoint?.cap || undefined,
      repos: record.eachStory && { [epic.repo]: root },
    },
    defaults: { tools: ['ask'] },
    inputs: {},
    tasks,
    notes: notes.map((note) => `Warning: ${note}`),
  };
}

const UNREADABLE: Hold = {
  status: 'blocked',
  reason: 'has a text that is too long or nested too deep to read. Shorten it',
};

const awaiting = (name: IssueName): Task => ({
  kind: 'value',
  id: `${slug(name.repo)}-${name.number}`,
  title: keyOf(name),
  needs: [],
  value: '',
  hold: { status: 'waiting', reason: 'is in another repository, so someone else delivers it' },
});

/** Every story that is on a cycle, with that cycle, and the order of the others. */
function untangle(repo: string, open: Story[]) {
  const cycles = new Map<Story, number[]>();
  for (;;) {
    const { cycle, byUrgency } = new Dependencies({ repo, stories: open.filter((story) => !cycles.has(story)) });
    if (cycle.length === 0) return { cycles, byUrgency };
    const numbers = cycle.map(({ number }) => number);
    for (const story of cycle) cycles.set(story, numbers);
  }
}
