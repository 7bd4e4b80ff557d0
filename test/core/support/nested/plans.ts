import type { Plan, Settings } from '../../../../src/plan/plan.ts';
import type { Conclusion, Task } from '../../../../src/plan/task.ts';
import { PATHS } from '../naive-order.ts';
import type { Random } from '../random.ts';

/** `run.id` is all that every expression can see, so it tells whether a person has mended things yet. */
const MENDED = 'run.id == "1"';
/** Cannot be evaluated until then, and is true afterwards. */
const FAULTY = 'int(run.id) == 1';

const DEEPEST = 3;
const CONSTRUCTS = ['forEach', 'parallel', 'reduce', 'loop', 'race', 'tournament', 'plan', 'planner'] as const;

/** Where a task is being written. */
interface Place {
  depth: number;
  /** What the ids of its body start with. A body that shares it with the one around shadows that one's ids. */
  letter: string;
  count: { ids: number };
  /** The tasks that it may need, each with all that come before that one. */
  earlier: Map<string, string[]>;
  /** Those before the groups around it. */
  before: string[];
  /** Expressions whose value is final by the time that it starts. */
  reads: string[];
  isAtomic?: boolean;
}

/** Writes valid native plans. Every task has a title of its own, by which the referee finds it again. */
export class Author {
  readonly tasks = new Map<string, Task>();
  readonly settings: Settings;
  /** How many more tasks may hold others. */
  #room: number;
  /** Some plans are mostly plain groups, whose borders needs and send-backs cross, and much in them is optional. */
  readonly #isTangled: boolean;

  constructor(readonly random: Random) {
    const { between, chance, pick } = random;
    this.#isTangled = chance(0.25);
    this.#room = pick([1, 2, 3, 3, 4, 5]);
    this.settings = {
      workspace: chance(0.25) ? 'here' : 'worktree',
      agent: 'claude',
      agents: { codex: { jobs: between(1, 2) }, critic: { jobs: 1 } },
      pools: { database: between(1, 2) },
      check: 'npm test',
      checkAt: chance(0.15) ? 'checkpoints' : 'landing',
      jobs: pick([1, 2, 3, 4, 8]),
      retries: between(0, 1),
      repairs: between(0, 2),
      sendBacks: between(1, 2),
      budget: { sendBacks: pick([1, 3, 20]), ...pick([{}, {}, { calls: 4 }, { usd: 1, tokens: 60 }]) },
      failFast: chance(0.2) && pick([true, 'needed'] as const),
    };
  }

