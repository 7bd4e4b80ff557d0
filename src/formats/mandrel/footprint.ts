import { toString as textOf } from 'mdast-util-to-string';
import { z } from 'zod';
import { parseJson } from '../../plan/returns.ts';
import { firstLine } from '../checklist/blocks.ts';
import { pathsIn } from '../checklist/paths.ts';
import type { Markdown, Remark } from './markdown.ts';

const ASSUMPTIONS = ['creates', 'refactors-existing', 'exists', 'deletes'];
const Change = z.object({ path: z.string().trim().min(1), assumption: z.unknown().optional() });
/** Too little to tell from prose, unless it is all of a bullet. */
const BARE_PATH = /^(?!n\/a$)[\w.*?{},-]*[/*][\w./*?{},-]*$/i;

/** The paths in the bullets of a story's Changes section. A faulty bullet still gives what paths it can. */
export function footprintOf(body: Markdown): { paths: string[]; remarks: Remark[] } {
  const { blocks } = body;
  const start = blocks.findIndex((block) => block.type === 'heading' && /^\W*changes\W*$/i.test(textOf(block)));
  const heading = blocks[start];
  if (heading?.type !== 'heading') return { paths: [], remarks: [] };

  const rest = blocks.slice(start + 1);
  const end = rest.findIndex(
    (block) => block.type === 'thematicBreak' || (block.type === 'heading' && block.depth <= heading.depth),
  );
  const changes = body
    .items(end < 0 ? rest : rest.slice(0, end))
    .map(({ line, text }) => ({ line, ...changeOf(text) }));
  const paths = changes.flatMap((change) => change.paths);
  const remarks = changes.flatMap(({ line, fault }) => (fault ? { line, message: fault } : []));
  if (paths.length === 0) remarks.push({ line: firstLine(heading), message: 'no bullet of this section names a path' });
  return { paths, remarks };
}

function changeOf(bullet: string): { paths: string[]; fault?: string } {
  const bare = bullet.replace(/^`(.*)`$/s, '$1');
  if (!/^\{\s*["']/.test(bare)) {
    const paths = pathsIn(bullet);
    return { paths: BARE_PATH.test(bare) && (/[{?]/.test(bare) || paths.length === 0) ? [bare] : paths };
  }
  const change = Change.safeParse(parseJson(bare)).data;
  if (!change) return { paths: pathsIn(bare.replace(/["':,{}]/g, ' ')), fault: 'this is not JSON with a "path"' };
  const isKnown = ASSUMPTIONS.some((known) => known === change.assumption);
  return { paths: [change.path], fault: isKnown ? undefined : `"assumption" must be one of ${ASSUMPTIONS.join(', ')}` };
}
