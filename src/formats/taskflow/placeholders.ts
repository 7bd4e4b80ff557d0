import type { Path } from '../../plan/source.ts';
import type { Phase } from './schema.ts';

export const PLACEHOLDER = /\{([\w-]+(?:\.[\w-]+)*)\}/g;

/** Every placeholder in the fields of a phase that validation checks, as its segments. */
export function placeholdersOf(phase: Phase): { path: Path; segments: string[] }[] {
  const each = (field: string, values: object = []) =>
    Object.entries(values).map(([key, value]): [Path, unknown] => [[field, key], value]);
  const texts: [Path, unknown][] = [
    ...(['task', 'over', 'when', 'until', 'input', 'def'] as const).map((key): [Path, unknown] => [[key], phase[key]]),
    ...each('run', [phase.run].flat()),
    ...each('eval', phase.eval),
    ...each('with', phase.with),
    ...each('context', phase.context),
    ...each(
      'branches',
      phase.branches?.map(({ task }) => task),
    ),
    [['score', 'target'], phase.score?.target],
    [['score', 'judge', 'task'], phase.score?.judge?.task],
  ];
  return texts.flatMap(([path, text]) =>
    typeof text === 'string'
      ? Array.from(text.matchAll(PLACEHOLDER), ([, name = '']) => ({ path, segments: name.split('.') }))
      : [],
  );
}

export const WORKSPACES = ['temp', 'dedicated', 'worktree'];

/** The X of a `cwd` that is exactly `{args.X}`. */
export const folderArgument = ({ cwd = '' }: Phase) => /^\{args\.([\w-]+)\}$/.exec(cwd)?.[1];