  plan(): Plan {
    const top: Place = { depth: 0, letter: 'a', count: { ids: 0 }, earlier: new Map(), before: [], reads: [] };
    return planOf(this.settings, this.#list(top, this.random.between(this.#isTangled ? 4 : 1, 5)));
  }

  /** What a planner answers, or a sub-plan's file holds. */
  innerPlan(depth = DEEPEST, isAtomic = true): Plan {
    const { between, chance } = this.random;
    const place = this.#body({ depth, letter: 'a', reads: [], isAtomic }, ['inputs.given']);
    const plan = planOf({ jobs: chance(0.3) ? 1 : undefined }, this.#list(place, between(1, 2)));
    return { ...plan, inputs: { given: { type: 'any' } }, ...this.#conclusion(0.1) };
  }

  subTasks(): Task[] {
    return this.#list(
      this.#body({ depth: DEEPEST - 1, letter: 's', reads: [], isAtomic: true }),
      this.random.between(1, 2),
    );
  }

  #body(
    { depth, letter, reads, isAtomic }: Omit<Place, 'count' | 'earlier' | 'before'>,
    variables: string[] = [],
  ): Place {
    const shadows = this.random.chance(0.25);
    const isSeen = (read: string) => !(shadows && /^(tasks|previous)\./.test(read));
    return {
      ...{ depth, isAtomic, count: { ids: 0 }, earlier: new Map(), before: [] },
      letter: shadows ? letter : `${letter}x`,
      reads: [...reads.filter(isSeen), ...variables],
    };
  }

  #list(place: Place, count: number): Task[] {
    return Array.from({ length: count }, () => this.#task(place));
  }

  #task(place: Place, id = `${place.letter}${place.count.ids++}`, isLeaf = false): Task {
    const { between, chance, pick, some } = this.random;
    const sources = some([...place.earlier.keys()], Math.min(0.7, 1.6 / place.earlier.size));
    const before = [
      ...new Set([...place.before, ...sources.flatMap((one) => [one, ...(place.earlier.get(one) ?? [])])]),
    ];
    const join =
      sources.length > 0 && chance(sources.length > 1 ? 0.55 : 0.2)
        ? pick(['any', this.#isTangled ? 'settled' : 'any', 'settled', { quorum: between(1, sources.length) }] as const)
        : undefined;
    const onFailure = join === 'settled' && chance(0.6) ? `tasks.${sources[0]}.status == "done"` : undefined;
    const common = {
      id,
      title: `task ${this.tasks.size}`,
      needs: sources.map((one) => ({ id: one, if: chance(0.12) ? pick(['true', 'false', FAULTY]) : undefined })),
      join,
      if: onFailure ?? (chance(0.07) ? pick(['true', 'false', FAULTY]) : undefined),
      optional: chance(this.#isTangled ? 0.3 : 0.12) || undefined,
      cancelUnneeded: join && chance(0.6) ? pick([true as const, sources]) : undefined,
      approval: chance(0.07) ? { ask: 'May it start?', approvers: chance(0.3) ? ['ada'] : undefined } : undefined,
      sendBack: before.length > 0 && chance(0.45) ? [...new Set([pick(before), pick(before)])] : undefined,
    };
    this.tasks.set(common.title, common as Task);
    const ownReads = join ? [] : sources.flatMap((one) => [`tasks.${one}.output`, `tasks.${one}.result`]);
    const inside = { ...place, before, reads: [...place.reads, ...ownReads] };

    const holdsOthers = !isLeaf && place.depth < DEEPEST && this.#room > 0 && chance(0.5);
    if (holdsOthers) this.#room--;
    const known = place.earlier.size;
    const kind = holdsOthers
      ? this.#container(inside, common.sendBack !== undefined)
      : this.#leaf(inside, common.title);
    const task = { ...common, ...kind } as Task;
    if (task.kind === 'checkpoint' || task.kind === 'value') task.sendBack = undefined;
    place.earlier.set(id, [...before, ...[...place.earlier.keys()].slice(known)]);
    this.tasks.set(task.title, task);
    return task;
  }

  #template(reads: string[], start: string): string {
    return [start, ...this.random.some(reads, 0.6).map((read) => `\${{ ${read} }}`)].join(' ');
  }

  #leaf({ reads, isAtomic }: Place, title: string) {
    const { chance, pick, some } = this.random;
    const text = this.#template(reads, title);
    if (chance(0.07)) return { kind: 'ask', ask: text };
    if (chance(0.07)) return { kind: 'value', value: text };
    if (chance(0.05)) return { kind: 'checkpoint' };
    const work = {
      paths: some(PATHS, 0.08),
      workspace: !isAtomic && chance(0.08) ? 'temp' : undefined,
      readonly: chance(0.12),
      uses: chance(0.2) ? ['database'] : undefined,
    };
    if (chance(0.15)) return { ...work, kind: 'run', run: ['echo', text] };
    const tools = chance(0.15) ? ['ask', 'spawn'] : undefined;
    return { ...work, kind: 'prompt', prompt: text, tools, agent: pick([undefined, undefined, 'codex', 'critic']) };
  }

  #conclusion(share: number, sendsBack = false): Conclusion {
    const { chance, pick } = this.random;
    if (sendsBack) return { gate: { pass: `self.generation > ${pick([1, 1, 3])} || ${MENDED}` } };
    if (!chance(share)) return {};
    return pick([{ gate: { pass: MENDED } }, { expect: { pass: MENDED } }, { output: '(${{ self.output }})' }]);
  }

