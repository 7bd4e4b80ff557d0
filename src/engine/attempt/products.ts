import { mkdirSync } from 'node:fs';
import { dirname, normalize, sep } from 'node:path';
import type { Origin, Product, Taken } from '../../agents/products.ts';
import type { Work } from '../../core/state.ts';
import type { Action } from '../../plan/subject.ts';
import { writeJson } from '../../system/files.ts';
import { jobFiles } from '../../workers/folder.ts';
import type { Run } from '../run/index.ts';
import { assignmentOf } from './assignment.ts';
import { combine, type Equipment } from './equipment.ts';
import { takenBy } from './taken.ts';

const MOST_LISTED = 50;

/** Where an attempt leaves its products, and those that it takes. */
export async function handOver(run: Run, node: Work, action: Action): Promise<Equipment> {
  const { produces, takes } = action;
  const taken = await takenBy(run.world, node, takes ?? []);
  const { files = [], earlier = [] } = taken.sentBack ?? {};
  const readable = foldersOf([...taken.files, ...files, ...earlier]);
  if ('agent' in action && action.protocol !== undefined) {
    const assignment = assignmentOf(run, node, taken);
    const protocol = {
      name: action.protocol,
      assignment: { ...assignment, returns: action.returns },
      required: requiredBy(action),
    };
    return { job: { protocol }, turn: { readable: [...readable, assignment.folder] } };
  }

  const isTaking = takes !== undefined || readable.length > 0;
  const equipment = combine(
    isTaking ? taking(run, node, taken, readable) : {},
    produces ? producing(run, node, action) : {},
  );
  return 'agent' in action && action.verbatim ? { ...equipment, sections: undefined } : equipment;
}

const requiredBy = ({ produces }: Action): string[] => (Array.isArray(produces) ? produces : []);

/** The folders that the products were listed in. */
function foldersOf(products: Product[]): string[] {
  const folders = products.map(({ path, relativePath, kind }) => {
    const tail = sep + normalize(relativePath);
    return path.endsWith(tail) ? path.slice(0, -tail.length) : kind === 'directory' ? path : dirname(path);
  });
  return [...new Set(folders)];
}

function taking({ layout }: Run, node: Work, taken: Taken, readable: string[]): Equipment {
  const folder = layout.attempt(node, node.attempts);
  const file = jobFiles(folder).taken;
  mkdirSync(folder, { recursive: true });
  writeJson(file, taken);

  const line = ({ name, path }: Product) => `${name}: ${path}`;
  const source = ({ from, previous }: Origin) => (previous ? `${from} (the round before)` : from);
  const { files, omitted, sentBack } = taken;
  const parts = [
    `## Files from other tasks\nRead them, and do not change them. They are also listed in ${file}.`,
    listed(
      'Handed to you:',
      files.map((one) => `from ${source({ ...one, from: one.task ?? one.from })}, ${line(one)}`),
    ),
    listed(
      'Left out, so do not wait for them or make them up:',
      omitted.map((one) => `${source(one)}: ${one.reason}${one.selector ? ` (${one.selector})` : ''}`),
    ),
    listed(`From ${sentBack?.by}, which sent this work back:`, sentBack?.files.map(line)),
    listed('Your own earlier products:', sentBack?.earlier.map(line)),
  ];
  return {
    env: { SLIPWAY_TAKEN: file },
    sections: [parts.filter(Boolean).join('\n\n')],
    turn: { readable: [...readable, folder] },
  };
}

function listed(heading: string, lines: string[] = []): string | undefined {
  const more = lines.length > MOST_LISTED ? [`and ${lines.length - MOST_LISTED} more`] : [];
  // A file's name may hold a line break.
  const items = [...lines.slice(0, MOST_LISTED), ...more].map((line) => `- ${line.replace(/[\r\n]/g, ' ')}`);
  return lines.length > 0 ? [heading, ...items].join('\n') : undefined;
}

function producing({ layout }: Run, node: Work, action: Action): Equipment {
  const folderOf = (attempt: number) => jobFiles(layout.attempt(node, attempt)).products;
  const folder = folderOf(node.attempts);
  const required = requiredBy(action);
  // An agent's earlier work was paid for. A command starts afresh.
  const first = 'agent' in action ? (node.earlier?.attempts ?? 0) + 1 : node.attempts;
  const earlier = Array.from({ length: node.attempts - first }, (_, index) => folderOf(first + index));
  const section = [
    `## Products\nPut the files that later tasks are to get in ${folder}. They are not part of the project.`,
    earlier.length > 0 && 'That folder is new, and holds a copy of what your earlier attempts produced.',
    listed('It has to hold:', required),
  ];
  return {
    env: { SLIPWAY_PRODUCTS: folder },
    sections: [section.filter(Boolean).join('\n')],
    turn: { folders: [folder] },
    job: { production: { required, earlier } },
  };
}
