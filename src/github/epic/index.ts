import { RefusalError } from '../../engine/errors.ts';
import { type Checkpoint, isCheckpoint, readCheckpoint } from '../../formats/mandrel/checkpoint.ts';
import { otherKindOf } from '../../formats/mandrel/labels.ts';
import { Markdown } from '../../formats/mandrel/markdown.ts';
import { checklistOf, type IssueName, keyOf, parentsOf, shortName } from '../../formats/mandrel/references.ts';
import { explain, TOKEN_ADVICE } from '../api/errors.ts';
import type { Issue, Issues } from '../api/issues.ts';
import { type Claim, claimsOn } from './claims.ts';
import { outcomeOf, type Story, storyOf } from './story.ts';

export interface Epic extends IssueName {
  /** By number. */
  stories: Story[];
  /** Its open children in other repositories. Someone else delivers those. */
  elsewhere: IssueName[];
  checkpoint?: Checkpoint;
  /** The run that is delivering it. */
  holder?: Claim;
  warnings: string[];
}

/** mandrel's names for where a tick failed. */
type Phase = 'invalid-input' | 'checkpoint-read' | 'old-shape-checkpoint' | 'story-fetch';

export const refusal = (phase: Phase, message: string): Error => Object.assign(new RefusalError(message), { phase });

export const failing =
  (phase: Phase) =>
  (error: Error): never => {
    throw 'phase' in error ? error : Object.assign(new Error(explain(error), { cause: error }), { phase });
  };

export async function findEpic(issues: Issues, name: IssueName): Promise<Issue> {
  const epic = await issues.get(name).catch(failing('checkpoint-read'));
  const doubt = issues.github.hasToken
    ? "the token cannot read it. Check the name, and the token's access."
    : `it is private. ${TOKEN_ADVICE}`;
  if (!epic) throw refusal('invalid-input', `There is no issue ${keyOf(name)}, or ${doubt}`);
  if (epic.isPullRequest) throw refusal('invalid-input', `${keyOf(name)} is a pull request. Name the epic's issue.`);
  return epic;
}

/** The epic as GitHub has it now. `lens` has the first look at the epic's issue, and at each story's. */
export async function readEpic(issues: Issues, name: IssueName, lens = (issue: Issue) => issue): Promise<Epic> {
  const issue = lens(await findEpic(issues, name));
  const epic: Epic = { repo: issue.repo, number: issue.number, stories: [], elsewhere: [], warnings: [] };
  epic.checkpoint = await checkpointOf(issues, epic).catch(failing('checkpoint-read'));
  try {
    epic.holder = (await claimsOn(issues, epic)).find(({ holds }) => holds);
    const members = await membersOf(issues, issue, epic);
    epic.elsewhere = members.filter((member) => member.repo !== epic.repo && outcomeOf(member) === 'open');
    const own = members.filter(({ repo }) => repo === epic.repo).sort((a, b) => a.number - b.number);
    epic.stories = await Promise.all(own.map((member) => storyOf(issues, lens(member), epic)));
  } catch (error) {
    failing('story-fetch')(error as Error);
  }
  if (epic.stories.length + epic.elsewhere.length === 0)
    epic.warnings.push(
      `${keyOf(epic)} has no stories: no sub-issue, no \`- [ ] #12\` line, and none names it as parent. Name the epic, or add its stories.`,
    );
  return epic;
}

async function checkpointOf(issues: Issues, epic: Epic): Promise<Checkpoint | undefined> {
  const comments = (await issues.comments(epic)).filter(({ body }) => isCheckpoint(body));
  for (const comment of comments.reverse()) {
    if (!(await issues.isTrusted(epic.repo, comment))) {
      epic.warnings.push(`The checkpoint ${comment.url} is ignored, as its author has no write access.`);
      continue;
    }
    const checkpoint = readCheckpoint(comment.body);
    if (typeof checkpoint === 'object') return checkpoint;
    const remedy = 'Prepare the epic again with mandrel, or delete that comment to go by its issues alone.';
    throw checkpoint === 'old shape'
      ? refusal('old-shape-checkpoint', `The checkpoint ${comment.url} is of the old shape, with waves. ${remedy}`)
      : refusal('checkpoint-read', `The checkpoint ${comment.url} has no \`json\` block with an object. ${remedy}`);
  }
  return undefined;
}

/** The checkpoint's stories and the epic's present ones, so that one which was added later is seen. */
async function membersOf(issues: Issues, issue: Issue, { repo, number, checkpoint, warnings }: Epic): Promise<Issue[]> {
  const find = (where: string) => async (name: IssueName) => {
    const found = await issues.get(name);
    if (found) return found;
    throw refusal(
      'story-fetch',
      `${where} lists ${shortName(name, repo)}, which does not exist or cannot be read. Correct that entry, or take it out.`,
    );
  };
  const subIssues = await issues.subIssues(issue);
  const checklist = checklistOf(new Markdown(issue.body, `#${number}`), repo);
  const listed = [...subIssues, ...(await Promise.all(checklist.names.map(find(`#${number}`))))];
  const namesEpic = ({ body }: Issue) => parentsOf(body, repo).some((parent) => keyOf(parent) === keyOf(issue));
  const children = listed.length > 0 ? listed : (await issues.changedSince(repo, issue.createdAt)).filter(namesEpic);
  const prepared = await Promise.all(
    (checkpoint?.stories ?? []).map((story) => find('The checkpoint')({ repo, number: story })),
  );
  const stories = children.filter((child) => !child.isPullRequest && !otherKindOf(child.labels));
  const members = new Map([...prepared, ...stories].map((member) => [keyOf(member), member]));
  members.delete(keyOf(issue));

  const leaveOut = (name: IssueName, reason: string) => {
    if (!members.has(keyOf(name))) warnings.push(`${shortName(name, repo)} is not taken as a story, as ${reason}.`);
  };
  for (const name of checklist.doubts) leaveOut(name, 'its box does not begin with it');
  for (const child of new Set(children)) {
    const kind = otherKindOf(child.labels);
    if (child.state === 'open' && kind?.startsWith('type::')) leaveOut(child, `it is labelled ${kind}`);
  }
  return [...members.values()];
}
