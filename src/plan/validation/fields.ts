import { posix, win32 } from 'node:path';
import { type JsonSchema, schemaFault } from '../answers/returns.ts';
import { OPEN } from '../expressions/template.ts';
import type { Settings } from '../plan.ts';
import type { Fault } from '../problem.ts';
import { lineOf, type Path } from '../source.ts';
import type { Task } from '../task.ts';
import { shown } from '../wording.ts';

type Fields = Omit<Settings, 'until'> & {
  id?: string;
  run?: string | string[];
  paths?: string[];
  returns?: JsonSchema;
};

const USE_ENV = 'pass the value through `env` and write "$NAME", or give `run` as a list (argv)';
const USE_TASK = 'write the value out, or use a `run` task with `env` or a list (argv)';

/** Faults in fields that are taken as written: shell lines, paths, names and schemas. */
export function fieldFaults(owner: Settings | Task, hasPathTemplates = false): Fault[] {
  const fields: Fields = owner;
  const faults: Fault[] = [];
  const refusePlaceholder = (path: Path, text: unknown, message: string) => {
    const offset = typeof text === 'string' ? text.indexOf(OPEN) : -1;
    if (offset >= 0) faults.push({ message, line: lineOf(owner, path, offset) });
  };
  const checkShellLine = (path: Path, text: unknown, remedy: string) => {
    const message = `\`${path.join('.')}\` is a shell line, where a value from \${{ }} could run as code; ${remedy}`;
    refusePlaceholder(path, text, message);
  };
  const checkPlainText = (path: Path, text: unknown) =>
    refusePlaceholder(path, text, `\${{ }} is not expanded in \`${String(path[0])}\`; write the value out`);

  checkShellLine(['run'], fields.run, USE_ENV);
  checkShellLine(['setup'], fields.setup, USE_TASK);
  checkShellLine(['check'], fields.check, USE_TASK);
  for (const [name, agent] of Object.entries(fields.agents ?? {})) {
    checkShellLine(
      ['agents', name, 'command'],
      agent.command,
      'pass the value through the task\'s `env` and write "$NAME"',
    );
  }
  for (const field of ['agent', 'model', 'effort'] as const) checkPlainText([field], fields[field]);
  for (const [index, command] of fields.allow?.entries() ?? []) checkPlainText(['allow', index], command);
  for (const field of ['paths', 'copy', 'setupInputs', 'protect'] as const) {
    for (const [index, path] of fields[field]?.entries() ?? []) {
      if (!hasPathTemplates) checkPlainText([field, index], path);
      const fault = pathFault(path);
      if (!fault) continue;
      const message = `${shown(path)} in \`${field}\` ${fault}; give a path inside the repository, relative to its root`;
      faults.push({ message, line: lineOf(owner, [field, index]) });
    }
  }
  const badSchema = fields.returns && schemaFault(fields.returns);
  if (badSchema)
    faults.push({
      message: `\`returns\` is not a JSON Schema (2020-12): ${badSchema}`,
      line: lineOf(owner, ['returns']),
    });
  return faults;
}

export function pathFault(path: string): string | undefined {
  // Windows' rule covers `/x` as well as `C:\x`.
  if (win32.isAbsolute(path) || /^~(\/|$)/.test(path)) return 'is absolute';
  return posix.normalize(path.replaceAll('\\', '/')).split('/')[0] === '..' ? 'leaves the repository' : undefined;
}
