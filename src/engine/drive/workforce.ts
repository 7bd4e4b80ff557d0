import { existsSync } from 'node:fs';
import { UNKNOWN_COST } from '../../agents/agent.ts';
import type { AgentFunction } from '../../agents/function.ts';
import { effects } from '../../core/effects.ts';
import { KILLED } from '../../workers/attempt/index.ts';
import { Calls, isCall } from '../../workers/calls.ts';
import { Crew } from '../../workers/crew.ts';
import { jobFiles } from '../../workers/folder.ts';
import type { AttemptReport, Job, ReportOf } from '../../workers/job.ts';
import { runJob } from '../../workers/local.ts';
import type { Fleet } from '../../workers/temporal/coordinator/fleet.ts';
import { openFleet, sweepTransit } from '../machines/fleet.ts';
import { liaisonFor } from '../machines/liaison.ts';
import { canTravel } from '../machines/staying.ts';
import { loadTraces } from '../optional.ts';
import { environmentOf } from '../outside/precautions.ts';
import type { Run } from '../run/index.ts';
import type { Tracer } from './traces.ts';

const LOST: AttemptReport = { verdict: KILLED, usage: UNKNOWN_COST };

/** Those who do a run's jobs, for one time that it is driven. */
export class Workforce {
  readonly #run: Run;
  readonly #crew = new Crew();
  /** The folders of the attempts that an earlier coordinator began. */
  readonly #inherited: Set<string>;
  #calls: Calls | undefined;
  #fleet: Fleet | undefined;
  tracer: Tracer | undefined;

  private constructor(
    run: Run,
    readonly agentFunction?: AgentFunction,
  ) {
    this.#run = run;
    this.#inherited = new Set(Array.from(run.state.attempting, (node) => run.layout.attempt(node, node.attempts)));
  }

  static async hire(run: Run, agentFunction?: AgentFunction): Promise<Workforce> {
    const workforce = new Workforce(run, agentFunction);
    const { temporal, isTraced } = run.record;
    if (isTraced) workforce.tracer = (await loadTraces()).tracerFor(run);
    if (temporal) workforce.#fleet = await openFleet(run, temporal);
    return workforce;
  }

  /** Has the job done. If `folder` already has one, that one is joined instead, wherever it has got to. */
  async perform<Kind extends Job>(folder: string, job: Kind, agentFunction?: AgentFunction): Promise<ReportOf<Kind>> {
    const isInherited = this.#inherited.has(folder);
    // Up to format 4, a call had a folder too.
    if (isCall(job) && !(isInherited && existsSync(jobFiles(folder).job))) {
      this.#calls ??= new Calls(this.#run.layout.calls);
      return (isInherited ? LOST : await this.#calls.make(folder, job, agentFunction)) as ReportOf<Kind>;
    }
    if (this.#fleet && canTravel(this.#run, job)) {
      const { relayJob } = await import('../../workers/temporal/coordinator/relay.ts');
      return (await relayJob(
        this.#fleet,
        folder,
        job,
        liaisonFor(this.#run, this.#fleet.root, folder, job),
      )) as ReportOf<Kind>;
    }
    return runJob(folder, job, { crew: this.#crew, env: environmentOf(this.#run), agentFunction });
  }

  async dismiss(): Promise<void> {
    this.#calls?.close();
    await Promise.all([this.#crew.dismiss(), this.#fleet?.close(), this.tracer?.close()]);
    if (this.#fleet && effects(this.#run.state).length === 0) await sweepTransit(this.#run);
  }
}
