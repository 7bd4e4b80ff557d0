import { createHash } from 'node:crypto';
import { isAbsolute, join } from 'node:path';
import { computed, concatenation, constant, listOf, member, type Part, template } from '../foreign/cel.ts';
import type { Written } from '../native/document.ts';
import { CONTEXT_INPUT, ROOT_INPUT } from './frame.ts';
import { folderArgument, WORKSPACES } from './placeholders.ts';
import type { Scope } from './scope.ts';

const CONTEXT_LIMIT = 8000;
const LONGEST_NAME = 100;

const rootOf = ({ frame }: Scope) => (frame.heritage.hasRoot ? member('inputs', ROOT_INPUT) : 'run.cwd');

/** Outside a repository, a temporary folder stands in. */
export function isInWorktree({ frame, phase }: Scope): boolean {
  if (phase.cwd === 'worktree') return frame.heritage.hasGit === true;
  return frame.heritage.inWorktree === true && !WORKSPACES.includes(phase.cwd ?? '');
}

/** The folder of a phase or of one branch. It is absent, or relative, where the workspace is the flow's root. */
export function folderOf(scope: Scope, cwd = scope.phase.cwd): Part[] | undefined {
  const { frame, phase } = scope;
  const { hasRoot, isConfined, trail } = frame.heritage;
  const root = rootOf(scope);
  if (!cwd) return hasRoot ? [computed(root)] : undefined;
  if (cwd === 'worktree' && isInWorktree(scope)) return undefined;
  if (WORKSPACES.includes(cwd)) {
    return [computed(cwd === 'dedicated' ? 'run.data' : 'run.temp'), `/${folderName([...trail, phase.id])}`];
  }
  if (folderArgument(phase) || isConfined) {
    return [computed(`taskflowFolder(${root}, ${concatenation(scope.parts(cwd))})`)];
  }
  if (isAbsolute(cwd)) return [cwd];
  return hasRoot ? [computed(root), `/${cwd}`] : [join(cwd)];
}

function folderName(ids: string[]): string {
  const name = ids.join('/').replace(/[^\w-]/g, (odd) => `%${odd.charCodeAt(0).toString(16)}`);
  if (name.length <= LONGEST_NAME) return name;
  return `${name.slice(0, LONGEST_NAME)}.${createHash('sha256').update(name).digest('hex').slice(0, 16)}`;
}

/** Where a call or a script works. */
export function placeOf(scope: Scope, cwd?: string): Written {
  const folder = folderOf(scope, cwd);
  return { ...(isInWorktree(scope) && { workspace: 'worktree', scratch: true }), folder: folder && template(folder) };
}

/** What stands before each prompt of a phase. */
export function contextOf(scope: Scope): Part[] {
  const { context = [], contextLimit = CONTEXT_LIMIT } = scope.phase;
  const inherited = scope.frame.heritage.hasContext ? [computed(member('inputs', CONTEXT_INPUT))] : [];
  if (context.length === 0) return inherited;
  const entries = listOf(context.map((entry) => concatenation(scope.with(() => false).parts(entry))));
  return [...inherited, computed(`taskflowContext(${rootOf(scope)}, ${entries}, ${constant(contextLimit)})`)];
}
