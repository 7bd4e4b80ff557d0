import { mkdirSync } from 'node:fs';
import { resolve, sep } from 'node:path';
import { known, lineage, type Work } from '../../core/state.ts';
import { render } from '../../plan/expressions/template.ts';
import { scopeOf } from '../../plan/running/scope.ts';
import { type Action, type Prompt, subjectOf } from '../../plan/subject.ts';
import type { AttemptJob } from '../../workers/job.ts';
import { shellLine } from '../../workers/process.ts';
import { benchOf, groundOf } from '../run/bench.ts';
import type { Run } from '../run/index.ts';
import { sandboxOf } from '../run/sandbox.ts';
import { equip } from '../toolbox/equip.ts';
import { withRulings } from './denials.ts';
import { combine, type Equipment } from './equipment.ts';
import { askForHandoff } from './handoff.ts';
import { conversationOf, isCutShort, memoOf } from './memo.ts';
import { handOver } from './products.ts';
import { promptFor } from './prompt.ts';
import { takeRiders } from './riders.ts';

type Process = Exclude<Action, { value: string }>;

const LEAST_PATIENCE = 30 * 60_000;

const NEXT_TASK =
  'Your last task is finished, and here is another. Other work may have landed since, so read a file again before you ' +
  'change it, and go by the folder that you are in now.';

/** All that a worker needs for the node's current attempt. */
export async function jobFor(run: Run, node: Work, action: Process): Promise<AttemptJob> {
  const scope = scopeOf(run.world, node);
  const filled = (template: string) => render(template, scope);
  const equipment = combine(
    await handOver(run, node, action),
    'agent' in action ? equip(run, node, action) : {},
    askForHandoff(node, action),
    takeRiders(run, node),
    'agent' in action && action.access === 'edit' && !action.verbatim ? withRulings(run, node) : {},
  );
  const argvOf = (command: string | string[]) =>
    typeof command === 'string' ? shellLine(command) : command.map(filled);
  const env = {
    ...Object.fromEntries(Object.entries(action.env).map(([name, value]) => [name, filled(value)])),
    ...equipment.env,
    SLIPWAY_TASK: node.spec.id,
    SLIPWAY_RUN: run.record.id,
    SLIPWAY_ATTEMPT: String(node.attempts),
    SLIPWAY_FEEDBACK:
      lineage(node)
        .find(({ feedback }) => feedback)
        ?.feedback?.reason.replaceAll('\0', '') ?? '',
    ...('agent' in action && {
      SLIPWAY_AGENT: action.role ?? action.agent,
      SLIPWAY_INSTRUCTIONS: action.instructions ?? '',
      SLIPWAY_MODEL: modelOf(node, action) ?? '',
      SLIPWAY_EFFORT: action.effort ?? '',
      SLIPWAY_LANE: String(node.lane?.id ?? ''),
    }),
  };
  return {
    type: 'attempt',
    task: node.spec.id,
    action:
      'run' in action
        ? { argv: argvOf(action.run), stdin: action.stdin && filled(action.stdin) }
        : await agentAction(run, node, action, equipment),
    env,
    timeout: action.timeout,
    idleTimeout: action.idleTimeout,
    patience: patienceFor(run, action),
    sandbox: sandboxOf(run),
    labels: action.labels,
    slots: action.slots,
    workspace: workspaceOf(run, node, action),
    subfolder: action.folder && subfolderOf(run, filled(action.folder)),
    ...equipment.job,
  };
}

/** An agent that runs the check is silent for as long as that takes. A function gives no signs at all. */
function patienceFor(run: Run, action: Process): number | undefined {
  const isWatched = 'agent' in action && run.agent(action.agent).agent.type !== 'function';
  return isWatched ? Math.max(LEAST_PATIENCE, run.record.landing?.timeout ?? 0) : undefined;
}

async function agentAction(
  run: Run,
  node: Work,
  action: Action & Prompt,
  equipment: Equipment,
): Promise<AttemptJob['action']> {
  const { agent, model, effort } = run.agent(action.agent);
  const continued = run.state.nodes.get(subjectOf(node.spec).continues ?? '');
  const { ending } = node;
  const isUnfinished = ending && (isCutShort(ending) || ending.type === 'asked' || ending.type === 'delegated');
  const startsFresh = action.protocol !== undefined || (action.verbatim && !isUnfinished);
  const latest = startsFresh ? undefined : (conversationOf(node) ?? (continued && conversationOf(continued)));
  const conversation = (latest?.agent ?? action.agent) === action.agent ? latest : undefined;
  const prompt = await promptFor(run, node, action, equipment.sections);
  const isNextTask = node.lane && conversation && conversation.id !== memoOf(node).conversation?.id;
  return {
    agent,
    prompt: isNextTask ? `${NEXT_TASK}\n\n${prompt}` : prompt,
    instructions: action.instructions,
    model: modelOf(node, action) ?? model,
    effort: action.effort ?? effort,
    access: action.access,
    allow: action.allow,
    conversation,
    allowance: node.share,
    ...equipment.turn,
  };
}

/** A warm agent keeps its model, which is never weaker than the task's, and with it the provider's cache. */
function modelOf({ lane }: Work, action: Prompt): string | undefined {
  return (lane ? (subjectOf(lane.founder).action as Prompt) : action).model;
}

/** One in the run's own folders is made. Any other has to be there. */
function subfolderOf({ layout }: Run, folder: string): string {
  const isOurs = [layout.shared, layout.data].some((ours) => resolve('/', folder).startsWith(ours + sep));
  if (isOurs) mkdirSync(folder, { recursive: true });
  return folder;
}

function workspaceOf(run: Run, node: Work, action: Action): AttemptJob['workspace'] {
  if (action.workspace !== 'worktree')
    return { folder: action.workspace === 'here' ? run.record.cwd : run.layout.tempOf(node) };
  const { head, green } = known(run.state.tips, node.spec.tip);
  // An agent's earlier work was paid for. A command starts afresh, as it does under make.
  const goOn = 'prompt' in action && node.spec.landing !== undefined;
  const ground = groundOf(run, node);
  return {
    ...benchOf(ground, `seat-${node.seat}`),
    tenant: goOn ? node.spec.id : undefined,
    tip: head,
    isGreen: head === green && (ground.check !== undefined || head === ground.first),
    earlier: node.work ? { work: node.work, goOn, conflicts: memoOf(node).conflicts ?? [] } : undefined,
    ref: run.layout.workRef(node),
    checklist: ground.checklist?.file,
  };
}
