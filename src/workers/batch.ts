import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildCandidate, type Candidate } from '../git/candidate.ts';
import { setRef } from '../git/refs.ts';
import { writeWhole } from '../system/files.ts';
import { takeBench } from './bench.ts';
import type { BatchJob, BatchReport } from './job.ts';
import type { Shift } from './process.ts';
import { setUp } from './setup.ts';
import { type Failure, inBrief, runStep } from './step.ts';

/** What build tools say when they have no project, or no such command in it. */
const NO_SUCH_TARGET =
  /Missing script|Unknown command: |no test specified|node: bad option|ENOENT.*package\.json|No rule to make target|no makefile found|could not find `Cargo\.toml`|go\.mod file not found/i;

const REFUSED_WRITE = /Read-only file system|EROFS|Operation not permitted/i;

/** Merges a batch onto the tip and checks the result. Whether it lands is for the core to say. */
export async function runBatch(shift: Shift, job: BatchJob): Promise<BatchReport> {
  const whole = job.candidate ?? (await mergeBatch(job));
  const { failure, flaky } = needsChecking(job, whole) ? await check(shift, job, whole) : NOTHING;
  const { tree: _, ...candidate } = whole;
  if (!failure) return { type: 'merged', ...candidate, flaky };

  const obstacle = job.trial?.mustRun && whyItCannotRun(job, failure);
  if (obstacle) return { type: 'blocked', reason: `in a fresh worktree, ${inBrief(failure)}\n${obstacle}` };
  writeWhole(shift.files.evidence, failure.output);
  return { type: 'merged', ...candidate, red: failure.reason, gate: failure.command };
}

export async function mergeBatch(job: BatchJob): Promise<Candidate> {
  const { repository } = job.bench;
  const candidate = await buildCandidate(repository, job.tip, job.offers, job);
  await setRef(repository, job.ref, candidate.head);
  return candidate;
}

export const needsChecking = (job: BatchJob, candidate: Candidate): boolean =>
  candidate.merged.length > 0 && (isCheckDue(job, candidate) || verifications(job, candidate).length > 0);

const isCheckDue = ({ bench, check, trial }: BatchJob, { tree }: Candidate): boolean =>
  check !== undefined && Boolean(check.command || (trial && bench.setup)) && !existsSync(join(check.passed, tree));

const verifications = ({ offers }: BatchJob, { merged }: Candidate): string[] =>
  offers.flatMap(({ id, verify = [] }) => (merged.some((one) => one.id === id) ? verify : []));

type Finding = { failure?: Failure; flaky?: string };
const NOTHING: Finding = {};

async function check(shift: Shift, job: BatchJob, candidate: Candidate): Promise<Finding> {
  const { bench, check, trial } = job;
  const { head, tree, merged } = candidate;
  const prepare = async () => setUp(shift, bench, await takeBench(bench, head));
  let failure = await prepare();
  let flaky: string | undefined;
  if (check && isCheckDue(job, candidate) && !failure) {
    mkdirSync(check.passed, { recursive: true });
    const failed = join(check.passed, `${tree}.failed`);
    // A red batch of several is halved instead, and its tree comes back if no half is to blame.
    for (let rechecks = merged.length === 1 ? (job.rechecks ?? 0) : 0; check.command; rechecks--) {
      failure ??= await runStep(shift, bench, 'check', check.command);
      if (failure?.step === 'check') writeWhole(failed, failure.output);
      if (!failure || rechecks <= 0 || failure.code === null || (trial && whyItCannotRun(job, failure))) break;
      shift.log({ type: 'notice', text: 'The check runs again, in case it is flaky.' });
      failure = await prepare();
    }
    if (!failure) writeFileSync(join(check.passed, tree), '');
    flaky = existsSync(failed) ? failed : undefined;
  }
  for (const command of new Set(verifications(job, candidate)))
    if (command !== check?.command) failure ??= await runStep(shift, bench, 'check', command);
  return { failure, flaky };
}

/** Tells a check that cannot run from one that ran and is red, and gives the remedy. */
function whyItCannotRun(
  { bench, trial, sandbox }: BatchJob,
  { step, command, code, output }: Failure,
): string | undefined {
  const otherwise = 'If the plan itself creates the project, pass --new-project.';
  if (sandbox && REFUSED_WRITE.test(output))
    return 'The sandbox may have refused a write. List what it has to write outside the worktree in `writable`.';
  if (step === 'setup')
    return `Correct the setup; a worktree has only committed files and those named in \`copy\`. ${otherwise}`;
  if (code === null) return 'A check has to end by itself: give it no watch mode, or raise `checkTimeout`.';
  if (trial?.missingSetup)
    return `No setup was given: pass --setup "${trial.missingSetup}", or --no-setup if the check needs none.`;
  const script = /^(?:sh|bash|node|python3?|ruby|perl) +([\w.][\w./-]*\.\w+)/.exec(command)?.[1];
  const lacksScript = script !== undefined && !existsSync(join(bench.path, script));
  const isMissing = code === 126 || code === 127 || lacksScript || NO_SUCH_TARGET.test(output);
  return isMissing ? `Correct the check, or install what it needs with --setup. ${otherwise}` : undefined;
}
