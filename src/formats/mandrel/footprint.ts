import { toString as textOf } from 'mdast-util-to-string';
import { z } from 'zod';
import { descendants, firstLine, parseBlocks } from '../checklist/blocks.ts';
import { pathsIn } from '../checklist/paths.ts';
import { jsonOrNothing } from './json.ts';

const ASSUMPTIONS = ['creates', 'refactors-existing', 'exists', 'deletes'];
const Change = z.object({ path: z.string().trim().min(1), assumption: z.unknown().optional() });

export interface Footprint {
  paths: string[];
  faults: { line: number; message: string }[];
}

/** The paths in the bullets of a story's Changes section. A faulty bullet still gives what paths it can. */
export function footprintOf(body: string): Footprint {
  const lines = body.replace(/^\uFEFF/, '').split(/\r\n?|\n/);
  const source = lines.join('\n');
  const blocks = parseBlocks(lines);
  const start = blocks.findIndex((block) => block.type === 'heading' && /^\W*changes\W*$/i.test(textOf(block)));
  const heading = blocks[start];
  const footprint: Footprint = { paths: [], faults: [] };
  if (heading?.type !== 'heading') return footprint;

  for (const block of blocks.slice(start + 1)) {
    if (block.type === 'thematicBreak' || (block.type === 'heading' && block.depth <= heading.depth)) break;
    for (const item of descendants(block)) {
      const position = item.type === 'listItem' ? item.children[0]?.position : undefined;
      if (!position) continue;
      // The source, as Markdown would take the backslashes out of JSON.
      const text = source.slice(position.start.offset, position.end.offset);
      const { paths, fault } = changeOf(text.trim());
      footprint.paths.push(...paths);
      if (fault) footprint.faults.push({ line: firstLine(item), message: fault });
    }
  }
  return footprint;
}

function changeOf(bullet: string): { paths: string[]; fault?: string } {
  const bare = bullet.replace(/^`(.*)`$/s, '$1');
  if (!/^\{\s*["']/.test(bare)) {
    const paths = /^\S*[/*]\S*$/.test(bare) && !bare.includes('`') ? [bare] : pathsIn(bullet);
    return { paths, fault: paths.length > 0 ? undefined : 'this change names no path' };
  }
  const change = Change.safeParse(jsonOrNothing(bare)).data;
  if (!change) return { paths: pathsIn(bare.replace(/["':,{}]/g, ' ')), fault: 'this is not JSON with a "path"' };
  const isKnown = ASSUMPTIONS.some((known) => known === change.assumption);
  return { paths: [change.path], fault: isKnown ? undefined : `"assumption" must be one of ${ASSUMPTIONS.join(', ')}` };
}
