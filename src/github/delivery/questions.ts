import { lineage, type Node } from '../../core/state.ts';
import { asksPerson, reply } from '../../engine/actions/people.ts';
import { RefusalError } from '../../engine/errors.ts';
import type { Run } from '../../engine/run/index.ts';
import type { EpicRecord } from '../../engine/run/record.ts';
import type { IssueName } from '../../formats/mandrel/references.ts';
import { digest } from '../../system/digest.ts';
import { post, rewrite } from '../api/comments.ts';
import type { Comment, Issues } from '../api/issues.ts';
import type { Epic } from '../epic/index.ts';
import { fenced, paragraphs, quoted } from '../words.ts';
import { type Memory, remember } from './memory.ts';

const OWN_COMMENT = /^\s*<!-- (?:slipway|ap):/;
const HOW_TO_ANSWER = 'To answer, comment here. Only someone with write access can.';

/** Which commands may run on this machine is for the person at it to say. */
const isOpenToGitHub = (node: Node) => asksPerson(node) && !node.choice?.commands;

/** The same for as long as one question stands, and never again. */
const keyOf = ({ nonce }: EpicRecord, { index, generation, attempts, answers, startedAt }: Node) =>
  digest([nonce, index, generation, attempts, answers.length, startedAt]).slice(0, 16);

const markerOf = (key: string) => `<!-- slipway:question ${key} -->`;

/** The issues that have a question on them, or should have, each with the first task that asks there. */
export function questionsIn(run: Run, epic: Epic, memory: Memory): Map<number, Node | undefined> {
  const stories = new Set(epic.stories.map(({ number }) => String(number)));
  const questions = new Map<number, Node | undefined>();
  for (const [number, { task }] of Object.entries(memory.asked))
    questions.set(Number(number), run.state.nodes.get(task));
  const standing = new Set(questions.values());
  for (const node of [...run.state.nodes.values()].filter((one) => isOpenToGitHub(one) && !standing.has(one))) {
    const number = Number(lineage(node).find(({ spec }) => stories.has(spec.id))?.spec.id ?? epic.number);
    if (!questions.has(number)) questions.set(number, node);
  }
  return questions;
}

interface Asking {
  run: Run;
  record: EpicRecord;
  issues: Issues;
  memory: Memory;
}

/** Posts the question, takes the first reply that answers it, and then says so. One at a time, so that a reply is clear. */
export async function converse({ run, record, issues, memory }: Asking, on: IssueName, node: Node | undefined) {
  const asked =
    memory.asked[on.number] ?? (node && { key: keyOf(record, node), task: node.spec.id, answers: node.answers.length });
  if (!asked) return false;
  const stands = () => node !== undefined && isOpenToGitHub(node) && keyOf(record, node) === asked.key;
  memory.asked[on.number] = asked;
  remember(run, memory);

  const [question] = await issues.marked(on, markerOf(asked.key));
  if (node && stands() && !question) return Boolean(await post(issues, on, wordsOf(node, asked.key)));
  for (const comment of question ? await issues.comments(on) : []) {
    const isReply = question && comment.id > question.id && !OWN_COMMENT.test(comment.body) && !comment.author?.isBot;
    if (isReply && (await issues.isByWriter(on.repo, comment)) && stands()) await take(run, asked.task, comment);
  }
  if (stands()) return false;

  const by = node?.answers[asked.answers]?.by;
  const ending = by ? `Answered by ${quoted(by)}.` : 'This is no longer asked.';
  if (question)
    await rewrite(
      issues,
      on.repo,
      question,
      question.body.replace(/[^\n]*\s*$/, () => ending),
    );
  delete memory.asked[on.number];
  remember(run, memory);
  return true;
}

function wordsOf({ spec, question = '', choice }: Node, key: string): string {
  const options = choice?.options && `The answer is one of ${choice.options.slice(0, 50).map(quoted).join(', ')}.`;
  return paragraphs(markerOf(key), `Slipway's task ${quoted(spec.id)} asks:`, fenced(question), options, HOW_TO_ANSWER);
}

/** A comment that is none of the options is only talk. */
async function take(run: Run, task: string, { body, author }: Comment): Promise<void> {
  const text = body
    .replaceAll('\r', '')
    .replace(/^(?:>.*\n|\s*\n)+/, '')
    .trim();
  if (text === '' || text.startsWith('>')) return;
  await reply(run, task, text, { by: author?.login }).catch((error) => {
    if (!(error instanceof RefusalError)) throw error;
  });
}
