import type { Act, Edit } from '../../core/events.ts';
import { isPassedOver, lineage, type Node, type State, type Status, subtree } from '../../core/state.ts';
import type { Plan } from '../plan.ts';
import { prefixOf, type Subject, subjectOf } from '../subject.ts';
import { allTasks, type Conclusion, mapTasks, type Task } from '../task.ts';
import { nearestAmong, remedy, shown } from '../wording.ts';
import { type Command, CommandError, goneOnWithout } from './commands.ts';
import type { Suggestion } from './replanners.ts';
import { type Splice, spliceBetween, succeeding, taskWithId } from './splice.ts';

/** How a task stands, with the commands so far. */
export interface Standing {
  status: Status;
  isStarted: boolean;
  /** Its last attempt has been told to end, and has not yet. */
  isStopping?: boolean;
  isAttested?: boolean;
}

/** A live plan with some commands applied. The run itself is only read. */
export class Draft {
  acts: Act[] = [];
  /** What the commands say to nodes that are no tasks of the plan, such as a loop's. */
  readonly told = new Map<string, Partial<Subject>>();
  /** Tasks that were dropped. One that is in the plan all the same has been added again. */
  readonly dropped = new Set<string>();
  readonly findings: { message: string; about?: string }[] = [];
  /** Closing steps that have to be taken again. */
  readonly retaken: string[] = [];
  /** What the edit does not reach, for the user. */
  readonly remarks: string[] = [];
  replans = 0;
  /** Boxes are to be ticked that no task's landing will tick. */
  hasTicks = false;
  suggestion?: Suggestion;
  readonly #saw = new Map<string, Edit['saw'][number]>();
  readonly #standings = new Map<string, Standing>();
  #plan: Plan;
  #splice?: Splice;
  #targets?: Set<string>;

  constructor(
    readonly state: State,
    /** As it was before the commands. */
    readonly live: Plan,
  ) {
    this.#plan = live;
  }

  get plan(): Plan {
    return this.#plan;
  }

  set conclusion(conclusion: Conclusion) {
    this.#plan = { ...this.#plan, ...conclusion };
  }

  set tasks(tasks: Task[]) {
    const before = this.#plan.tasks;
    const splice = spliceBetween(before, tasks);
    this.#splice = before === this.live.tasks ? splice : undefined;
    this.#plan = { ...this.#plan, tasks: succeeding(before, tasks, splice) };
  }

  /** What all commands together have done to the tasks. */
  get splice(): Splice {
    this.#splice ??= spliceBetween(this.live.tasks, this.#plan.tasks);
    return this.#splice;
  }

  /** What the commands were checked against. */
  get saw(): Edit['saw'] {
    return [...this.#saw.values()];
  }

  find(id: string): Task | undefined {
    return taskWithId(this.#plan.tasks, id);
  }

  /** One of the plan's own. */
  task(id: string): Task {
    const task = this.find(id);
    if (task) return task;
    const node = this.state.nodes.get(id);
    const maker = node && lineage(node).find(({ spec }) => this.find(spec.id))?.spec.id;
    if (node && !subjectOf(node.spec).authored) {
      const instead = maker ? `edit ${maker}, which it is in` : `\`slipway why ${id}\` says what it needs`;
      throw new CommandError(`${id} is one of Slipway's own steps, which no edit reaches; ${instead}`);
    }
    if (this.node(id) && maker) {
      throw new CommandError(
        `${id} was made by ${maker}, and is no task of the plan; it takes \`amend\`, \`context\`, \`cancel\` and \`attest\`, and for the rest change ${maker} with \`slipway edit\``,
      );
    }
    throw new CommandError(
      `there is no task ${shown(id)}; ${remedy(nearestAmong(allTasks(this.#plan.tasks).map((one) => one.id))(id), '`slipway status` lists them')}`,
    );
  }

  /** The run's node for a task or a part, unless the task is new. */
  node(id: string): Node | undefined {
    const node = this.state.nodes.get(id);
    return node && !node.isDropped && !this.dropped.has(id) && subjectOf(node.spec).authored ? node : undefined;
  }

  /** Throws for an id that names neither a task nor a part that still counts. */
  standing(id: string): Standing {
    const node = this.node(id);
    const task = node ? this.find(id) : this.task(id);
    const become = this.#standings.get(id);
    if (become) return become;
    if (!node) return { status: task?.parked || task?.hold ? 'parked' : 'pending', isStarted: false };
    const renewed = lineage(node).findLast(({ isRetired, isDropped }) => isRetired && !isDropped)?.parent;
    if (renewed)
      throw new CommandError(
        `${renewed.spec.id} has started over since ${id}; the ids of its tasks now start with ${shown(prefixOf(renewed))}`,
      );
    if (!task && node.parent && isPassedOver(node.parent)) throw new CommandError(goneOnWithout(id));
    return this.see(node);
  }

  see(node: Node): Standing {
    const { spec, status, attempts, isAttested, reason } = node;
    this.#saw.set(spec.id, { id: spec.id, status, attempts });
    const isWaitingItsTurn = ['pending', 'ready', 'skipped'].includes(status) || (status === 'parked' && !reason);
    const isStopping = subtree(node).some(({ isRecalled }) => isRecalled);
    return { status, isStarted: !isWaitingItsTurn || node.startedAt !== undefined, isStopping, isAttested };
  }

  /** It is done, but a task that is not may have it done again. */
  mayBeSentBack(node: Node): boolean {
    if (node.status !== 'done') return false;
    this.#targets ??= new Set(
      [...this.state.nodes.values()].flatMap((one) =>
        one.spec.sendBack && !isPassedOver(one) ? one.spec.sendBack.to : [],
      ),
    );
    // A construct that is sent back makes new parts.
    const line = lineage(node);
    const lasting = line.slice(0, line.findIndex(({ isAdded }) => isAdded) + 1 || undefined);
    return lasting.some(({ spec }) => this.#targets?.has(spec.id));
  }

  become(id: string, standing: Standing): void {
    this.#standings.set(id, standing);
  }

  forget(ids: Set<string>): void {
    for (const id of ids) {
      this.dropped.add(id);
      this.#standings.delete(id);
    }
    this.acts = this.acts.filter(({ id }) => !ids.has(id) && !ids.has(id.split('/')[0] ?? ''));
  }

  replace(task: Task): void {
    const { tasks } = this.#plan;
    const place = tasks.indexOf(this.find(task.id) as Task);
    this.tasks = place < 0 ? mapTasks(tasks, (one) => (one.id === task.id ? task : one)) : tasks.with(place, task);
  }

  /** For a task or a part. */
  tell(id: string, words: Pick<Task, 'amendment' | 'context' | 'contextAt' | 'parked'>): void {
    const task = this.find(id);
    if (task) this.replace({ ...task, ...words });
    else this.told.set(id, { ...this.told.get(id), ...words });
  }
}

/** Checks a command against the draft, carries it out there, and says in a line what it does. */
export type Effect<Op extends Command['op']> = (
  draft: Draft,
  command: Extract<Command, { op: Op }>,
  by: Author,
) => string;

export interface Author {
  name: string;
  now: number;
}

/** The planner is whoever types a command, and does not know that name. */
export const byWhom = ({ name }: Author): string => (name === 'planner' ? '' : ` by the ${name}`);
