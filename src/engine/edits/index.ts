import { OUT_OF_DATE } from '../../core/edit.ts';
import type { Edit } from '../../core/events.ts';
import type { NodeSpec } from '../../core/graph.ts';
import type { Command } from '../../plan/edits/commands.ts';
import { consequencesOf } from '../../plan/edits/consequences.ts';
import { openFindings } from '../../plan/edits/findings.ts';
import type { Plan } from '../../plan/plan.ts';
import { RefusalError } from '../errors.ts';
import { environmentOf } from '../outside/precautions.ts';
import type { Run } from '../run/index.ts';
import { readEnvelope } from './envelope.ts';
import { listNode } from './list-node.ts';
import { commandsOf } from './nodes.ts';
import { keptPlan, livePlan } from './plans.ts';
import { refusal, refusing } from './refusals.ts';
import { lowered, rehearse, type Step } from './rehearsal.ts';
import { objectionTo } from './validator.ts';

/** What an edit did, or with `dryRun` would do. */
export interface Edited {
  run: string;
  /** `delivered`: it held a verdict alone. */
  state: 'applied' | 'delivered' | 'dry run';
  /** Its number among the run's edits. */
  reply: number;
  /** A line for each command, and then what follows from them. */
  changes: string[];
  /** The tasks at work that it stops. */
  stops: string[];
}

/** `remarks` say what the edit does not reach. */
type Committed = Edited & { remarks: string[] };

interface EditOptions {
  dryRun?: boolean;
  /** The commands are a set: only the plan that they end in has to be valid, and what one has dropped another need not. */
  inAnyOrder?: boolean;
  /** An agent of the run makes the edit. `allows` throws when the plan has become something that it may not write. */
  agent?: { author: string; allows(before: Plan, after: Plan): void };
  /** Asked after the commands: something to store with the edit, unread, and nodes of Slipway's own to add with it. */
  extras?(): { attachment?: unknown; nodes?: NodeSpec[] };
}

/** Applies an envelope, whole or not at all. It resolves once that is on disk. */
export async function editRun(run: Run, envelope: unknown, options: EditOptions = {}): Promise<Edited> {
  const { author, commands, verdict } = readEnvelope(envelope);
  run.refresh();
  if (commands.length === 0 && !run.isDriven && openFindings(run).length === 0) {
    throw new RefusalError(
      'No finding waits for a verdict, and nothing drives the run. `slipway resume` goes on with it.',
    );
  }
  const { inAnyOrder } = options;
  const steps = commands.map(
    (written): Step => ({
      written,
      read: async (draft, form) =>
        (await commandsOf(written, form, draft)).filter(
          (command) => !(inAnyOrder && command.op === 'drop' && draft.dropped.has(command.id)),
        ),
    }),
  );
  const last = verdict === undefined ? [] : [stepOf({ op: 'verdict', text: verdict })];
  const { remarks, ...applied } = await commit(
    run,
    options.agent?.author ?? author,
    async () => [...steps, ...last],
    options,
    !inAnyOrder,
  );
  const edited = { ...applied, changes: [...applied.changes, ...remarks] };
  return commands.length === 0 && !options.dryRun ? { ...edited, state: 'delivered' } : edited;
}

/** Likewise for commands that follow from the live plan. Only the plan that they end in has to be valid. */
export function applyCommands(
  run: Run,
  author: string,
  commandsFor: (live: Plan) => Promise<Command[]>,
  options: EditOptions = {},
): Promise<Committed> {
  return commit(run, author, async (live) => (await commandsFor(live)).map(stepOf), options, false);
}

const stepOf = (command: Command): Step => {
  const { task, ...rest } = command as Command & { task?: { id: string } };
  return { written: { ...(task && { id: task.id }), ...rest }, read: async () => [command] };
};

/** The edit is worked out here, from the state as it is, and the core takes it only if that state still holds. */
async function commit(
  run: Run,
  author: string,
  stepsFor: (live: Plan) => Promise<Step[]>,
  { dryRun, extras, agent }: EditOptions,
  validatesEach: boolean,
): Promise<Committed> {
  const accepted = new Set<string>();
  for (;;) {
    run.refresh();
    const base = run.state.edits.length;
    const live = livePlan(run);
    const steps = await stepsFor(live);
    const { draft, routes, offered } = await rehearse(run, author, live, steps, validatesEach);
    await refusing('The edit', async () => agent?.allows(live, draft.plan));
    const { patch, agents, excerpt } = await refusing('The edit', async () => lowered(run, draft));
    for (const { name, node } of offered.filter(({ node }) => !accepted.has(node))) {
      const objection = run.record.validator && (await objectionTo(node, run.record.validator, environmentOf(run)));
      if (objection) throw refusal(name, objection);
      accepted.add(node);
    }

    const { stops, retries, remarks } = consequencesOf(draft, patch);
    const edited = { run: run.record.id, reply: base + 1, stops, remarks };
    if (dryRun) return { ...edited, state: 'dry run', changes: [...routes.map(({ account }) => account), ...retries] };

    const { attachment, nodes = [] } = extras?.() ?? {};
    patch.nodes.push(...(draft.hasTicks && nodes.length === 0 ? [listNode(run)] : nodes));
    const record = {
      author,
      commands: steps.map(({ written }) => written),
      ...keptPlan(run, draft, excerpt),
      agents,
      attachment,
    };
    const edit: Edit = { base, saw: draft.saw, patch, acts: draft.acts, record };
    try {
      await run.send({ type: 'edit', edit });
    } catch (error) {
      if (!(error instanceof RefusalError)) throw error;
      if (error.message === OUT_OF_DATE) continue;
      throw refusal('The edit', error.message);
    }
    const changes: string[] = [];
    for (const { account, deliver } of routes) changes.push((await deliver?.()) ?? account);
    return { ...edited, state: 'applied', changes: [...changes, ...retries] };
  }
}
