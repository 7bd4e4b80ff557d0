import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { type JsonSchema, parseJson, violation } from '../../plan/answers/returns.ts';
import { withLock } from '../../system/lock.ts';
import { jobFiles } from '../../workers/folder.ts';
import { targetsOf } from '../attempt/duties.ts';
import { RefusalError } from '../errors.ts';
import { type Caller, promptOf, requireLive, type ToolName, toolsOf } from './caller.ts';
import { readNotes, writeNote } from './notes.ts';
import { addRequest } from './requests.ts';
import { atMost, text } from './sizes.ts';
import { addSubtasks, SUBTASK } from './subtasks.ts';

export interface Tool<Input extends z.ZodObject = z.ZodObject> {
  description: string;
  input: Input;
  /** The words that it takes as a command, and the input that they stand for. */
  usage: string;
  fromWords(words: string[]): unknown;
  /** Its reply is a sentence, or a note's value. */
  handle(caller: Caller, input: z.output<Input>): unknown;
}

const tool = <Input extends z.ZodObject>(definition: Tool<Input>): Tool => definition;

const END_TURN = 'End your turn now, with a line on where you stand.';

const KEY = z
  .string()
  .regex(/^[\w.-]{1,128}$/, 'must be 1 to 128 letters, digits, dots, dashes or underscores')
  .refine((key) => !key.includes('..'), 'may not hold ".."');
const VALUE = z
  .unknown()
  .refine((value) => value !== undefined, 'is missing')
  .check(atMost(256));

export const TOOLS: Record<ToolName, Tool> = {
  ask: tool({
    description:
      'Ask a person a question that you cannot go on without. End your turn after the call: the answer comes in your next prompt, and your work so far is kept.',
    input: z.strictObject({
      question: text(16).describe('The person has not seen your conversation.'),
      options: z
        .array(text(1).trim())
        .min(2)
        .max(16)
        .refine((options) => new Set(options).size === options.length, 'holds an option twice')
        .optional()
        .describe('The answers to choose from. Without them, the answer is free text.'),
    }),
    usage: '<question> [options...]',
    fromWords: ([question, ...options]) => ({ question, options: options.length > 0 ? options : undefined }),
    handle(caller, { question, options }) {
      addRequest(caller, 'question', { ask: question, options });
      return `The question will be put to a person. ${END_TURN} You will get the answer in your next prompt.`;
    },
  }),

  send_back: tool({
    description:
      "Have an earlier task done again, because its work is wrong. End your turn after the call: your own task starts over once that one's is redone.",
    input: z.strictObject({
      target: z.string().describe('The id of the earlier task.'),
      reason: text(16).describe('What is wrong, and what would be right.'),
    }),
    usage: '<target> <reason>',
    fromWords: ([target, reason]) => ({ target, reason }),
    handle(caller, { target, reason }) {
      const targets = [...targetsOf(caller.run, caller.node).keys()];
      if (!targets.includes(target))
        throw new RefusalError(`This task can send work back only to ${targets.join(', ')}.`);
      addRequest(caller, 'sendBack', { to: target, reason });
      return `The work will go back to ${target}. ${END_TURN}`;
    },
  }),

  report: tool({
    description:
      "Hand in your task's output, which later tasks then get in place of your last message. Call it in the turn in which you finish. A second report replaces the first.",
    input: z.strictObject({
      summary: text(256),
      result: VALUE.optional().describe('Any JSON value. If the task gives a schema, it has to fit.'),
    }),
    usage: '<summary> [result]',
    fromWords: ([summary, result]) => ({ summary, result: result === undefined ? undefined : json(result) }),
    handle(caller, { summary, result }) {
      const { returns } = promptOf(caller.node);
      addRequest(caller, 'report', { text: summary, result: returns ? fitted(returns, result) : result });
      return 'The report is kept.';
    },
  }),

  spawn: tool({
    description:
      'Hand parts of your task to other agents. They start once you have ended your turn, and know nothing of your conversation.',
    input: z.strictObject({ tasks: z.array(SUBTASK).min(1).max(16) }),
    usage: '<prompts...>',
    fromWords: (prompts) => ({ tasks: prompts.map((prompt) => ({ prompt })) }),
    async handle(caller, { tasks }) {
      const ids = await addSubtasks(caller, tasks);
      const finishes = promptOf(caller.node).afterSpawn === 'finish';
      const then = finishes ? 'You get no further turn.' : 'You will get their answers in your next prompt.';
      return `Sub-tasks queued: ${ids.join(', ')}. They start when you end your turn. ${then}`;
    },
  }),

  note_write: tool({
    description: 'Leave a note. Your sub-tasks can read it, and so can all other tasks once yours is done.',
    input: z.strictObject({ key: KEY, value: VALUE.describe('Text, or any JSON value.') }),
    usage: '<key> <value>',
    fromWords: ([key, value]) => ({ key, value }),
    handle(caller, note) {
      writeNote(caller, note);
      return 'The note is kept.';
    },
  }),

  note_read: tool({
    description: 'Read a note that this task or an earlier one has left. Without a key, read them all.',
    input: z.strictObject({ key: KEY.optional() }),
    usage: '[key]',
    fromWords: ([key]) => ({ key }),
    handle(caller, { key }) {
      const notes = readNotes(caller, key);
      if (key === undefined) return Object.fromEntries(notes);
      if (!notes.has(key))
        throw new RefusalError(`There is no note ${key}. Without a key, you get all that there are.`);
      return notes.get(key);
    },
  }),
};

