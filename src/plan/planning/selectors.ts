import { fileUnder, someOf } from '../lists.ts';
import { allTasks, isPlaced, type Task } from '../task.ts';
import { nearestAmong, shown } from '../wording.ts';
import { placeOf } from './sections.ts';

/** The tasks that a selector names, done ones too. `byId` says that it is one task's id. */
export interface Match {
  tasks: Task[];
  byId?: boolean;
  /** Why it names none. */
  fault?: string;
}

const MOST_NAMED = 6;
const RANGE = /-|–|\.\./g;
/** `3. Storage`, `Phase 3: Storage`, `Phase 3.1`. */
const NUMBERED = /^\W*?(?:(\p{L}+) ?)?(\d+(?:\.\d+)*)/u;

/** Equal for `T3` and `t003`. */
const keyOf = (name: string) => name.toLowerCase().replace(/(?<!\d)0+(?=\d)/g, '');

/** Finds tasks by the names that a person has for them. */
export class Selectors {
  /** In the order that they are meant to run in, each group before its tasks. */
  readonly all: Task[];

  constructor(tasks: Task[]) {
    const inPlace = tasks.toSorted((a, b) => Math.sign((placeOf(a) ?? -Infinity) - (placeOf(b) ?? -Infinity)) || 0);
    const all = allTasks(inPlace).filter((task) => !isPlaced(task));
    // Only in a list can a task stand elsewhere than where it is written.
    this.all = all.some(({ partOf }) => partOf) ? all.toSorted((a, b) => (a.line ?? 0) - (b.line ?? 0)) : all;
  }

  /** An id counts before a range, a story and a section. */
  find(name: string): Match {
    const task = this.withId(name);
    if (task) return { tasks: this.within([task]), byId: true };
    const match = this.range(name) ?? this.story(name) ?? this.section(name);
    return match ? { ...match, tasks: this.within(match.tasks) } : { tasks: [], fault: this.unknown(name) };
  }

  private withId(name: string): Task | undefined {
    return this.all.find(({ id }) => id === name) ?? this.all.find(({ id }) => keyOf(id) === keyOf(name));
  }

  /** With all that is written in them. */
  private within(tasks: Task[]): Task[] {
    const ids = new Set(allTasks(tasks).map(({ id }) => id));
    for (const task of this.all) {
      if (ids.has(task.partOf ?? '')) for (const { id } of allTasks([task])) ids.add(id);
    }
    return this.all.filter(({ id }) => ids.has(id));
  }

  private range(name: string): Match | undefined {
    for (const { index, 0: dash } of name.matchAll(RANGE)) {
      const [from, to] = [name.slice(0, index), name.slice(index + dash.length)].map((end) => this.withId(end.trim()));
      if (!from || !to) continue;
      const tasks = this.all.slice(this.all.indexOf(from), this.all.indexOf(to) + 1);
      if (tasks.length === 0)
        return { tasks, fault: `runs backwards, as ${to.id} comes before ${from.id}; write ${to.id}${dash}${from.id}` };
      // A container that the range ends in is not all inside it.
      return { tasks: tasks.filter((task) => task === to || task.kind !== 'group') };
    }
    return undefined;
  }

  private story(name: string): Match | undefined {
    const tasks = this.all.filter(({ stories }) => stories?.some((story) => keyOf(story) === keyOf(name)));
    return tasks.length > 0 ? { tasks } : undefined;
  }

  private section(name: string): Match | undefined {
    const [whole, word, number] = NUMBERED.exec(name) ?? [];
    const isNumber = whole === name;
    const numbered = this.all.filter(({ sectionNumber }) => isNumber && sectionNumber === Number(number));
    if (numbered.length > 0) return { tasks: numbered };

    const numberOf = (heading: string) => {
      const [, itsWord = '', its = ''] = NUMBERED.exec(heading) ?? [];
      return isNumber && (!word || keyOf(word) === keyOf(itsWord)) ? keyOf(its) : '';
    };
    const isWords = !isNumber || word !== undefined;
    const parts = this.under((heading) => numberOf(heading).startsWith(`${keyOf(number ?? '')}.`));
    const found = [
      this.under((heading) => heading.toLowerCase() === name.toLowerCase()),
      this.under((heading) => numberOf(heading) === keyOf(number ?? '-')),
      // `Phase 3` is all of `Phase 3.1` and `Phase 3.2`.
      new Map(parts.size > 0 ? [[name, [...parts.values()].flat()]] : []),
      this.under((heading) => isWords && holds(heading, name)),
    ].find(({ size }) => size > 0);
    if (!found) return undefined;
    if (found.size === 1) return { tasks: [...found.values()].flat() };
    return { tasks: [], fault: `fits ${found.size} sections: ${named([...found.keys()])}; give more of one heading` };
  }

  /** The tasks below each outermost heading that fits. */
  private under(fits: (heading: string) => boolean): Map<string, Task[]> {
    const sections = new Map<string, Task[]>();
    for (const task of this.all) {
      const path = task.section?.slice(0, task.section.findIndex(fits) + 1).join(' › ');
      if (path) fileUnder(sections, path, task);
    }
    return sections;
  }

  private unknown(name: string): string {
    const owner = this.all.find(({ steps }) => steps?.some(({ id }) => id === name));
    if (owner) return `is a step, which goes with its task; name ${owner.id}`;
    const ids = this.all.map(({ id }) => id);
    const others = new Set(
      this.all.flatMap(({ stories = [], section = [], sectionNumber }) => [
        ...stories,
        ...section.slice(0, 1),
        ...(sectionNumber === undefined ? [] : [`section ${sectionNumber}`]),
      ]),
    );
    const words = this.all.flatMap(({ section = [] }) => section.flatMap((heading) => heading.split(/[\s:,()]+/)));
    const nearest = nearestAmong([...new Set([...ids, ...others, ...words])])(name);
    const known = `the ids go from ${ids[0]} to ${ids.findLast((id) => !id.startsWith('unnamed-')) ?? ids.at(-1)}${others.size > 0 ? `, and there are ${named([...others])}` : ''}`;
    return `names no task, section or story; ${nearest ? `the nearest is ${shown(nearest)}, ` : ''}${known}`;
  }
}

/** `Story 1` is no part of `Story 12`. */
function holds(heading: string, part: string): boolean {
  const [, ...rests] = heading.toLowerCase().split(part.toLowerCase());
  return rests.some((rest) => !(/\d$/.test(part) && /^\d/.test(rest)));
}

const named = (names: string[]): string => someOf(names.map(shown), MOST_NAMED);
