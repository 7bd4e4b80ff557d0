import { someOf, unlessEmpty } from '../../plan/lists.ts';
import type { Mapping, Source } from '../../plan/source.ts';
import { nearestAmong, remedy, shown } from '../../plan/wording.ts';
import {
  type Annotation,
  allItems,
  type Item,
  inheritedAnnotations,
  isDone,
  type Kind,
  takeId,
} from '../../planner/task-list.ts';
import { testsFirst } from '../../planner/tests.ts';
import { asMapping, present } from '../native/mapping.ts';
import type { Findings } from '../syntax/findings.ts';
import { withoutBom } from '../syntax/text.ts';
import { annotationOf } from './annotations.ts';
import { withComments } from './comments.ts';
import { toItems } from './items.ts';
import { Markdown } from './markdown.ts';
import { sketches } from './sketches.ts';

const REQUIRED = ['tier', 'paths', 'needs'];
const MOST_NAMED = 100;

/** A list for which an agent is to propose annotations. */
export class Proposal {
  private readonly items: Item[];
  private readonly byId: Map<string, Item>;
  private readonly hasOwnId: (item: Item) => boolean;
  /** The open tasks without an annotation. */
  readonly wanted: Set<Item>;

  /** `text` is the file's, with its byte-order mark. */
  constructor(
    private readonly text: string,
    file: string,
  ) {
    const source = new Markdown(withoutBom(text), file);
    const { items, authoredIds } = toItems(sketches(source), source, [], new Map());
    const all = allItems(items);
    this.items = items;
    this.byId = new Map(all.map((item) => [item.id, item]));
    this.hasOwnId = ({ id }) => authoredIds.isUnique(id);
    this.wanted = new Set(all.filter((item) => item.children.length === 0 && !isDone(item) && !item.annotation));
  }

  /** The open tasks and containers, as the agent is shown them. */
  survey(): object[] {
    const red = testsFirst(this.items);
    const ids = (items: Item[]) => unlessEmpty(items.map(({ id }) => id));
    return [...this.byId.values()]
      .filter((item) => !isDone(item))
      .map((item) => ({
        id: item.id,
        classify: this.wanted.has(item),
        section: item.sections.flatMap(({ title }) => title || []).join(' > ') || undefined,
        contains: ids(item.children),
        statedNeeds: ids(item.stated.map((need) => need.item)),
        kind: kindOf(item) === 'work' ? undefined : kindOf(item),
        testsFirst: red.has(item) || undefined,
        annotation: item.annotation,
        text: item.text,
      }));
  }

  /** The list with the annotations that `answer` gives by id. It is whole only if `findings` holds no problem. */
  annotated(answer: Mapping, findings: Findings): string {
    const nearest = nearestAmong([...this.byId.keys()]);
    const unknown = (id: string) =>
      `unknown task ${shown(id)}; ${remedy(nearest(id), 'use the ids that you were given')}`;
    const added = new Map<Item, Annotation>();
    const names = new Map<Item, string>();
    const taken = new Set([...this.byId.values()].flatMap(({ id, annotation }) => [id, annotation?.name ?? id]));
    // An id that only tells a box's place would come to mean another box as the list is edited.
    const nameOf = (item: Item): string => {
      if (this.hasOwnId(item) || item.annotation) return item.annotation?.name ?? item.id;
      const name = names.get(item) ?? takeId(`task-${item.id.replace('unnamed-', '')}`, taken);
      names.set(item, name);
      return name;
    };

    const inherited = new Map(inheritedAnnotations(this.items));
    for (const [id, value] of answer.entries) {
      const item = this.byId.get(id);
      if (!item) findings.report('', value, unknown(id));
      if (!item || !this.wanted.has(item)) continue;
      const subject = `task ${shown(id)}`;
      const { kind, tier, paths, needs = [], test, fresh } = entryOf(value, subject, findings);
      const targets = [...new Set(needs)].flatMap((need) => {
        const target = this.byId.get(need);
        if (!target) findings.report(subject, value, `needs ${unknown(need)}`);
        return target && !isDone(target) ? target : [];
      });
      // What a person has said of its container stands.
      const kept = inherited.get(item) ?? {};
      const isNews = kind !== kindOf(item) && !item.sections.some((section) => section.kind);
      const own = {
        kind: isNews ? kind : undefined,
        tier,
        paths,
        needs: targets.map(nameOf),
        test: test || undefined,
        fresh: fresh || undefined,
      };
      added.set(
        item,
        Object.fromEntries(Object.entries(present(own)).filter(([key]) => key === 'needs' || !(key in kept))),
      );
    }
    this.reportMissing(answer, findings);

    for (const [item, name] of names) added.set(item, { name, ...added.get(item) });
    return withComments(this.text, new Map(Array.from(added, ([{ line }, fields]) => [line, fields])));
  }

  idAt(line: number): string {
    return [...this.wanted].find((item) => item.line === line)?.id ?? '';
  }

  private reportMissing(answer: Mapping, findings: Findings): void {
    const missing = [...this.wanted].flatMap(({ id }) => (answer.entries.has(id) ? [] : shown(id)));
    if (missing.length > 0)
      findings.report('', answer, `there is no entry for ${someOf(missing, MOST_NAMED)}; answer for all tasks at once`);
  }
}

/** What it is taken for without the agent's word. */
function kindOf({ aside }: Item): Kind {
  if (!aside) return 'work';
  return aside.optional ? 'optional' : aside.kind === 'yours' ? 'yours' : 'not-work';
}

function entryOf(value: Source, subject: string, findings: Findings): Annotation {
  const mapping = asMapping(value, subject, `an object with ${REQUIRED.join(', ')}`, findings);
  if (!mapping) return {};
  const lacking = REQUIRED.filter((key) => !mapping.entries.has(key));
  if (lacking.length > 0)
    findings.report(subject, value, `it has no ${lacking.join(' or ')}; give ${REQUIRED.join(', ')}`);
  return annotationOf(mapping, subject, findings);
}
