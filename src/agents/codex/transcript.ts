import {
  type Activity,
  type Exit,
  type Transcript,
  type Turn,
  type TurnResult,
  UNKNOWN_COST,
  type Usage,
  type Verdict,
} from '../agent.ts';
import { note, say, shortPath } from '../describe.ts';
import { asFields, asList, asNumber, asText, type Fields, parseFields } from '../json.ts';
import { HOPELESS_RETRIES } from '../verdicts.ts';
import { judgeError, judgeExit } from './verdict.ts';

const CHANGES: Fields = { add: 'Write', update: 'Edit', delete: 'Delete' };
/** The sandbox reports nothing itself: these are the words of the commands that it stops. */
const SANDBOX_SYMPTOM = /read-only file system|operation not permitted|\bEROFS\b|\bEPERM\b|^bwrap:/im;

/** Reads `codex exec --json`. */
export class CodexTranscript implements Transcript {
  readonly #turn: Turn;
  readonly #shown = new Set<unknown>();
  #thread: string | undefined;
  #answer = '';
  /** The whole thread's tokens. A turn that fails or is killed reports none, and the next one makes up for it. */
  #total: Usage | undefined;
  #verdict: Verdict | undefined;
  /** The errors since the last progress that Codex retries in vain. */
  #futile: string[] = [];

  constructor(turn: Turn) {
    this.#turn = turn;
  }

  read(line: string): Activity[] {
    const event = parseFields(line);
    switch (event.type) {
      case 'thread.started':
        this.#thread = asText(event.thread_id);
        return this.#thread ? [{ type: 'conversation', id: this.#thread }] : [];
      case 'item.started':
        return this.#announce(asFields(event.item));
      case 'item.completed':
        return [...this.#announce(asFields(event.item)), ...this.#conclude(asFields(event.item))];
      case 'error':
        return this.#retry(asText(event.message));
      case 'turn.failed':
        this.#verdict = judgeError(asText(asFields(event.error).message));
        return [];
      case 'turn.completed': {
        const { input_tokens, output_tokens } = asFields(event.usage);
        if (input_tokens) {
          this.#total = { inputTokens: asNumber(input_tokens), outputTokens: asNumber(output_tokens), usd: null };
        }
        this.#verdict = { type: 'answered', answer: this.#answer };
        return [{ type: 'usage', usage: this.#usage() }];
      }
      default:
        return [];
    }
  }

  readStderr(line: string): Activity[] {
    const reason = line.match(/error=patch rejected: ([^;]+)/)?.[1];
    return reason ? note('denied', `Edit (${reason})`) : [];
  }

  hopeless(): boolean {
    return this.#futile.length >= HOPELESS_RETRIES;
  }

  end(exit: Exit): TurnResult {
    const verdict =
      this.#verdict ??
      (this.hopeless() ? judgeError(this.#futile.at(-1) ?? '') : judgeExit(exit, this.#thread !== undefined));
    const usage = this.#usage();
    if (verdict.type === 'forgotten') return { verdict, usage };
    const counted = this.#total ?? this.#countedBefore();
    return { verdict, usage, conversation: this.#thread ? { id: this.#thread, counted } : this.#turn.conversation };
  }

  /** Given an id that is no UUID, Codex starts a new thread without a word. */
  #countedBefore(): Usage {
    const { conversation } = this.#turn;
    return conversation && conversation.id === this.#thread ? conversation.counted : UNKNOWN_COST;
  }

  #usage(): Usage {
    if (!this.#total) return UNKNOWN_COST;
    const before = this.#countedBefore();
    return {
      inputTokens: Math.max(0, this.#total.inputTokens - before.inputTokens),
      outputTokens: Math.max(0, this.#total.outputTokens - before.outputTokens),
      usd: null,
    };
  }

  /** An `error` event is not the end: if it is the last straw, `turn.failed` repeats it. */
  #retry(message: string): Activity[] {
    const cause = message.match(/^Reconnecting.*?\((.*)\)$/s)?.[1];
    if (!cause) return [];
    // Codex waits for a lost network for ever.
    if (message.includes('waiting for network') || judgeError(cause).type === 'unusable') this.#futile.push(cause);
    return note('notice', message);
  }

  /** Shows a tool call once, whether or not its start was reported. */
  #announce(item: Fields): Activity[] {
    if (item.type !== 'error') this.#futile = [];
    if (this.#shown.has(item.id)) return [];
    const calls = this.#describe(item);
    if (calls.length > 0) this.#shown.add(item.id);
    return calls.flatMap((call) => note('tool', call));
  }

  #conclude(item: Fields): Activity[] {
    if (item.type === 'error') return note('notice', asText(item.message));
    if (item.type === 'agent_message') {
      this.#answer = asText(item.text);
      return say(this.#answer);
    }
    const sandboxed = this.#turn.access !== 'full';
    const stopped = sandboxed && item.status === 'failed' && SANDBOX_SYMPTOM.test(asText(item.aggregated_output));
    return stopped || item.status === 'declined' ? this.#describe(item).flatMap((call) => note('denied', call)) : [];
  }

  #describe(item: Fields): string[] {
    switch (item.type) {
      case 'command_execution':
        return [`$ ${withoutShell(asText(item.command))}`];
      case 'file_change':
        return asList(item.changes).map(
          ({ kind, path }) => `${CHANGES[asText(kind)] ?? 'Edit'} ${shortPath(asText(path), this.#turn.cwd)}`,
        );
      case 'mcp_tool_call':
        return [`${asText(item.server)}.${asText(item.tool)}`];
      case 'web_search':
        return item.query ? [`Search ${asText(item.query)}`] : [];
      default:
        return [];
    }
  }
}

/** `/bin/bash -c 'npm test'` becomes `npm test`. */
function withoutShell(command: string): string {
  const quoted = command.match(/^\S*sh -l?c (.*)$/s)?.[1];
  if (!quoted) return command;
  return quoted.replace(
    /'([^']*)'|"((?:\\.|[^"\\])*)"/gs,
    (_, single: string | undefined, double: string) => single ?? double.replace(/\\([\\"$`])/g, '$1'),
  );
}