  #container(around: Place, sendsBack: boolean) {
    const { chance, between } = this.random;
    const place = { ...around, depth: around.depth + 1 };
    const shared = { jobs: chance(0.25) ? between(1, 2) : undefined, ...this.#conclusion(0.2, sendsBack) };
    if (chance(this.#isTangled ? 0.15 : 0.85)) return { ...shared, ...this.#construct(place) };
    const atomic = this.settings.workspace === 'worktree' && chance(0.4);
    // No need crosses the border of an atomic group.
    const inside = atomic ? { ...place, isAtomic: true, earlier: new Map() } : place;
    return { ...shared, kind: 'group', atomic, tasks: this.#list(inside, between(1, 3)) };
  }

  #construct(place: Place) {
    const { between, chance, pick } = this.random;
    const kind = pick(CONSTRUCTS);
    const list = (most: number) => ['x', 'y', 'z', 'v', 'w'].slice(0, chance(0.08) ? 0 : between(1, most));
    const items = (most: number) => (chance(0.5) ? list(most) : JSON.stringify(list(most)));
    const given = { given: this.#template(place.reads, 'given') };
    switch (kind) {
      case 'forEach':
        return { kind, items: items(3), body: [this.#task(this.#body(place, ['item', 'index']), 'do')] };
      case 'reduce': {
        const body = [this.#task(this.#body(place, ['items', 'items', 'level', 'index']), 'do')];
        return { kind, items: items(place.depth === 1 ? 5 : 3), batch: pick([undefined, 2, 2, 3]), body };
      }
      case 'parallel':
        return { kind, body: this.#list(this.#body(place), between(1, 3)) };
      case 'loop':
        return { kind, ...this.#loop(place) };
      case 'race':
        return { kind, body: this.#competitors(place), cancelLosers: chance(0.75) };
      case 'tournament': {
        const judge = chance(0.6) ? this.#answerer('judge', place, chance(0.3)) : undefined;
        return { kind, body: this.#competitors(place), judge, combine: judge && chance(0.4) };
      }
      case 'plan':
        return { kind, with: given, plan: this.innerPlan(place.depth, place.isAtomic ?? false) };
      case 'planner':
        return { kind, with: given, body: [this.#answerer('planner', place, chance(0.2))] };
    }
  }

  #loop(place: Place) {
    const { between, chance, pick } = this.random;
    const inside = this.#body({ ...place, reads: place.reads.filter((read) => !read.startsWith('previous')) });
    inside.reads.push('round', `previous.${inside.letter}0.output`);
    const until = chance(0.8) ? `round >= ${between(1, 3)}` : undefined;
    const atLimit = until && pick(['block', 'block', 'done', 'fail']);
    return {
      ...{ until, atLimit, rounds: between(1, 2), converge: until && chance(0.3) ? true : undefined },
      // No person can help a loop that has failed at its limit.
      ...(atLimit === 'fail' && { optional: true }),
      body: this.#list(inside, between(1, 3)),
    };
  }

  #competitors(place: Place): Task[] {
    const inside = this.#body(place);
    const [first, ...others] = Array.from({ length: this.random.between(2, 3) }, () =>
      this.#task({ ...inside, earlier: new Map() }),
    );
    // Nor a contest in which all are skipped.
    return [Object.assign(first, { if: undefined }), ...others];
  }

  #answerer(id: string, { reads }: Place, optional: boolean): Task {
    const title = `task ${this.tasks.size}`;
    const prompt = this.#template(
      reads.filter((read) => !read.startsWith('tasks.')),
      title,
    );
    const task: Task = { kind: 'prompt', id, title, needs: [], paths: [], optional, prompt };
    this.tasks.set(title, task);
    return task;
  }
}

function planOf(settings: Settings, tasks: Task[]): Plan {
  return { format: 'native', file: 'plan.yaml', settings, inputs: {}, notes: [], tasks };
}
