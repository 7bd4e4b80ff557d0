import type { Plan } from '../plan.ts';
import { type Path, writtenFor } from '../source.ts';
import type { Conclusion, Need, Task } from '../task.ts';

/** A field that holds an expression or a template. */
export interface Formula {
  path: Path;
  text: string;
  /** Anything but a template is a bare expression. */
  form: 'template' | 'condition' | 'list' | 'value';
  /** It is evaluated when its task is made, when it starts, when it has an answer, or when this need is done. */
  when: 'made' | 'start' | 'end' | Need;
}

/** Every formula that a task has itself, or a plan at its top. Where tasks are made later, more fields are templates. */
export function formulasOf(owner: Plan | Task, isMadeLater: boolean): Formula[] {
  const formulas: Formula[] = [];
  const adder =
    (when: Formula['when']) =>
    (form: Formula['form'], text: unknown, ...path: Path) => {
      if (typeof text === 'string') formulas.push({ path, text, form, when });
    };
  const [made, start, end] = [adder('made'), adder('start'), adder('end')];

  const { expect, output, result, gate } = owner as Conclusion;
  for (const [field, test] of [['expect', expect] as const, ['gate', gate] as const]) {
    if (typeof test !== 'object') continue;
    if ('pass' in test) {
      end('condition', test.pass, field, 'pass');
      end('template', test.reason, field, 'reason');
      continue;
    }
    end('template', test.of, field, 'of');
    for (const [index, { pass }] of test.scorers.entries()) end('condition', pass, field, 'scorers', index, 'pass');
  }
  end('template', output, 'output');
  end('value', result, 'result');
  if (!('kind' in owner)) return formulas;

  if (isMadeLater && writtenFor(owner, 'title')) made('template', owner.title, 'title');
  for (const [index, need] of owner.needs.entries()) adder(need)('condition', need.if, 'needs', index, 'if');
  start('condition', owner.if, 'if');
  start('template', owner.approval?.ask, 'approval', 'ask');
  if (owner.kind === 'prompt') start('template', owner.prompt, 'prompt');
  if (owner.kind === 'ask') start('template', owner.ask, 'ask');
  if (owner.kind === 'value') start('template', owner.value, 'value');
  if (owner.kind === 'loop') end('condition', owner.until, 'until');
  if (owner.kind === 'forEach' || owner.kind === 'reduce') start('list', owner.items, owner.kind);
  if (owner.kind === 'plan' || owner.kind === 'planner') {
    for (const [name, value] of Object.entries(owner.with ?? {})) start('template', value, 'with', name);
  }
  if (owner.kind === 'run') {
    for (const [index, word] of Array.isArray(owner.run) ? owner.run.entries() : [])
      start('template', word, 'run', index);
    start('template', owner.stdin, 'stdin');
  }
  if (owner.kind === 'prompt' || owner.kind === 'run') {
    for (const [index, path] of isMadeLater ? owner.paths.entries() : []) made('template', path, 'paths', index);
    for (const [name, value] of Object.entries(owner.env ?? {})) start('template', value, 'env', name);
    start('template', owner.folder, 'folder');
    end('condition', owner.retryIf, 'retryIf');
  }
  return formulas;
}
