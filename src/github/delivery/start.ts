import { randomBytes } from 'node:crypto';
import { ROOT } from '../../core/graph.ts';
import { RefusalError } from '../../engine/errors.ts';
import type { Project } from '../../engine/project/home.ts';
import { Run } from '../../engine/run/index.ts';
import type { EpicRecord } from '../../engine/run/record.ts';
import { neverStarted, restingStatus } from '../../engine/run/standing.ts';
import { inFlightOf, readLedger } from '../../formats/mandrel/ledger.ts';
import type { IssueName } from '../../formats/mandrel/references.ts';
import { isAncestor } from '../../git/objects.ts';
import { fetchBranch, remoteOf } from '../../git/remote.ts';
import type { Checkout } from '../../git/repository.ts';
import { someOf } from '../../plan/lists.ts';
import type { Plan } from '../../plan/plan.ts';
import { throwAny } from '../../plan/problem.ts';
import { planProblems } from '../../plan/validation/index.ts';
import { connect, connectFor } from '../api/client.ts';
import { Issues } from '../api/issues.ts';
import { heldBy } from '../epic/claims.ts';
import { type Epic, findEpic, refusal } from '../epic/index.ts';
import { pollInterval } from '../follow.ts';
import { baseOn, repoAt } from '../pulls/destination.ts';
import { blankMemory, type Memory, memoryOf } from './memory.ts';
import { planOf } from './plan.ts';
import { briefOf } from './prompt.ts';
import { readForRun } from './reading.ts';

const MOST_NAMED = 10;

export type EpicTerms = Pick<EpicRecord, 'verify' | 'eachStory' | 'idleMinutes'>;

export interface Prepared {
  epic: Epic;
  plan: Plan;
  record: EpicRecord;
  memory: Memory;
}

/** An epic as a plan. It only reads. */
export async function prepare(
  project: Project,
  name: IssueName,
  terms: EpicTerms,
  warn: (text: string) => void,
): Promise<Prepared> {
  const issues = new Issues(await connect(warn));
  const memory = blankMemory();
  const epic = await readForRun(issues, name, memory);
  const issue = await findEpic(issues, epic);
  const root = project.checkout?.root ?? project.cwd;
  const { repo, number } = epic;
  const nonce = randomBytes(8).toString('hex');
  const record: EpicRecord = { repo, number, nonce, title: issue.title, brief: briefOf(issue), ...terms };
  const inFlight = inFlightOf(await readLedger(root, number, warn));
  const plan = planOf(epic, { record, root, inFlight });
  if (plan.tasks.length === 0)
    throw refusal('invalid-input', epic.warnings.at(-1) ?? `${plan.file} has no story to do. Reopen one, or add one.`);
  throwAny(planProblems(plan));
  return { epic, plan, record, memory };
}

/** This repository's latest run of the epic, if that is unfinished. It needs no word from GitHub. */
export function unfinishedRun(project: Project, name: IssueName): Run | undefined {
  const run = latestRun(project, name);
  return run && restingStatus(run.state, run.ports) !== 'done' ? run : undefined;
}

/**
 * Or else one that is done, if it has yet to say so on GitHub, or if its work is in no other branch yet: the labels would have
 * a new run build on nothing.
 */
export async function unmergedRun(project: Project, epic: Epic): Promise<Run | undefined> {
  const run = latestRun(project, epic);
  if (epic.holder) return epic.holder.nonce === run?.record.epic?.nonce ? run : undefined;
  const isOpen = epic.stories.some(
    ({ number, issue }) => issue.state === 'open' && run?.state.nodes.get(String(number))?.landedAs,
  );
  const tip = run?.state.tips.get(ROOT)?.head;
  return isOpen && tip && project.checkout && !(await isAncestor(project.checkout, tip, 'HEAD')) ? run : undefined;
}

function latestRun(project: Project, { repo, number }: IssueName): Run | undefined {
  const isOfEpic = ({ record: { epic } }: Run) => epic?.repo === repo && epic.number === number;
  return Run.all(project).find((run) => isOfEpic(run) && !neverStarted(run) && memoryOf(run).claim !== 'lost');
}

/** Refuses what would keep a new run from delivering the epic, and finds where others' work arrives. */
export async function makeReady(
  { checkout }: Project,
  prepared: Prepared,
  warn: (text: string) => void,
): Promise<Prepared> {
  const { epic, record } = prepared;
  const github = await connectFor('Running an epic', warn);
  pollInterval();
  if (epic.holder) throw new RefusalError(heldBy(epic.holder));
  if (!checkout) throw new RefusalError(`Run an epic in a git checkout of ${epic.repo}.`);
  const unclosed = epic.stories.flatMap(({ number, stage, issue }) =>
    stage === 'done' && issue.state === 'open' ? `#${number}` : [],
  );
  if (unclosed.length > 0)
    warn(
      `still open, but labelled agent::done: ${someOf(unclosed, MOST_NAMED)}. If that work is not in your branch, merge it first, or take the label off.`,
    );
  const upstream = await upstreamOf(checkout, epic, warn).catch((error: Error) => {
    if (record.eachStory) throw new RefusalError(github.masked(error.message));
    return void warn(`work that others merge will not reach the run. ${github.masked(error.message)}`);
  });
  const ready = { ...record, upstream };
  const inFlight = inFlightOf(await readLedger(checkout.root, epic.number, () => {}));
  return { ...prepared, record: ready, plan: planOf(epic, { record: ready, root: checkout.root, inFlight }) };
}

async function upstreamOf(
  checkout: Checkout,
  epic: Epic,
  warn: (text: string) => void,
): Promise<EpicRecord['upstream']> {
  const remote = await remoteOf(checkout);
  if (!remote) throw new Error('This checkout has no git remote. Add one with `git remote add origin URL`.');
  const repo = repoAt(remote.url);
  if (repo?.toLowerCase() !== epic.repo)
    warn(
      `the epic is in ${epic.repo}, and this checkout is of ${repo ?? 'another repository'}. Its stories are done here, and labelled there. If that is a mistake, run it in a checkout of ${epic.repo}.`,
    );
  const branch = await baseOn(checkout, remote.name, remote.branch);
  if (!(await isAncestor(checkout, await fetchBranch(checkout, remote.name, branch), 'HEAD')))
    warn(
      `your branch lacks commits of ${remote.name}/${branch}, which may hold stories that are done. \`git pull\` brings them.`,
    );
  return { remote: remote.name, branch };
}
