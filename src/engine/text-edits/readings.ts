import type { Output } from '../../core/events.ts';
import { ROOT } from '../../core/graph.ts';
import { known } from '../../core/state.ts';
import { blobAt, readBlob } from '../../git/objects.ts';
import type { Plan } from '../../plan/plan.ts';
import { firstPlan } from '../edits/plans.ts';
import type { Run } from '../run/index.ts';

/** A text, and the plan that it was read as, under the run's ids. It is part of the journal's stored format. */
export interface Reading {
  text: string;
  plan: Plan;
  /** For a checklist: the id that the text gives a task, where the run has another. */
  labels?: [id: string, label: string][];
}

/**
 * What an edit remembers. `file` is the user's file when it was last read. `list` is the run's own copy of a checklist,
 * without the ticks for its work. They differ once `slipway edit` has changed the list.
 */
export interface Readings {
  file?: Reading;
  list?: Reading;
}

type Attachment = { [Name in keyof Readings]?: Output };

export function attachmentOf(run: Run, readings: Readings): Attachment {
  return Object.fromEntries(
    Object.entries(readings).flatMap(([name, result]) =>
      result ? [[name, run.world.keep({ text: '', result })]] : [],
    ),
  );
}

const kept = (run: Run, name: keyof Readings): Output[] =>
  run.state.edits.flatMap(({ attachment }) => (attachment as Attachment | undefined)?.[name] ?? []);

const load = (run: Run, output: Output) => run.world.load(output, known(run.state.nodes, ROOT)).result as Reading;

export async function lastReading(run: Run, name: keyof Readings): Promise<Reading> {
  const output = kept(run, name).at(-1);
  if (output) return load(run, output);
  return { plan: firstPlan(run), text: await firstText(run) };
}

/** The run's checklist as it was last read. The earliest releases did not keep it. */
export function listedPlan(run: Run): Plan | undefined {
  const { planFile: file } = run.record;
  const output = kept(run, 'list').at(-1);
  if (output) return load(run, output).plan;
  return file === undefined ? undefined : run.world.load({ text: '', file }, known(run.state.nodes, ROOT)).plan;
}

/** Every text that a checklist has had since the run began, the user's own last. */
export const listVersions = (run: Run): Buffer[] =>
  [...kept(run, 'list'), ...kept(run, 'file')].map((output) => Buffer.from(load(run, output).text));

/** A checklist's is the one on the branch. */
async function firstText(run: Run): Promise<string> {
  if (!run.record.landing?.checklist)
    return run.world.load({ text: '', file: run.record.planFile }, known(run.state.nodes, ROOT)).text;
  const { repository, first } = run.landing;
  const blob = await blobAt(repository, first, run.record.landing.checklist.file);
  return blob ? (await readBlob(repository, blob)).toString() : '';
}
