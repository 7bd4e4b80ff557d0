import { deepEqual, equal, ok } from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { type Node, subtree } from '../../../../src/core/state.ts';
import type { Plan } from '../../../../src/plan/plan.ts';
import { subjectOf } from '../../../../src/plan/subject.ts';
import type { Loop, Race, Reduce, Task, Tournament } from '../../../../src/plan/task.ts';

/** What an agent, a command or a person answers: short, and different for every question. */
export const answerTo = (question: string) => `#${createHash('md5').update(question).digest('hex').slice(0, 8)}`;

interface Value {
  output: string;
  result: unknown;
}
interface Facts extends Value {
  status: string;
  /** What it is to a join. */
  counts: boolean;
}
/** The variables of expressions. */
type Names = { tasks: Record<string, Facts> } & Record<string, unknown>;

const NOTHING: Value = { output: '', result: null };
const worth = ({ result, output }: Value) => result ?? output;
const isDone = ({ status }: Facts) => status === 'done';
const named = (nodes: Node[], name: string) =>
  nodes.find(({ spec }) => (subjectOf(spec).name ?? spec.id) === name) as Node;

function fill(template: string, names: object): string {
  return template.replace(/\$\{\{ (\S+) \}\}/g, (_, path: string) => {
    const value = path.split('.').reduce((within, key) => within[key], names);
    return typeof value === 'string' ? value : JSON.stringify(value);
  });
}

/**
 * Works out directly what each task of a finished run should have come to, and compares. From the run it takes only
 * what chance decided: what failed or was cancelled, who won, and what planners wrote.
 */
export class Interpreter {
  constructor(
    readonly winnerOf: (contest: Node) => Node | undefined,
    readonly saw: (what: string) => void,
  ) {}

  plan(plan: Plan, node: Node, inputs: object): Value {
    const names = { tasks: {}, inputs };
    return this.#reshaped(plan, this.#list(plan.tasks, node, names) ?? NOTHING);
  }

