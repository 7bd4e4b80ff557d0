import { PlanError } from '../../engine/errors.ts';
import { findProject } from '../../engine/project/home.ts';
import { planFor, settingsFor, vet } from '../../engine/project/settings.ts';
import { planView } from '../../engine/views/plan.ts';
import { wavesView } from '../../engine/views/waves.ts';
import { readPlan } from '../../formats/read.ts';
import { EXIT } from '../exit.ts';
import { epicNamed, flagSettings, givenInputs, type PlanOptions } from '../options.ts';
import { describePlan, tally } from '../print/plan/index.ts';
import { mermaidOf } from '../print/plan/mermaid.ts';
import { describeWaves } from '../print/plan/waves.ts';
import { plain, print, printJson, say, shellWord, show } from '../print/terminal.ts';

export async function validate(file: string, options: PlanOptions): Promise<void> {
  try {
    const { plan, settings } = await load(file, options);
    const { format, tasks, notes } = planView(plan, settings);
    show(options, { valid: true, problems: [], file, notes }, (view) =>
      [`${view.file} is valid (${format}): ${tally(tasks, format)}.`, ...view.notes].join('\n'),
    );
  } catch (error) {
    if (!(error instanceof PlanError && options.json)) throw error;
    printJson({ valid: false, problems: error.problems });
    process.exitCode = EXIT.badInput;
  }
}

/** `words` are those that were typed after the command. `run` takes them too, and without them would do other work. */
export async function plan(
  file: string,
  options: PlanOptions & { waves?: boolean; mermaid?: boolean },
  words: string[],
): Promise<void> {
  const { plan: read, settings } = await load(file, options);
  const view = planView(read, settings);
  if (options.waves) return show(options, { ...view, waves: wavesView(read, settings) }, describeWaves);
  if (options.mermaid) return options.json ? printJson({ ...view, mermaid: mermaidOf(view) }) : print(mermaidOf(view));
  const next = `To run it: slipway run ${words.map((word) => shellWord(plain(word))).join(' ')}`;
  show(options, view, (shown, paint) => `${describePlan(shown, paint)}\n${next}`);
}

export async function convert(file: string, options: PlanOptions): Promise<void> {
  const { convertPlan } = await import('../../formats/convert.ts');
  const { text, notes } = convertPlan(
    (await epicPlan(file, options)) ?? (await readPlan(file, undefined, undefined, givenInputs(options))),
    options.json ? 'json' : 'yaml',
  );
  for (const note of notes) say(plain(note));
  process.stdout.write(text);
}

async function epicPlan(argument: string, options: PlanOptions) {
  const name = epicNamed(argument, options);
  return (
    name && (await (await import('../start/epic.ts')).readEpic(await findProject(process.cwd()), name, options)).plan
  );
}

export async function load(file: string, options: PlanOptions) {
  const project = await findProject(process.cwd());
  const [flags, inputs] = [flagSettings(options), givenInputs(options)];
  const plan = (await epicPlan(file, options)) ?? (await planFor(project, file, flags, inputs));
  const settings = await settingsFor(project, plan, flags);
  // A plan is valid without its inputs. Those that are given are checked.
  vet(plan, settings, options.input && inputs, options.agentCommand !== undefined);
  return { project, plan, settings: { ...settings, hasStandIn: options.agentCommand !== undefined } };
}
