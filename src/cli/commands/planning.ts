import { PlanError } from '../../engine/errors.ts';
import { findProject } from '../../engine/project/home.ts';
import { planFor, settingsFor, vet } from '../../engine/project/settings.ts';
import { planView } from '../../engine/views/plan.ts';
import { wavesView } from '../../engine/views/waves.ts';
import { readPlan } from '../../formats/read.ts';
import { EXIT } from '../exit.ts';
import { epicNamed, flagSettings, givenInputs, type PlanOptions } from '../options.ts';
import { mermaidOf } from '../print/mermaid.ts';
import { describePlan, tally } from '../print/plan.ts';
import { plain, print, printJson, say, shellWord, show } from '../print/terminal.ts';
import { describeWaves } from '../print/waves.ts';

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

export async function plan(file: string, options: PlanOptions & { waves?: boolean; mermaid?: boolean }): Promise<void> {
  const { plan: read, settings } = await load(file, options);
  const view = planView(read, settings);
  if (options.waves) return show(options, { ...view, waves: wavesView(read, settings) }, describeWaves);
  if (options.mermaid) return options.json ? printJson({ ...view, mermaid: mermaidOf(view) }) : print(mermaidOf(view));
  const next = `To run it: slipway run ${[file, ...selectionFlags(options)].map((word) => shellWord(plain(word))).join(' ')}`;
  show(options, view, (shown, paint) => `${describePlan(shown, paint)}\n${next}`);
}

/** Without them, the command would run more than was shown. */
const selectionFlags = (options: PlanOptions): string[] => [
  ...(['only', 'skip', 'until'] as const).flatMap((flag) =>
    options[flag] ? [`--${flag}`, options[flag].join(',')] : [],
  ),
  ...(['optional', 'pause', 'verify'] as const).flatMap((flag) => (options[flag] ? `--${flag}` : [])),
];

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
  return name && (await (await import('./epic.ts')).readEpic(await findProject(process.cwd()), name, options)).plan;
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
