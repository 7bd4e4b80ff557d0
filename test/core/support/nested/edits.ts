import { deepEqual, equal, ok } from 'node:assert/strict';
import { apply } from '../../../../src/core/apply.ts';
import type { Edit, Event, Input } from '../../../../src/core/events.ts';
import { ROOT } from '../../../../src/core/graph.ts';
import { emptyState, isPassedOver, known, lineage } from '../../../../src/core/state.ts';
import { patchFault } from '../../../../src/core/validate.ts';
import { applyCommand } from '../../../../src/plan/edits/apply.ts';
import { type Command, CommandError } from '../../../../src/plan/edits/commands.ts';
import { Draft } from '../../../../src/plan/edits/draft.ts';
import { excerptOf } from '../../../../src/plan/edits/excerpt.ts';
import { withParts } from '../../../../src/plan/edits/parts.ts';
import { patchFor } from '../../../../src/plan/edits/patch.ts';
import { spliced } from '../../../../src/plan/edits/splice.ts';
import type { Plan } from '../../../../src/plan/plan.ts';
import { settingsOf, subjectOf } from '../../../../src/plan/subject.ts';
import { allTasks, isConstruct, type Task } from '../../../../src/plan/task.ts';
import { planProblems } from '../../../../src/plan/validation/index.ts';
import type { Random } from '../random.ts';
import { START } from '../specs.ts';
import { Recount } from './recount.ts';
import { NestedSimulation } from './simulation.ts';
import type { World } from './world.ts';

/** Holds a run to its plan as edited. What the tasks answer is the other referee's matter. */
class EditReferee {
  readonly state = emptyState();
  acknowledged = 0;

  constructor(
    public plan: Plan,
    readonly world: World,
    readonly saw: (what: string) => void,
  ) {}

  judge(input: Input, events: Event[], now: number): void {
    const { state } = this;
    for (const event of events) {
      const moving = event.type === 'landed' ? event.merged : event.type === 'started' ? [event] : [];
      for (const node of moving.map(({ id }) => known(state.nodes, id))) {
        const isHeld = lineage(node).some(({ status, isDropped }) => isDropped || status === 'parked');
        ok(!isHeld, `${node.spec.id} neither starts nor lands while it is dropped or parked`);
      }
      if (event.type === 'unbatched' && known(state.tips, event.tip).batch.isRecalled) this.saw('a recalled batch');
      apply(state, event, now);
    }
    if (input.type === 'edit') {
      this.plan = input.edit.record.attachment as Plan;
      this.acknowledged++;
    }
    equal(state.edits.length, this.acknowledged, 'no edit is lost');
    if (events.length === 0) return;
    new Recount(state).compare();
    this.#compareWithPlan();
    for (const [name, { holders, limit }] of state.pools) {
      const holding = [...state.holding].filter(
        (node) => node.held.seat === name || (state.attempting.has(node) && node.held.pools.includes(name)),
      );
      ok(holders.size === holding.length && holders.size <= limit, `the pool ${name} counts its holders`);
    }
  }

  #compareWithPlan(): void {
    const own = [...this.state.nodes.values()].filter(({ spec, isDropped }) => {
      const { authored, name } = subjectOf(spec);
      return authored && name === undefined && !isDropped;
    });
    const sourcesIn = (ids: string[]) => ids.filter((id) => !id.startsWith('slipway/')).sort();
    deepEqual(
      own.map(({ spec }) => [spec.id, sourcesIn(spec.needs.map(({ from }) => from))]).sort(),
      allTasks(this.plan.tasks)
        .map(({ id, needs }) => [id, sourcesIn(needs.map((need) => need.id))])
        .sort(),
      'the graph is the plan',
    );
  }

  judgeEnd(): void {
    const recount = new Recount(this.state);
    for (const node of this.state.nodes.values()) ok(recount.isOver(node), `${node.spec.id} is not left stranded`);
    const tip = this.state.tips.get(ROOT);
    equal(this.world.branch, tip?.head, 'the branch ends at the head');
    if (tip) ok(this.world.repository.check(tip.head), 'the branch is green');
  }
}

/** A run of a plan with constructs, which people edit at random, some of them from a state that is long gone. */
export class EditedSimulation extends NestedSimulation {
  #made = 0;
  #delayed?: Edit;

  constructor(random: Random, saw: (what: string) => void) {
    super(random, saw, EditReferee as never);
  }

