import { isAbsolute } from 'node:path';
import { isObject, jsonIn } from '../../plan/expressions/taskflow/json.ts';
import { literal } from '../../plan/expressions/template.ts';
import { withFaults } from '../../plan/inputs.ts';
import type { Plan } from '../../plan/plan.ts';
import { PlanError } from '../../plan/problem.ts';
import { nearestAmong, remedy, shown } from '../../plan/wording.ts';
import { computed, constant, fixedText, inserted, type Part, template } from '../foreign/cel.ts';
import type { Written } from '../native/document.ts';
import { Findings, MOST_DEPTH, TOO_DEEP } from '../syntax/findings.ts';
import { sourceOfJson } from '../syntax/json.ts';
import { sourceOfObject } from '../syntax/object.ts';
import { cacheOf, declareEveryRole } from './calls.ts';
import { CONTEXT_INPUT, callerName, type Heritage, ROOT_INPUT } from './frame.ts';
import { unstructured } from './phases.ts';
import { folderArgument, PLACEHOLDER } from './placeholders.ts';
import { contextOf, folderOf, isInWorktree } from './places.ts';
import { GENERATED } from './rules.ts';
import type { Flow } from './schema.ts';
import type { Scope } from './scope.ts';
import { expandShorthand } from './shorthand.ts';
import { validFlow } from './validate.ts';

const MOST_EXPANDED = 50;

/** What reading a `def` takes. */
export interface DefOptions extends Heritage {
  name: string;
  mostPhases: number;
}

/** A flow or an expand phase. `planOf` translates the child. */
export function child(scope: Scope, planOf: (flow: Flow, heritage: Heritage) => Written): Written {
  const { frame, phase } = scope;
  const isSaved = phase.type === 'flow' && Boolean(phase.use);
  const [root, context] = [rootOf(scope), contextOf(scope)];
  const graft = phase.type === 'expand' && phase.expandMode === 'graft' ? `${frame.id(phase)}-` : undefined;
  const above = frame.heritage.trail.length === 0 ? '' : frame.heritage.listAs;
  const listAs = graft && above !== undefined ? above + graft : undefined;
  const heritage: Heritage = {
    ...frame.heritage,
    trail: [...frame.heritage.trail, phase.id],
    depth: frame.heritage.depth + (isSaved ? 0 : 1),
    hasRoot: root && true,
    hasContext: context.length > 0 || undefined,
    isConfined: frame.heritage.isConfined || folderArgument(phase) !== undefined || undefined,
    inWorktree: isInWorktree(scope) || undefined,
    isDef: !isSaved || undefined,
    graft,
    listAs,
    cache: frame.heritage.cache === false ? false : cacheOf(scope),
  };
  const given = {
    ...Object.fromEntries(Object.entries(phase.with ?? {}).map(([name, value]) => [name, argument(scope, value)])),
    ...(root && { [ROOT_INPUT]: template(root) }),
    ...(context.length > 0 && { [CONTEXT_INPUT]: template(context) }),
  };
  const nesting = { with: Object.keys(given).length > 0 ? given : undefined, listAs, ...unstructured(scope) };
  const fails = (reason: string) => {
    scope.note(`it will fail: ${reason}`);
    return { value: '', expect: { pass: 'false', reason: literal(reason) } };
  };
  const inline = (flow: Flow) => {
    const plan = planOf(flow, heritage);
    // Natively this would make the whole file invalid.
    const misfits = withFaults({ ...plan, inputs: plan.inputs ?? {} } as Plan, given).map(([, message]) => message);
    if (misfits.length > 0) return fails(misfits.join('; '));
    frame.widest = Math.max(frame.widest, Number(plan.jobs));
    return { plan, ...nesting };
  };

  const mostPhases = phase.type === 'expand' ? Math.floor(phase.maxNodes ?? MOST_EXPANDED) : GENERATED.phases;
  const options: DefOptions = { ...heritage, name: `${phase.id}-inline`, mostPhases };
  const parts = !isSaved && typeof phase.def === 'string' ? scope.parts(phase.def) : undefined;
  if (parts && fixedText(parts) === undefined) {
    declareEveryRole(scope);
    scope.note('if `def` gives no valid flow, the phase is done with empty output');
    const planner = { value: template(parts), optional: true };
    return { planner, format: 'taskflow', formatOptions: options, maxTasks: mostPhases, ...nesting };
  }

  try {
    const flow = isSaved ? savedFlow(scope, heritage) : definedFlow(parts ? fixedText(parts) : phase.def, options);
    if (typeof flow === 'string') return fails(flow);
    const recursion = recursionIn(flow, heritage);
    return recursion ? fails(recursion) : inline(flow);
  } catch (error) {
    if (!(error instanceof PlanError)) throw error;
    if (isSaved) return fails(error.message);
    scope.note(`\`def\` is no valid flow, so the phase is done with empty output: ${error.problems[0]?.message}`);
    return { value: '' };
  }
}

