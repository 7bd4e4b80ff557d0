import { type Path, plain, type Source, sourceAt } from '../../plan/source.ts';
import { shown } from '../../plan/wording.ts';
import type { Findings } from '../syntax/findings.ts';
import { reportIssues } from '../syntax/issues.ts';
import { Graph } from './graph.ts';
import { type Finding, flowFindings, generatedFindings } from './rules.ts';
import { type Flow, flowSchema } from './schema.ts';

/**
 * The flow, if taskflow would accept it. A generated one is held to stricter rules, and to `mostPhases`.
 * `root` is in the full form.
 */
export function validFlow(root: Source, findings: Findings, mostPhases?: number): Flow | undefined {
  const { data: flow, error } = flowSchema.safeParse(plain(root));
  const found: Finding[] = [];
  const unnamed = (path: Path) => (hasSubject(path) ? 2 : 0);
  reportIssues(error?.issues ?? [], { root, unnamed }, (path, message) => found.push({ path, message }));
  const readable = flow ?? withoutFaults(root, found);
  if (readable) {
    const graph = new Graph(readable.phases);
    const generated = mostPhases === undefined ? [] : generatedFindings(readable, graph, mostPhases);
    const incomplete = new Set(found.map(({ path }) => path[1]));
    for (const finding of [...flowFindings(readable, graph), ...generated]) {
      if (!incomplete.has(finding.path[1])) found.push(finding);
    }
  }
  let isValid = true;
  for (const { path, message, isWarning } of found) {
    const subject = subjectAt(root, path);
    if (isWarning && !readable?.strictInterpolation) findings.notes.push(`${subject}: ${message}`);
    else {
      findings.report(
        subject,
        sourceAt(root, path),
        isWarning ? `${message} (\`strictInterpolation\` is on)` : message,
      );
      isValid = false;
    }
  }
  return isValid ? flow : undefined;
}

/** The flow less its phases' faulty fields, so that the other phases are still checked. Its order must be whole. */
function withoutFaults(root: Source, faults: Finding[]): Flow | undefined {
  const flow = plain(root) as { phases: Record<PropertyKey, unknown>[] };
  for (const { path } of faults) {
    const [top, index, field] = path;
    if (top !== 'phases' || field === undefined || field === 'dependsOn' || field === 'from') return undefined;
    delete flow.phases[Number(index)]?.[field];
  }
  return flowSchema.safeParse(flow).data;
}

const hasSubject = ([field, key]: Path) => (field === 'phases' || field === 'args') && key !== undefined;

function subjectAt(root: Source, path: Path): string {
  if (!hasSubject(path)) return '';
  if (path[0] === 'args') return `argument ${shown(path[1])}`;
  const phase = sourceAt(root, path.slice(0, 2));
  const id = phase.kind === 'mapping' ? phase.entries.get('id') : undefined;
  return `phase ${id?.kind === 'scalar' ? shown(id.text) : Number(path[1]) + 1}`;
}