  override meddle(): void {
    const { chance } = this.random;
    if (chance(0.25)) return void super.meddle();
    if (this.#delayed && chance(0.5)) this.#send(this.#delayed);
    const edit = this.#edit(() => this.#command(), this.random.between(1, 3));
    if (edit && chance(0.2)) this.#delayed = edit;
    else if (edit) this.#send(edit);
  }

  override mend(): void {
    const parked = [...this.driver.state.nodes.values()].find(
      (node) => node.status === 'parked' && !isPassedOver(node),
    );
    if (!parked) return void super.mend();
    const outermost = lineage(parked).findLast(({ status }) => status === 'parked');
    const edit = this.#edit(() => ({ op: 'requeue', id: outermost.spec.id }), 1);
    ok(edit && this.#send(edit), `${outermost.spec.id} can be requeued`);
  }

  #send(edit: Edit): boolean {
    const isAccepted = this.driver.send({ type: 'edit', edit });
    for (const { op } of isAccepted ? edit.record.commands : []) this.saw(`the command ${op}`);
    return isAccepted;
  }

  /** As the engine works one out. Undefined when a command is refused. */
  #edit(next: (plan: Plan) => Command, count: number): Edit | undefined {
    const { state } = this.driver;
    const draft = new Draft(state, this.referee.plan);
    try {
      const commands = Array.from({ length: count }, () => {
        const command = next(draft.plan);
        applyCommand(draft, command, { name: 'planner', now: 0 });
        return { op: command.op };
      });
      const excerpt = excerptOf(draft);
      if (draft.plan.tasks.length > 0 && planProblems(draft.plan).length > 0) {
        equal(excerpt, undefined, 'a faulty plan has no excerpt');
        return undefined;
      }
      const patchWith = (part?) => patchFor(draft, settingsOf(state), state.tips.has(ROOT) ? START : undefined, part);
      const own = patchWith();
      if (excerpt) {
        deepEqual(
          JSON.parse(JSON.stringify(patchWith(excerpt))),
          JSON.parse(JSON.stringify(own)),
          'an excerpt is enough',
        );
        deepEqual(spliced(draft.live.tasks, excerpt.splice), draft.plan.tasks);
        if (own.nodes.length > 0) this.saw('an excerpt with a new task');
        if (own.changed.length > 0) this.saw('an excerpt with a changed task');
        if (own.dropped.length > 0) this.saw('an excerpt with a dropped task');
      }
      const patch = withParts({ ...this.world.surroundings, state }, draft, own);
      equal(patchFault(state, patch, true), patchFault(state, own, true), 'the parts bring no fault');
      for (const how of ['nodes', 'changed', 'dropped'])
        if (patch[how].length > own[how].length) this.saw(`parts among the ${how} of an edit`);
      const record = { author: 'planner', commands, attachment: draft.plan };
      return JSON.parse(JSON.stringify({ base: state.edits.length, saw: draft.saw, patch, acts: draft.acts, record }));
    } catch (error) {
      if (error instanceof CommandError) return undefined;
      throw error;
    }
  }

  /** With other words throughout, and here and there a task more or fewer where a list of them stands. */
  #rewritten(task: Task): Task {
    const { chance } = this.random;
    const each = (tasks: Task[]) => tasks.map((one) => this.#rewritten(one));
    const id = `new${this.#made++}`;
    const extra: Task = { kind: 'prompt', id, title: id, prompt: 'New.', needs: [], paths: ['src'] };
    const list = (tasks: Task[]) =>
      chance(0.4) ? [...each(tasks), extra] : each(tasks.length > 1 && chance(0.5) ? tasks.slice(0, -1) : tasks);
    if (task.kind === 'prompt')
      return { ...task, prompt: `${task.prompt} again`, paths: chance(0.3) ? ['src'] : task.paths };
    if (task.kind === 'group') return { ...task, tasks: list(task.tasks) };
    if (task.kind === 'plan') return { ...task, plan: { ...task.plan, tasks: list(task.plan.tasks) } };
    return isConstruct(task) ? ({ ...task, body: (task.kind === 'loop' ? list : each)(task.body) } as Task) : task;
  }

  #command(): Command {
    const { pick, some, chance } = this.random;
    const nodes = [...this.driver.state.nodes.values()].filter(({ spec }) => subjectOf(spec).authored);
    const tasks = allTasks(this.referee.plan.tasks);
    const having = (...statuses: string[]) => {
      const fitting = nodes.filter(({ status, isDropped }) => statuses.includes(status) && !isDropped);
      return pick(fitting.length > 0 && chance(0.9) ? fitting : nodes).spec.id;
    };
    const sources = () => some(tasks, 1 / (tasks.length + 1)).map(({ id }) => id);
    const task = (id = chance(0.3) ? pick(nodes).spec.id.split('/')[0] : `new${this.#made++}`): Task => ({
      ...{ kind: 'prompt', id, title: id, prompt: 'New.', paths: some(['src', 'docs'], 0.3) },
      needs: sources().map((source) => ({ id: source })),
      agent: pick([undefined, 'codex']),
      parked: chance(0.1) || undefined,
    });
    const reworded = (id: string) => ({ ...task(id), needs: tasks.find((one) => one.id === id)?.needs ?? [] });
    const regrouped = (id: string): Task => ({
      kind: 'group',
      id: `new${this.#made++}`,
      title: id,
      needs: [],
      tasks: [task(id)],
    });
    const groups = tasks.filter(({ kind }) => kind === 'group');
    const [unstarted, parked] = [having('pending', 'ready', 'skipped'), having('parked')];
    const begun = tasks.filter((one) => isConstruct(one) && this.driver.state.nodes.get(one.id).status !== 'pending');
    if (begun.length > 0 && chance(0.2)) return { op: 'change', task: this.#rewritten(pick(begun)) };
    return pick<Command>([
      { op: 'add', task: task(), group: groups.length > 0 && chance(0.4) ? pick(groups).id : undefined },
      { op: 'drop', id: having('running', 'done', 'failed', 'pending'), dependents: pick(['drop', 'detach']) },
      { op: 'reparent', id: unstarted, deps: sources() },
      { op: 'retry', id: having('running', 'failed', 'blocked'), task: task() },
      { op: 'cancel', id: having('running', 'ready', 'pending') },
      { op: 'cancel', id: having('running') },
      ...groups.slice(0, 1).map(({ id, tasks: [first] }): Command => ({ op: 'retry', id, task: regrouped(first.id) })),
      { op: 'requeue', id: parked, task: chance(0.3) && !parked.includes('/') ? reworded(parked) : undefined },
      { op: 'attest', ref: having('failed', 'blocked', 'waiting', 'running'), early: chance(0.5) },
      { op: 'amend', id: having('running', 'ready'), text: 'Instead.' },
      { op: 'context', id: having('running'), note: 'Mind.', deliver: 'next' },
      { op: 'finding', id: unstarted, message: 'Look.', blocking: true },
      { op: 'verdict', text: 'Go on.' },
      { op: 'change', task: reworded(having('running', 'ready', 'pending').split('/')[0]) },
    ]);
  }
}
