import { basename, dirname } from 'node:path';
import { ROOT } from '../../core/graph.ts';
import type { Run } from '../run/index.ts';
import { progressOf } from '../views/progress.ts';
import { briefStatusOf, usageOf } from '../views/status.ts';
import type { RunStatus } from '../views/types.ts';
import { cardsOf } from './cards.ts';
import type { Chronicle } from './chronicle.ts';
import { criticalPath, nodesOf } from './nodes.ts';
import type { Board, RunSummary } from './types.ts';
import { isOrphan, whyOrphan } from './whereabouts.ts';

export function summaryOf(run: Run, whole = briefStatusOf(run)): RunSummary {
  const { status, plan, branch, usage } = whole;
  const { id, createdAt, landing, cwd } = run.record;
  return {
    ...{ run: id, status, plan, branch, usage },
    project: basename(dirname(dirname(run.layout.folder))),
    folder: landing?.repository.root ?? cwd,
    startedAt: createdAt,
    progress: progressOf(run.state),
    cards: cardsOf(run, whole),
  };
}

/** The chronicle's run as it is now. */
export function boardOf(chronicle: Chronicle): Board {
  const { run } = chronicle;
  const whole = briefStatusOf(run);
  const { state, record, version } = run;
  const { at, spans, attempts, spendByModel } = chronicle.catchUp();
  const { check, budget, notes, pullRequest, epic, usage } = whole;
  return {
    ...summaryOf(run, whole),
    ...{ version, at, check, budget, notes, pullRequest, epic },
    jobs: record.jobs,
    nodes: nodesOf(state),
    spans: [...spans.values()],
    criticalPath: criticalPath(state, attempts),
    queues: Array.from(state.busyTips, ({ id, queue, batch }) => ({
      tip: id === ROOT ? (whole.branch ?? id) : id,
      checking: batch?.members.map(({ spec }) => spec.id) ?? [],
      waiting: [...queue].flatMap((node) => (batch?.members.includes(node) ? [] : node.spec.id)),
    })),
    models: Array.from(spendByModel, ([name, spend]) => ({ name, usage: usageOf(spend, usage.notional === true) })),
    warnings: [...(isOrphan(record) ? [whyOrphan(record)] : []), ...warningsOf(whole)],
  };
}

/** What a green check does not tell. */
function warningsOf({ repairFlags = [], flakyChecks = [], review, pullRequest }: RunStatus): string[] {
  return [
    ...(pullRequest?.problem
      ? [`The pull request is behind; \`slipway resume\` tries again. ${pullRequest.problem}`]
      : []),
    ...repairFlags.flatMap(({ task, file, text, soft, landed }) =>
      landed && !soft ? `The repair of ${task} weakened ${file}: ${text}` : [],
    ),
    ...flakyChecks.map(({ tasks }) => `The check is flaky: with ${tasks.join(', ')}, it failed and then passed.`),
    ...(review?.unverified ?? []).map(({ task, reason }) => `No test exercises ${task}: ${reason}`),
  ];
}
