import type { Objection } from '../core/events.ts';
import { known, type Node, type Work } from '../core/state.ts';
import type { Action, Prompt } from '../plan/subject.ts';
import { render } from '../plan/template.ts';
import { readFrom } from '../system/files.ts';
import { HOW_TO_REPORT } from './outcome.ts';
import type { Run } from './run.ts';
import { outputOf, scopeOf } from './scope.ts';

const LONGEST_REPORT = 2000;
const MOST_REPORTS = 20;

/**
 * The whole prompt of an attempt. A later attempt gets it again with what happened since, so it works alike for an agent
 * that continues its conversation and one that cannot.
 */
export function promptFor(run: Run, node: Work, action: Action & Prompt, mustAccount: boolean): string {
  const checklist = run.record.landing?.checklist;
  const parts = [
    render(action.prompt, scopeOf(run.layout, run.record.inputs, run.state)),
    checklist &&
      checklist.documents.length > 0 &&
      `## Read first\n${checklist.documents.map((path) => `- ${path}`).join('\n')}`,
    checklist && reports(run, node),
    action.returns &&
      `## Result\nYour answer must hold one JSON value, in a \`\`\`json block, that fits this JSON Schema:\n${JSON.stringify(action.returns)}`,
    mustAccount && rules(run, node, action),
    node.objection && turnedBack(node.objection),
    lastAttempt(node),
  ];
  return parts.filter(Boolean).join('\n\n');
}

function reports(run: Run, node: Node): string | undefined {
  const needed = node.spec.needs.map((edge) => known(run.state.nodes, edge.from));
  const reporting = needed
    .flatMap((source) => [source, ...source.children])
    .filter((source) => source.output?.text.trim());
  const quoted = reporting.slice(-MOST_REPORTS).map((source) => {
    const output = outputOf(run.layout, source).trim();
    const report = output.length > LONGEST_REPORT ? `…${output.slice(-LONGEST_REPORT)}` : output;
    return `${source.spec.id}:\n${report.replace(/^/gm, '> ')}`;
  });
  return quoted.length > 0 ? `## What the tasks before this one reported\n${quoted.join('\n\n')}` : undefined;
}

function rules({ record: { check, landing }, state }: Run, node: Work, { access, allow }: Prompt): string {
  const { green, head } = known(state.tips, node.spec.tip);
  const { red, checkpoint } = node.spec.landing ?? {};
  const mustPass = checkpoint !== undefined || (green === head && !red);
  const lines = [
    'You are in a git worktree of your own, and other agents may be working in theirs. Nobody can answer questions.',
    'Leave your changes in the worktree. Slipway commits them.',
    check &&
      (mustPass
        ? `Your work lands only if this check passes: ${check}`
        : `The project's check, which may fail until later tasks have landed: ${check}`),
    access === 'edit' &&
      allow.length > 0 &&
      `Other commands may be denied, but you can run these: ${allow.map((line) => `\`${line}\``).join(', ')}`,
    landing?.checklist && `The task is from ${landing.checklist.file}. Do not edit that file: Slipway ticks the box.`,
  ];
  return `## How to work\n${lines.flatMap((line) => (line ? `- ${line}` : [])).join('\n')}\n\n${HOW_TO_REPORT}`;
}

function turnedBack({ type, reason, log }: Objection): string {
  if (type === 'invalid') return `## Answer again\nThe task was sent back, because ${reason}.`;
  const heading = `## Repair needed\nThe work could not land: ${reason}.`;
  if (type === 'conflict') return heading;
  const output = log ? readFrom(log, 0).toString() : '';
  const evidence = output && ` It printed:\n\n${output.replace(/^/gm, '    ')}`;
  return `${heading}${evidence}\n\nMend the cause. Do not delete, skip or weaken tests to get past the check.`;
}

function lastAttempt({ ending }: Work): string | undefined {
  switch (ending?.type) {
    case 'died':
    case 'interrupted':
      return '## Going on\nAn earlier attempt at this task was interrupted. See how far it got, and finish the task.';
    case 'failed':
    case 'blocked':
      return `## Trying again\nAn earlier attempt at this task did not succeed:\n${ending.reason.replace(/^/gm, '> ')}`;
    default:
      return undefined;
  }
}
