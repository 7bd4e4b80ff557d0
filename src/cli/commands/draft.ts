import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { clean } from '../../engine/actions/clean.ts';
import { briefOf } from '../../engine/draft/brief.ts';
import { longestChain } from '../../engine/draft/chain.ts';
import { type Brief, createDraft, lacksAnnotations, troubleOf } from '../../engine/draft/index.ts';
import { RefusalError } from '../../engine/errors.ts';
import { findProject, type Project } from '../../engine/project/home.ts';
import { settingsFor } from '../../engine/project/settings.ts';
import type { Run } from '../../engine/run/index.ts';
import { planView } from '../../engine/views/plan.ts';
import { statusOf } from '../../engine/views/status.ts';
import { planFromText } from '../../formats/read.ts';
import type { Plan } from '../../plan/plan.ts';
import { confirm, isAttended } from '../ask.ts';
import { EXIT } from '../exit.ts';
import { flagSettings, type PlanOptions, standInOf } from '../options.ts';
import { describeDraft, describeOutcome, spent } from '../print/draft.ts';
import { lines, plain, printJson, say, show } from '../print/terminal.ts';
import { driveAndWatch } from '../watch.ts';

interface DraftOptions extends PlanOptions {
  output?: string;
  yes?: boolean;
}

/** What a run says at its start about commits and checks, which a draft has none of. */
const ABOUT_LANDING = /^(Warning: there is no check|The run's first commit|Git has no user\.name)/;

export async function draft(argument: string, options: DraftOptions): Promise<void> {
  const project = await findProject(process.cwd());
  const { brief, before } = await briefOf(argument);
  if (before && 'text' in brief && !lacksAnnotations(brief)) {
    const view = {
      ...(await viewOf(project, before, before)),
      status: 'done',
      run: null,
      file: brief.file,
      written: false,
    };
    return show(options, view, ({ file }) => `${file} has no open task without an annotation, so no agent was asked.`);
  }
  const file = await destination(brief, options);
  const isInPlace = 'file' in brief && file === brief.file;
  const original = isInPlace ? brief.text : contentOf(file);
  const run = await haveWritten(project, brief, options);
  const { run: id, status, output, usage } = statusOf(run);
  if (status !== 'done' || output === null) return reportFailure(run, file, options);

  // It has been paid for, whatever becomes of the file.
  const copy = join(run.layout.folder, before ? 'draft.md' : 'draft.yaml');
  writeFileSync(copy, output);
  const view = { ...(await viewOf(project, await planFromText(output, file, project.cwd), before)), usage };
  const asks = isInPlace && !options.yes && isAttended();
  if (!options.json) show(options, view, describeDraft);
  else if (asks) say(plain(describeDraft(view, (_, text) => text)));
  const isWanted = !asks || (await confirm(`Add these annotations to ${file}?`, false));
  const error = isWanted ? save(file, output, original) : `${file} is as it was`;
  const result = { ...view, status, run: id, file, written: !error, copy, error };
  show(options, result, describeOutcome);
  if (error) process.exitCode = EXIT.notDone;
}

function reportFailure(run: Run, file: string, options: DraftOptions): void {
  const { run: id, status, usage, problems } = statusOf(run);
  const { reason = problems.join('\n') || 'it was stopped', answerFile } = troubleOf(run);
  if (options.json) printJson({ status, run: id, file, written: false, error: reason, answerFile, usage });
  const told = lines(
    `No valid draft came from the agent, so nothing was written: ${reason}`,
    answerFile && `Its last answer is in ${answerFile}`,
    `To see what it did: slipway logs draft --run ${id}`,
    spent(usage),
  );
  say(plain(told));
  process.exitCode = EXIT.notDone;
}

async function haveWritten(project: Project, brief: Brief, options: DraftOptions): Promise<Run> {
  const { run, charge } = await createDraft(project, brief, flagSettings(options), standInOf(options));
  say(
    plain('goal' in brief ? `Drafting a plan for this goal: ${brief.goal}` : `Drafting annotations for ${brief.file}`),
  );
  for (const note of run.record.notes) if (!ABOUT_LANDING.test(note)) say(`  ${plain(note)}`);
  await driveAndWatch(run, charge, { yes: true });
  await clean(run, { evenIfStopped: true });
  say('');
  return run;
}

async function viewOf(project: Project, plan: Plan, before?: Plan) {
  const settings = await settingsFor(project, plan);
  const chain = {
    before: before && longestChain(before, settings),
    after: longestChain(plan, settings),
    byNeeds: longestChain(plan, { ...settings, order: 'needs' }),
  };
  return { ...planView(plan, settings), chain };
}

/** Settled before the agent is paid. */
async function destination(brief: Brief, { output, yes }: DraftOptions): Promise<string> {
  if (output?.trim() === '') throw new RefusalError('--output is empty. Give it a value, or leave it out.');
  if ('file' in brief && (output === undefined || resolve(output) === resolve(brief.file))) return brief.file;
  if (output === undefined) return freeName();
  if (!existsSync(output)) return output;
  if (!statSync(output).isFile()) throw new RefusalError(`${output} is not a file. Give --output a file's name.`);
  if (yes || (isAttended() && (await confirm(`Replace ${output}?`, false)))) return output;
  throw new RefusalError(`${output} exists. Choose another --output, or replace it with --yes.`);
}

function freeName(count = 1): string {
  const name = count === 1 ? 'plan.yaml' : `plan-${count}.yaml`;
  return existsSync(name) ? freeName(count + 1) : name;
}

const contentOf = (file: string) => (existsSync(file) ? readFileSync(file, 'utf8') : undefined);

/** Writes the file if it still holds what it did, and otherwise says why not. */
function save(file: string, text: string, original: string | undefined): string | undefined {
  try {
    if (contentOf(file) !== original) return `${file} changed while the agent worked, so it was left alone`;
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
    return undefined;
  } catch (error) {
    return `${file} could not be written (${(error as Error).message})`;
  }
}
