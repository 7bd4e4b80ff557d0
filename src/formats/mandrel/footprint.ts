import { z } from 'zod';
import { parseJson } from '../../plan/answers/returns.ts';
import { OPEN } from '../../plan/expressions/template.ts';
import { pathFault } from '../../plan/validation/fields.ts';
import { pathsIn } from '../checklist/paths.ts';
import type { Markdown, Remark } from './markdown.ts';

const ASSUMPTIONS = ['creates', 'refactors-existing', 'exists', 'deletes'];
const Change = z.object({ path: z.string().trim().min(1), assumption: z.unknown().optional() });
/** Too little to tell from prose, unless it is all of a bullet. */
const BARE_PATH = /^(?!n\/a$)[\w.*?{},-]*[/*][\w./*?{},-]*$/i;

/** The paths in the bullets of a story's Changes section. A faulty bullet still gives what paths it can. */
export function footprintOf(body: Markdown): { paths: string[]; remarks: Remark[] } {
  const section = body.section('changes');
  if (!section) return { paths: [], remarks: [] };
  const changes = body.items(section.blocks).map(({ line, text }) => ({ line, ...usable(changeOf(text)) }));
  const paths = changes.flatMap((change) => change.paths);
  const remarks = changes.flatMap(({ line, fault }) => (fault ? { line, message: fault } : []));
  if (paths.length === 0) remarks.push({ line: section.line, message: 'no bullet of this section names a path' });
  return { paths, remarks };
}

interface Bullet {
  paths: string[];
  fault?: string;
}

function usable({ paths, fault }: Bullet): Bullet {
  const faultOf = (path: string) => pathFault(path) ?? (path.includes(OPEN) ? `holds ${OPEN}` : undefined);
  const first = paths.map(faultOf).find(Boolean);
  return { paths: paths.filter((path) => !faultOf(path)), fault: first ? `a path that ${first} is ignored` : fault };
}

function changeOf(bullet: string): Bullet {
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
