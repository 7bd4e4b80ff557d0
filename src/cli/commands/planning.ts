import { PlanError } from '../../engine/errors.ts';
import { findProject } from '../../engine/home.ts';
import { settingsFor, vet } from '../../engine/settings.ts';
import { type PlanView, planView } from '../../engine/views/plan.ts';
import { readPlan } from '../../formats/read.ts';
import { EXIT } from '../exit.ts';
import { flagSettings, givenInputs, type PlanOptions } from '../options.ts';
import { describePlan, tally } from '../print/plan.ts';
import { plain, printJson, say, shellWord, show } from '../print/terminal.ts';

export async function validate(file: string, options: PlanOptions): Promise<void> {
  try {
    const { format, tasks, notes } = await load(file, options);
    show(options, { valid: true, problems: [], file, notes }, (view) =>
      [`${view.file} is valid (${format}): ${tally(tasks)}.`, ...view.notes].join('\n'),
    );
  } catch (error) {
    if (!(error instanceof PlanError && options.json)) throw error;
    printJson({ valid: false, problems: error.problems });
    process.exitCode = EXIT.badInput;
  }
}

export async function plan(file: string, options: PlanOptions): Promise<void> {
  const next = `To run it: slipway run ${shellWord(plain(file))}`;
  show(options, await load(file, options), (view, paint) => `${describePlan(view, paint)}\n${next}`);
}

export async function convert(file: string, options: PlanOptions): Promise<void> {
  const { convertPlan } = await import('../../formats/convert.ts');
  const { text, notes } = convertPlan(await readWith(file, options), options.json ? 'json' : 'yaml');
  for (const note of notes) say(plain(note));
  process.stdout.write(text);
}

const readWith = (file: string, options: PlanOptions) => readPlan(file, undefined, undefined, givenInputs(options));

async function load(file: string, options: PlanOptions): Promise<PlanView> {
  const read = await readWith(file, options);
  const settings = await settingsFor(await findProject(process.cwd()), read, flagSettings(options));
  // A plan is valid without its inputs. Those that are given are checked.
  vet(read, settings, options.input && givenInputs(options), options.agentCommand !== undefined);
  return planView(read, settings);
}
