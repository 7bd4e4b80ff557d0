import { plain, type Source, sourceAt } from '../../plan/source.ts';
import { nearestAmong, remedy, shown } from '../../plan/wording.ts';
import { type Fields, readFields, type Shape } from '../foreign/fields.ts';
import { idOf } from '../foreign/ids.ts';
import type { Findings, Report } from '../syntax/findings.ts';
import { unknownField } from '../syntax/issues.ts';
import { factOf, isCrossRun } from './ids.ts';
import { NODE, type PlanNode, STEP, type Step } from './schema.ts';

const RETIRED = new Map([
  ['done_when', 'state the criteria in `task`, under "## Acceptance criteria"'],
  ['verify_via_ci', 'remove it'],
]);
const LONGEST_TITLE = 120;

/** All the fields, or nothing if one is at fault or unknown. */
export function readStrictly<Of extends Shape>(source: Source, shape: Of, report: Report): Fields<Of> | undefined {
  if (source.kind !== 'mapping') return void report([], 'it must be an object with an `id`');
  let isSound = true;
  const noting: Report = (path, message) => {
    isSound = false;
    report(path, message);
  };
  for (const key of source.entries.keys()) {
    if (RETIRED.has(key)) noting([key], `\`${key}\` is retired; ${RETIRED.get(key)}`);
    else if (!Object.hasOwn(shape, key)) noting([key], unknownField(key, Object.keys(shape)));
  }
  const fields = readFields(source, shape, noting);
  return isSound ? (fields as Fields<Of>) : undefined;
}

export function nameOf(source: Source, otherwise: number): string {
  const id = plain(sourceAt(source, ['id']));
  return typeof id === 'string' ? shown(id) : String(otherwise + 1);
}

/** Checks all that needs no other node. `version` is the plan's, and absent for a node in an edit. */
export function readNode(source: Source, name: string, findings: Findings, version?: number): PlanNode | undefined {
  const before = findings.problems.length;
  const report = findings.about(`node ${name}`, source);
  const fields = readStrictly(source, NODE, report);
  if (!fields) return undefined;

  const read = fields.steps?.map((_, index) => {
    const at = sourceAt(source, ['steps', index]);
    const reportStep = findings.about(`step ${nameOf(at, index)} of node ${name}`, at);
    const step = readStrictly(at, STEP, reportStep);
    if (step) checkShape(step, 'step', reportStep);
    return step;
  });
  const steps = read?.filter((step) => step !== undefined);
  const node = { ...fields, steps };
  checkShape(node, 'node', report);
  checkNode(node, version, report);
  if (steps && steps.length === read?.length) checkSteps(steps, report);
  return findings.problems.length === before ? node : undefined;
}

function checkShape(one: Step & Partial<PlanNode>, noun: string, report: Report): void {
  const refuse = (shape: string, ...fields: (keyof PlanNode)[]) => {
    for (const field of fields.filter((name) => one[name] !== undefined && one[name] !== false))
      report([field], `${shape} takes no \`${field}\`; remove it`);
  };
  const require = (shape: string, field: 'task' | 'persona') => {
    if (!one[field]?.trim()) report([field], `${shape} needs a \`${field}\` that is not blank; add one`);
  };
  if (one.persona === 'pr-author') report(['persona'], 'the persona "pr-author" is reserved; name another');
  if (one.kind === 'human') {
    require(`a human ${noun}`, 'task');
    refuse(`a human ${noun}`, 'persona', 'max_turns', 'repo', 'steps', 'context', 'expects_no_diff');
    if (one.id.includes('/')) report(['id'], `a human ${noun}'s id cannot hold a "/"; rename it`);
  } else if (one.expects_no_diff) {
    require(`a ${noun} with \`expects_no_diff\``, 'task');
    refuse(`a ${noun} with \`expects_no_diff\``, 'persona', 'max_turns', 'steps');
  } else if (one.steps && one.repo !== undefined) refuse('a node with `steps`', 'persona', 'task', 'max_turns');
  else if (one.steps) report(['steps'], '`steps` share a branch; add a `repo`, or make each step a node');
  else for (const field of ['persona', 'task'] as const) require(`an agent ${noun}`, field);
}

function checkNode(
  { id, deps, repo, title, body, consumes = {} }: PlanNode,
  version: number | undefined,
  report: Report,
): void {
  for (const [index, dep] of deps.entries()) {
    if (dep === id) report(['deps', index], 'it depends on itself; remove that dep');
    else if (isCrossRun(dep) && !factOf(dep))
      report(
        ['deps', index],
        `${shown(dep)} names no node of another run; write run:RUNID#NODEID, with no slash in RUNID`,
      );
  }
  for (const dep of Object.keys(consumes).filter((key) => !deps.includes(key)))
    report(['consumes', dep], `it consumes ${shown(dep)}, which is not in its \`deps\`; add it there, or remove it`);
  if (body !== undefined && version !== undefined && version < 3)
    report(['body'], '`body` needs `schema_version` 3; raise that, or remove it');
  if (repo === undefined) return;
  if (title === undefined && version === 3)
    report([], 'at `schema_version` 3 a node with `repo` needs a `title`; add one');
  const bytes = Buffer.byteLength(title?.trim() ?? '.');
  if (bytes < 1 || bytes > LONGEST_TITLE)
    report(['title'], `\`title\` must be 1 to ${LONGEST_TITLE} bytes, but it is ${bytes}`);
}

function checkSteps(steps: Step[], report: Report): void {
  const ids = new Set<string>();
  for (const [index, { id }] of steps.entries()) {
    if (ids.has(idOf(id))) report(['steps', index, 'id'], `two steps have the id ${shown(idOf(id))}; rename one`);
    ids.add(idOf(id));
  }
  const written = new Set(steps.map(({ id }) => id));
  const nearest = nearestAmong([...written]);
  for (const [index, { id, deps }] of steps.entries()) {
    for (const dep of deps.filter((one) => !written.has(one))) {
      const hint = remedy(nearest(dep), 'name a step of this node');
      report(['steps', index, 'deps'], `step ${shown(id)} depends on ${shown(dep)}, which is no step here; ${hint}`);
    }
  }
}
