import { known, type Node } from '../../core/state.ts';
import { git } from '../../git/git.ts';
import { competitorIn } from '../../plan/constructs/contest.ts';
import { render } from '../../plan/expressions/template.ts';
import { factsOf, scopeOf } from '../../plan/running/scope.ts';
import { type Subject, subjectOf } from '../../plan/subject.ts';
import { groundOf } from '../run/bench.ts';
import type { Run } from '../run/index.ts';
import { quote } from './history.ts';

const LONGEST_ANSWER = 20_000;
const LONGEST_DIFF = 30_000;

/** What a judge is shown: each entry that finished, with its answer and its change. */
export async function entriesFor(run: Run, { entries, picks }: NonNullable<Subject['judges']>): Promise<string> {
  const finished = entries
    .map((id) => known(run.state.nodes, id))
    .map((node) => ({ node, facts: factsOf(run.world, node) }))
    .filter(({ facts }) => facts.status === 'done');
  const tasks = [...new Set(finished.flatMap(({ node }) => taskOf(run, competitorIn(node)) ?? []))];
  const asked =
    tasks.length > 0 &&
    `## What they were asked\n\n${tasks.map((one) => quote(one, LONGEST_ANSWER)).join('\n\nOr:\n\n')}\n\n`;
  const shown = await Promise.all(
    finished.map(async ({ node, facts }) =>
      [`### ${facts.id}`, facts.output.trim() && quote(facts.output, LONGEST_ANSWER), await changeOf(run, node)]
        .filter(Boolean)
        .join('\n\n'),
    ),
  );
  const task = picks
    ? `End your answer with this line, by itself and without the leading dash:\n- WINNER: ID\nID is one of: ${finished.map(({ facts }) => facts.id).join(', ')}`
    : 'Combine the best of the entries into one. Only your own work is kept: no entry is applied for you.';
  return `${asked || ''}## The entries\n\n${shown.join('\n\n')}\n\n## Your part\n${task}`;
}

function taskOf({ world }: Run, competitor: Node): string | undefined {
  const { action } = subjectOf(competitor.spec);
  return action && 'prompt' in action ? render(action.prompt, scopeOf(world, competitor)) : undefined;
}

async function changeOf(run: Run, node: Node): Promise<string | undefined> {
  const tip = run.state.tips.get(node.spec.id);
  if (!tip) return undefined;
  if (tip.head === tip.start) return 'It changed nothing.';
  const range = `${tip.start}..${tip.head}`;
  const { repository, check } = groundOf(run, node);
  const diff = await git(repository, ['diff', '--no-ext-diff', '--no-color', '--stat', '--patch', range, '--']);
  const rest = diff.length > LONGEST_DIFF ? `\n\nThe rest is cut. All of it: git diff ${range}` : '';
  const checked =
    check && (tip.green === tip.head ? ', with which the check passes' : ', with which the check still fails');
  return `Its change${checked ?? ''}:\n\n${diff.slice(0, LONGEST_DIFF).replace(/^/gm, '    ')}${rest}`;
}
