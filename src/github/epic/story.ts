import { PlanError } from '../../engine/errors.ts';
import { dependenciesIn } from '../../formats/mandrel/dependencies.ts';
import { footprintOf } from '../../formats/mandrel/footprint.ts';
import { isApproved, LABELS, type Stage, stageOf } from '../../formats/mandrel/labels.ts';
import { Markdown } from '../../formats/mandrel/markdown.ts';
import { type IssueName, keyOf, shortName } from '../../formats/mandrel/references.ts';
import type { Issue, Issues } from '../api/issues.ts';
import type { Epic } from './index.ts';

export interface Dependency extends IssueName {
  /** `dropped` and `missing` will never be met unless a person acts. */
  state: 'met' | 'open' | 'dropped' | 'missing';
}

export interface Story {
  number: number;
  title: string;
  issue: Issue;
  stage: Stage;
  paths: string[];
  needs: Dependency[];
  /** Its author has no write access, and nobody who has has approved it. Nothing of its text is read. */
  isUnapproved: boolean;
}

export const stageOfIssue = ({ labels, state }: Issue): Stage => stageOf(labels, state !== 'open');

/** The label `agent::done` is how a person says that a dropped issue is no longer needed. */
export function outcomeOf(issue: Issue | undefined): Dependency['state'] {
  if (!issue) return 'missing';
  return issue.state === 'completed' || issue.labels.includes(LABELS.done) ? 'met' : issue.state;
}

export async function storyOf(issues: Issues, issue: Issue, epic: Epic): Promise<Story> {
  const { number, title, labels } = issue;
  const stage = stageOfIssue(issue);
  const isVouchedFor = isApproved(labels) || epic.checkpoint?.stories.includes(number);
  const isUnapproved = !(isVouchedFor || (await issues.isByWriter(epic.repo, issue)));
  const story: Story = { number, title, issue, stage, paths: [], needs: [], isUnapproved };
  if (isUnapproved || issue.state === 'dropped') return story;

  const warn = (text: string) => void (stage !== 'done' && epic.warnings.push(`#${number}${text}`));
  return {
    ...story,
    needs: await needsOf(issues, issue, epic, warn),
    paths: stage === 'done' ? [] : pathsOf(issue, warn),
  };
}

async function needsOf(issues: Issues, issue: Issue, epic: Epic, warn: (text: string) => void): Promise<Dependency[]> {
  const { names, doubts } = dependenciesIn(issue.body, epic.repo);
  const needs = new Map<string, Dependency>();
  for (const name of [...(await issues.blockers(issue)), ...names]) {
    const needed = await issues.get(name);
    const { repo, number } = needed ?? name;
    needs.set(keyOf({ repo, number }), { repo, number, state: outcomeOf(needed) });
  }
  for (const name of doubts.filter((doubt) => !needs.has(keyOf(doubt)) && keyOf(doubt) !== keyOf(epic))) {
    const other = shortName(name, epic.repo);
    warn(` is not taken to need ${other}. If it does, write "blocked by ${other}".`);
  }
  // An epic ends after its stories, so one that waited for it would wait for good.
  for (const own of [issue, epic]) needs.delete(keyOf(own));
  return [...needs.values()];
}

/** One story's text does not stop the others. */
function pathsOf({ body }: Issue, warn: (text: string) => void): string[] {
  try {
    const { paths, remarks } = footprintOf(new Markdown(body, ''));
    for (const { line, message } of remarks) warn(`, line ${line}: ${message}.`);
    return paths;
  } catch (error) {
    if (!(error instanceof PlanError)) throw error;
    for (const { line, message } of error.problems) warn(`, line ${line}: its paths are not read. ${message}`);
    return [];
  }
}