function json(word: string): unknown {
  const value = parseJson(word);
  if (value === undefined) throw new RefusalError('The result is not JSON. Put text in double quotes.');
  return value;
}

/** The result, if it fits. The tool's own schema cannot give it a type, so it may come as JSON in a string. */
function fitted(returns: JsonSchema, result: unknown): unknown {
  const misfit = (value: unknown) =>
    value === undefined ? 'none was given' : violation(returns, JSON.stringify(value));
  if (!misfit(result)) return result;
  const meant = (typeof result === 'string' ? parseJson(result) : undefined) ?? result;
  const fault = misfit(meant);
  if (fault) throw new RefusalError(`The result has to fit ${JSON.stringify(returns)}, but ${fault}.`);
  return meant;
}

/** The tool, if it is among those of the caller's task. */
export function toolAmong(names: ToolName[], name: string): Tool {
  const found = names.find((one) => one === name);
  if (found) return TOOLS[found];
  const remedy =
    name === 'send_back' ? 'Its plan would have to give it `sendBack`.' : "The plan's `tools` enables more.";
  throw new RefusalError(
    `This task has no tool ${name}. It has ${names.join(', ') || 'none'}.${Object.hasOwn(TOOLS, name) ? ` ${remedy}` : ''}`,
  );
}

/** When it returns, what the call asked for is on disk. A call that is refused changes nothing. */
export async function callTool(caller: Caller, name: string, input: unknown): Promise<unknown> {
  const called = toolAmong(toolsOf(caller.run, caller.node), name);
  const { data, error } = called.input.safeParse(input ?? {});
  if (error) throw new RefusalError(error.issues.map(describeIssue).join('\n'));
  // An agent may make several calls at once, from several processes.
  // A sandbox lets it write there.
  const { scratch } = jobFiles(caller.folder);
  mkdirSync(scratch, { recursive: true });
  return withLock(join(scratch, 'tools.lock'), async () => {
    requireLive(caller);
    return called.handle(caller, data);
  });
}

const describeIssue = ({ path, message }: z.core.$ZodIssue) => `${z.core.toDotPath(path) || 'input'}: ${message}`;

export const replyText = (reply: unknown): string => (typeof reply === 'string' ? reply : JSON.stringify(reply));