/** The child's root, if it is not the run's. */
function rootOf(scope: Scope): Part[] | undefined {
  const folder = folderOf(scope);
  const path = folder && fixedText(folder);
  return path === undefined || isAbsolute(path) ? folder : [computed('run.cwd'), `/${path}`];
}

function argument(scope: Scope, value: unknown): unknown {
  if (typeof value !== 'string') return value;
  if (value.match(PLACEHOLDER)?.[0] !== value) return scope.template(value);
  const [resolves, found] = [scope.resolves(value), scope.value(value.slice(1, -1))];
  return resolves === 'false'
    ? value
    : inserted(resolves === 'true' ? found : `${resolves} ? ${found} : ${constant(value)}`);
}

/** The flow, or why there is none. */
function savedFlow({ frame, phase: { use = '' } }: Scope, { depth, trail }: Heritage): Flow | string {
  const { library, effort } = frame.shared;
  const { flows, unread } = library;
  const saved = flows.get(use);
  if (!saved) {
    const hint = remedy(nearestAmong([...flows.keys()])(use), 'save it in .pi/taskflows/');
    return [`no saved flow is named ${shown(use)}; ${hint}`, ...unread.flows].join('\n');
  }
  if (trail.length > MOST_DEPTH) return TOO_DEEP;
  effort.spend('uses');
  effort.spend('characters', saved.text.length);
  const findings = new Findings(saved.file);
  const source = sourceOfJson(saved.text, findings);
  const mostPhases = depth > 0 ? GENERATED.phases : undefined;
  return checked(source && validFlow(expandShorthand(source), findings, mostPhases), findings);
}

/** The flow in a `def`: a whole one, or its phases. Throws a PlanError with its faults. */
export function definedFlow(def: unknown, { name, mostPhases, depth }: DefOptions): Flow {
  const findings = new Findings('(def)');
  const value = typeof def === 'string' ? jsonIn(def) : def;
  const fields = Array.isArray(value) ? { phases: value } : value;
  if (depth > GENERATED.depth)
    findings.report('', {}, `generated flows nest at most ${GENERATED.depth} deep; write the phases out`);
  if (!isObject(fields))
    findings.report('', {}, 'it holds neither a flow nor a list of phases; give one of them, as JSON');
  const source = isObject(fields) && sourceOfObject({ name, ...fields }, findings.file);
  return checked(source ? validFlow(source, findings, mostPhases) : undefined, findings);
}

export function recursionIn(flow: Flow, heritage: Heritage): string | undefined {
  return heritage.callers.includes(callerName(flow, heritage))
    ? `flow ${shown(flow.name)} would run itself; use another flow, or rename one`
    : undefined;
}

function checked(flow: Flow | undefined, { problems }: Findings): Flow {
  if (!flow || problems.length > 0) throw new PlanError(problems);
  return flow;
}
