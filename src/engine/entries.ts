import { known, type Node } from '../core/state.ts';
import { git } from '../git/git.ts';
import { factsOf } from '../plan/scope.ts';
import type { Subject } from '../plan/subject.ts';
import { quote } from './history.ts';
import type { Run } from './run.ts';

const LONGEST_ANSWER = 20_000;
const LONGEST_DIFF = 30_000;

/** What a judge is shown: each entry that finished, with its answer and its change. */
export async function entriesFor(run: Run, { entries, picks }: NonNullable<Subject['judges']>): Promise<string> {
  const finished = entries
    .map((id) => known(run.state.nodes, id))
    .map((node) => ({ node, facts: factsOf(run.world, node) }))
    .filter(({ facts }) => facts.status === 'done');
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
  return `## The entries\n\n${shown.join('\n\n')}\n\n## Your part\n${task}`;
}

async function changeOf(run: Run, { spec }: Node): Promise<string | undefined> {
  const tip = run.state.tips.get(spec.id);
  if (!tip) return undefined;
  if (tip.head === tip.start) return 'It changed nothing.';
  const range = `${tip.start}..${tip.head}`;
  const diff = await git(run.landing.repository, [
    'diff',
    '--no-ext-diff',
    '--no-color',
    '--stat',
    '--patch',
    range,
    '--',
  ]);
  const rest = diff.length > LONGEST_DIFF ? `\n\nThe rest is cut. All of it: git diff ${range}` : '';
  return `Its change, which passes the project's check if there is one:\n\n${diff.slice(0, LONGEST_DIFF).replace(/^/gm, '    ')}${rest}`;
}