  #reshaped({ output }: { output?: string }, self: Value): Value {
    return output === undefined ? self : { ...self, output: fill(output, { self }) };
  }

  /** The value of the last task that is done. Tasks are written in an order in which they can run. */
  #list(tasks: Task[], group: Node, names: Names): Value | undefined {
    let last: Value | undefined;
    for (const task of tasks) {
      const { facts, passesOn } = this.#task(task, named(group.children, task.id), names);
      names.tasks[task.id] = facts;
      if (isDone(facts)) last = passesOn ?? last;
    }
    return last;
  }

  /** `isBody`: it is all that its construct makes, so even as a plain group it has an output. */
  #task(task: Task, node: Node, names: Names, isBody = false): { facts: Facts; passesOn?: Value } {
    const { status, spec } = node;
    const isByChance = status === 'failed' || status === 'cancelled';
    if (!isByChance) equal(status, this.#runs(task, names) ? 'done' : 'skipped', `the status of ${spec.id}`);
    if (status !== 'done') return { facts: this.#adopt(task, node, names) };

    const raw = this.#value(task, node, names);
    const isSilent = task.kind === 'group' && !isBody && !(task.gate ?? task.expect ?? task.output);
    const value = isSilent ? undefined : task.output ? this.#reshaped(task, raw ?? NOTHING) : raw;
    deepEqual(valueIn(node), value ?? NOTHING, `the output of ${spec.id}`);
    this.saw(`${task.kind} interpreted`);
    return { facts: { ...(value ?? NOTHING), status, counts: true }, passesOn: value ?? raw };
  }

  #adopt(task: Task, node: Node, names: Names): Facts {
    for (const child of task.kind === 'group' ? task.tasks : []) {
      names.tasks[child.id] = this.#adopt(child, named(node.children, child.id), names);
    }
    const { status, spec } = node;
    return { ...valueIn(node), status, counts: status === 'done' || (status === 'failed' && spec.optional === true) };
  }

  #runs({ needs, join = 'all', if: condition }: Task, { tasks }: Names): boolean {
    const met = needs.filter((need) => tasks[need.id].counts && need.if !== 'false').length;
    const wanted = { all: needs.length, any: 1, settled: 0 }[join as string] ?? (join as { quorum: number }).quorum;
    const [, awaited] = /^tasks\.(\w+)\.status/.exec(condition ?? '') ?? [];
    return met >= wanted && condition !== 'false' && (!awaited || isDone(tasks[awaited]));
  }

  #value(task: Task, node: Node, names: Names): Value | undefined {
    const inside = (more = {}): Names => ({ ...names, tasks: { ...names.tasks }, ...more });
    const answer = (template: string) => ({ output: answerTo(fill(template, names)), result: null });
    const { children } = node;
    switch (task.kind) {
      case 'prompt':
        for (const batch of children) this.#task(subjectOf(batch.spec).construct as Task, batch, inside());
        return answer(task.prompt);
      case 'run':
        return answer(task.run[1]);
      case 'value':
        return answer(task.value);
      case 'ask':
        return answer(task.ask);
      case 'checkpoint':
        return node.output && NOTHING;
      case 'group':
        return this.#list(task.tasks, node, names);
      case 'forEach': {
        const items = listOf(task.items);
        equal(children.length, items.length, 'one call for each item');
        const parts = items.map((item, index): [string, Facts] => [
          `${index + 1}`,
          this.#task(task.body[0], children[index], inside({ item, index }), true).facts,
        ]);
        return collected(parts, (done) => done.map(([, value]) => value));
      }
      case 'parallel': {
        const own = inside();
        this.#list(task.body, node, own);
        const parts = task.body.map(({ id }): [string, Facts] => [id, own.tasks[id]]);
        return collected(parts, Object.fromEntries);
      }
      case 'reduce':
        return this.#reduce(task, node, inside);
      case 'loop':
        return this.#loop(task, node, inside);
      case 'race':
      case 'tournament':
        return this.#contest(task, node, inside);
      case 'plan':
      case 'planner': {
        const plan = task.kind === 'plan' ? task.plan : isDone(children[0]) && children[0].output.plan;
        return plan ? this.plan(plan, children.at(-1), { given: fill(task.with.given, names) }) : NOTHING;
      }
    }
  }

  #reduce({ items, batch = 100, body: [body] }: Reduce, node: Node, inside: (more: object) => Names): Value {
    let below = listOf(items).map((output) => ({ output, result: null, status: 'done', counts: true }) as Facts);
    let calls = 0;
    for (let level = 1; below.length > (level === 1 ? 0 : 1); level++) {
      below = Array.from({ length: Math.ceil(below.length / batch) }, (_, index) => {
        const members = below.slice(index * batch, (index + 1) * batch);
        const call = members.every(({ counts }) => counts) ? body : { ...body, if: 'false' };
        const variables = { level, index, items: members.filter(isDone).map(worth) };
        return this.#task(call, node.children[calls++], inside(variables), true).facts;
      });
      if (level > 1) this.saw('a tree interpreted');
    }
    equal(node.children.length, calls, 'one call for each batch');
    const { output, result } = below[0] ?? NOTHING;
    return { output, result };
  }

  #loop({ body, until, rounds, converge, atLimit }: Loop, node: Node, inside: (more: object) => Names): Value {
    const wanted = Number(until?.at(-1) ?? Infinity);
    const last = Math.min(wanted, atLimit === 'block' ? Infinity : rounds);
    let [previous, before] = [Object.fromEntries(body.map(({ id }) => [id, NOTHING])), undefined];
    for (let round = 1; ; round++) {
      const names = inside({ round, previous });
      ok(node.children[round - 1], 'a loop goes on until it may end');
      const value = this.#list(body, node.children[round - 1], names) ?? NOTHING;
      const hasChanged = subtree(node.children[round - 1]).some(({ landedAs }) => landedAs);
      const hasConverged = converge && value.output === before && !hasChanged;
      if (hasConverged) this.saw('a loop that converged');
      if (round === last || hasConverged) {
        equal(node.children.length, round, 'a loop ends when it may');
        return value;
      }
      [previous, before] = [names.tasks, value.output];
    }
  }

  #contest(task: Race | Tournament, node: Node, inside: () => Names): Value {
    const winner = this.winnerOf(node);
    ok(winner, 'a contest that is done has a winner');
    const { name, wraps, judges } = subjectOf(winner.spec);
    const written = judges ? task.judge : task.body.find(({ id }) => id === name);
    const { output, result } = this.#task(written, wraps ? winner.children[0] : winner, inside(), true).facts;
    return { output, result };
  }
}

const valueIn = ({ output }: Node): Value => ({ output: output?.text ?? '', result: output?.result ?? null });

const listOf = (items: string | unknown[]): string[] => (typeof items === 'string' ? JSON.parse(items) : items);

function collected(parts: [string, Facts][], resultFrom: (values: [string, unknown][]) => unknown): Value {
  const done = parts.filter(([, facts]) => isDone(facts));
  return {
    output: done.map(([id, { output }]) => `## ${id}\n\n${output}`).join('\n\n'),
    result: resultFrom(done.map(([id, facts]) => [id, worth(facts)])),
  };
}
