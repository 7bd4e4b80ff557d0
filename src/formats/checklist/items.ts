import { basename } from 'node:path';
import { allItems, type Item, runs, takeId } from '../../planner/task-list.ts';
import { annotate } from './annotations.ts';
import { DOCUMENTS } from './folder.ts';
import { settleKinds } from './kinds.ts';
import { type Markdown, span } from './markdown.ts';
import { addStatedNeeds, Ids } from './needs.ts';
import { type Note, sampleLines, unreadBoxes } from './notes.ts';
import { pathsIn } from './paths.ts';
import { allSketches, type Sketch } from './sketches.ts';

/** Completes sketches with their ids, text, paths, annotations and stated needs. `documents` are the list's companions. */
export function toItems(
  sketches: Sketch[],
  source: Markdown,
  documents: string[],
  ids: Map<string, string>,
): { items: Item[]; notes: Note[]; authoredIds: Ids } {
  const samples = sampleLines(source);
  const prose = (lines: number[]) => lines.map((line) => (samples.has(line) ? '' : source.line(line))).join('\n');
  // Tasks cite these to be read, and their names are relative to the list, not to the repository.
  const cited = new Set([...DOCUMENTS, basename(source.file), ...documents].map((name) => name.toLowerCase()));
  const isCited = (path: string) => cited.has(path.toLowerCase().replace(/\/.*/, ''));

  const notes: Note[] = [];
  const taken = new Set<string>();
  const authored = new Map<Item, string>();
  const byOwnId = new Map<string, Item>();
  const owners = new Map<number, Item>();
  let unnamed = 0;

  const toItem = ({ label, line, lines, sections, box, aside, steps, children }: Sketch): Item => {
    const own = takeId(label.id ?? `unnamed-${++unnamed}`, taken);
    const id = ids.get(own) ?? own;
    if (label.id && own !== label.id) {
      notes.push({ line, message: `The id ${label.id} is used above too, so this task is called ${id}.` });
    }
    const item: Item = {
      id,
      title: label.title,
      line,
      text: source.excerpt(lines),
      sections,
      box,
      aside,
      stories: label.stories,
      steps: steps.map(({ label, line, ticked, aside }, index) => ({
        id: takeId(`${id}-step-${index + 1}`, taken),
        title: label.title,
        line,
        ticked,
        ...(aside && { aside }),
      })),
      children: children.map(toItem),
      parallel: label.parallel,
      stated: [],
      paths: pathsIn(prose(lines)).filter((path) => !isCited(path)),
    };
    byOwnId.set(own, item);
    if (label.id) authored.set(item, label.id);
    for (const number of lines) owners.set(number, item);
    return item;
  };
  const items = sketches.map(toItem);

  const passages = runs(span(1, source.lines.length), (a, b) => owners.get(a) === owners.get(b)).map((lines) => {
    const [line = 1] = lines;
    return { line, text: prose(lines), owner: owners.get(line) };
  });
  const boxes = allSketches(sketches).flatMap((sketch) => [sketch, ...sketch.steps].map(({ line }) => line));
  const unread = unreadBoxes(source, new Set([...samples, ...boxes]));
  const authoredIds = new Ids(authored);
  const find = (id: string, writer: Item) => authoredIds.find({ from: id }, writer.line, writer)[0] ?? byOwnId.get(id);
  const unknown = addStatedNeeds(passages, authoredIds, source.file);
  const ignored = annotate(allItems(items), source, find);
  const strays = settleKinds(items, (item) => authored.has(item));
  return { items, notes: [...notes, ...unread, ...unknown, ...ignored, ...strays], authoredIds };
}
