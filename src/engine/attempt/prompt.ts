import { howToHandOff } from '../../agents/handoff.ts';
import { known, type Work } from '../../core/state.ts';
import { HOW_TO_GIVE_A_VERDICT } from '../../plan/answers/conclusion.ts';
import { render } from '../../plan/expressions/template.ts';
import { scopeOf } from '../../plan/running/scope.ts';
import { type Action, type Prompt, subjectOf } from '../../plan/subject.ts';
import { canReplan } from '../replan/suggestion.ts';
import { groundOf } from '../run/bench.ts';
import type { Run } from '../run/index.ts';
import { waited } from './discoveries.ts';
import { isListed, mustAccount, ownStepOf, targetsOf } from './duties.ts';
import { entriesFor } from './entries.ts';
import { planningLimits } from './generated.ts';
import { handsOff, reportsFor } from './handoff.ts';
import { history, redoing, turnedBack } from './history.ts';
import { howToReport, howToSendBack } from './outcome.ts';
import { steered } from './steering.ts';

const WHERE_TO_HAND_OFF = 'Put it at the end of your answer, before any closing line.';
const HOW_TO_SUGGEST =
  'Only if what you found makes later sections of the plan wrong, add the field "replan", with the reason.';

/**
 * The whole prompt of an attempt. A later attempt gets it again with what happened since, so it works alike for an agent
 * that continues its conversation and one that cannot.
 */
export async function promptFor(
  run: Run,
  node: Work,
  action: Action & Prompt,
  sections: string[] = [],
): Promise<string> {
  const written = steered(node, render(action.prompt, scopeOf(run.world, node)));
  // A protocol has its own ways to tell the rest.
  if (action.protocol !== undefined) return node.objection ? `${written}\n\n${turnedBack(node.objection)}` : written;
  const parts = [
    written,
    redoing(run, node, action),
    ...(action.verbatim ? [] : await briefing(run, node, action)),
    ...sections,
    waited(run, node),
    ...history(run, node, action),
  ];
  return parts.filter(Boolean).join('\n\n');
}

async function briefing(run: Run, node: Work, action: Action & Prompt): Promise<(string | false | undefined)[]> {
  const checklist = run.record.landing?.checklist;
  const { conclusion, judges, plans } = subjectOf(node.spec);
  const targets = targetsOf(run, node);
  return [
    checklist &&
      checklist.documents.length > 0 &&
      `## Read first\n${checklist.documents.map((path) => `- ${path}`).join('\n')}`,
    reportsFor(run, node),
    judges && (await entriesFor(run, judges)),
    plans && (await import('../../formats/generated/index.ts')).planningGuide(planningLimits(run, node)),
    ownStepOf(node)?.guide(run, node),
    action.returns &&
      `## Result\nYour answer must hold one JSON value, in a \`\`\`json block, that fits this JSON Schema:\n${JSON.stringify(action.returns)}`,
    mustAccount(run, node, action) && rules(run, node, action),
    conclusion?.gate === 'agent' && `## Verdict\n${HOW_TO_GIVE_A_VERDICT}`,
    handsOff(node) &&
      `## Handoff\n${howToHandOff(node.spec.id)}\n${WHERE_TO_HAND_OFF}${canReplan(run) ? `\n${HOW_TO_SUGGEST}` : ''}`,
    targets.size > (conclusion?.gate ? 1 : 0) && `## Sending work back\n${howToSendBack([...targets.keys()])}`,
  ];
}

function rules(run: Run, node: Work, action: Prompt): string {
  const { access, allow, tools } = action;
  const { check, checklist, protect = [] } = groundOf(run, node);
  const { green, head } = known(run.state.tips, node.spec.tip);
  const { red, checkpoint } = node.spec.landing ?? {};
  const mustPass = checkpoint !== undefined || (green === head && !red);
  const lines = [
    `You are in a git worktree of your own, and other agents may be working in theirs.${tools?.includes('ask') ? '' : ' Nobody can answer questions.'}`,
    "Leave your changes in the worktree. Slipway commits them. Do not stash, switch branches or change git's config: all worktrees share those.",
    check &&
      (mustPass
        ? `Your work lands only if this check passes: ${check}`
        : `The project's check, which may fail until later tasks have landed: ${check}`),
    ...(subjectOf(node.spec).verify ?? []).map((line) => `This has to pass too: ${line}`),
    access === 'edit' &&
      allow.length > 0 &&
      `Other commands may be denied, but you can run these: ${allow.map((line) => `\`${line}\``).join(', ')}`,
    protect.length > 1 && `A change to these waits for a person's approval: ${protect.join(', ')}`,
    'If you start a server, use a port from $SLIPWAY_PORT to $SLIPWAY_LAST_PORT.',
    checklist &&
      `The task is from ${checklist.file}. Do not edit that file${checklist.status ? ', by hand or with its own tool: Slipway sets the status' : ': Slipway ticks the box'}.`,
  ];
  return `## How to work\n${lines.flatMap((line) => (line ? `- ${line}` : [])).join('\n')}\n\n${howToReport(isListed(run, node, action))}`;
}
