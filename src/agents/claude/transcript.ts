import type { Activity, Dialogue, Exit, Transcript, Turn, TurnResult } from '../agent.ts';
import { note, say, shortPath } from '../describe.ts';
import { asFields, asList, asNumber, asText, type Fields, parseFields } from '../json.ts';
import { HOPELESS_RETRIES } from '../verdicts.ts';
import { ClaudeMeter } from './meter.ts';
import { judgeExit, judgeResult, refusedKey, type Trouble } from './verdict.ts';

/** The inputs that say most about a tool call, best first. */
const SUBJECTS = ['file_path', 'notebook_path', 'pattern', 'url', 'query', 'skill', 'description', 'subject'];

/** The reasons given for a denial by a rule. One for want of a grant is `asyncAgent`. */
const BY_RULE = ['rule', 'subcommandResults'];

/** Its exit status after SIGTERM, by when it has saved what the conversation has cost. */
const HANDLED_SIGTERM = 143;

/** Reads `claude --print --output-format=stream-json`. */
export class ClaudeTranscript implements Transcript {
  readonly #turn: Turn;
  readonly #meter: ClaudeMeter;
  /** Each tool call's one line, by id. */
  readonly #calls = new Map<string, string>();
  readonly #denied = new Set<string>();
  readonly #deniedCommands = new Set<string>();
  /** The calls that a `deny` rule stopped, which no grant can beat. */
  readonly #forbidden = new Set<unknown>();
  readonly #trouble: Trouble = {};
  #session: string | undefined;
  #streamingMessage = '';
  #refusals = 0;
  #result: Fields | undefined;
  #hadResult = false;
  readonly #echoed = new Set<string>();

  readonly dialogue: Dialogue = {
    message: (uuid, content) => `${JSON.stringify({ type: 'user', uuid, message: { role: 'user', content } })}\n`,
    hasRead: (id) => this.#echoed.has(id),
    isOver: () => this.#hadResult,
  };

  constructor(turn: Turn) {
    this.#turn = turn;
    this.#meter = new ClaudeMeter(turn.conversation?.counted);
  }

  read(line: string): Activity[] {
    const event = parseFields(line);
    switch (event.type) {
      case 'system':
        return this.#system(event);
      case 'stream_event':
        return this.#partial(asFields(event.event));
      case 'assistant':
        return this.#assistant(event);
      case 'user':
        if (event.isReplay) this.#echoed.add(asText(event.uuid));
        return [];
      case 'rate_limit_event':
        return this.#limit(asFields(event.rate_limit_info));
      case 'result':
        return this.#finish(event);
      default:
        return [];
    }
  }

  readStderr(line: string): Activity[] {
    return line.startsWith('Warning: ') ? note('notice', line) : [];
  }

  hopeless(): boolean {
    return this.#refusals >= HOPELESS_RETRIES;
  }

  end(exit: Exit): TurnResult {
    const canGrant = this.#turn.access === 'edit' && this.#deniedCommands.size > 0;
    return { ...this.#conclude(exit), ...(canGrant && { deniedCommands: [...this.#deniedCommands] }) };
  }

  #conclude(exit: Exit): TurnResult {
    const usage = this.#meter.usage();
    // A key that was refused from the start has certainly cost nothing.
    if (this.hopeless() && usage.inputTokens === 0) usage.usd ??= 0;

    const verdict = this.#result
      ? judgeResult(this.#result, this.#trouble)
      : this.hopeless()
        ? refusedKey()
        : judgeExit(exit, this.#session !== undefined);
    if (verdict.type === 'forgotten') return { verdict, usage };
    if (!this.#session) return { verdict, usage, conversation: this.#turn.conversation };

    const conversation = { id: this.#session, counted: this.#meter.counted() };
    const { arrears = 0 } = this.#turn.conversation ?? {};
    if (this.#result && usage.usd !== null) {
      return { verdict, usage: arrears > 0 ? { ...usage, settles: arrears } : usage, conversation };
    }
    const owed = arrears + Number(exit.code === HANDLED_SIGTERM && usage.usd === null);
    return { verdict, usage, conversation: owed > 0 ? { ...conversation, arrears: owed } : conversation };
  }

  #system(event: Fields): Activity[] {
    switch (event.subtype) {
      case 'init': {
        // A note that came too late for the last result starts another round.
        this.#result = undefined;
        const id = asText(event.session_id);
        if (!id || id === this.#session) return [];
        this.#session = id;
        return [{ type: 'conversation', id }];
      }
      case 'permission_denied':
        if (BY_RULE.includes(asText(event.decision_reason_type))) this.#forbidden.add(event.tool_use_id);
        return this.#deny(event);
      case 'api_retry':
        this.#refusals = event.error === 'authentication_failed' ? this.#refusals + 1 : 0;
        return note('notice', describeRetry(event));
      case 'model_fallback':
        return note('notice', asText(event.content));
      default:
        return [];
    }
  }

  #partial(event: Fields): Activity[] {
    if (event.type === 'message_start') {
      const message = asFields(event.message);
      this.#streamingMessage = asText(message.id);
      this.#refusals = 0;
      this.#meter.message(this.#streamingMessage, asFields(message.usage));
    } else if (event.type === 'message_delta') {
      this.#meter.message(this.#streamingMessage, asFields(event.usage));
      return [{ type: 'usage', usage: this.#meter.usage() }];
    }
    return [];
  }

  #assistant(event: Fields): Activity[] {
    const message = asFields(event.message);
    const fromSubagent = Boolean(event.parent_tool_use_id);
    if (!fromSubagent) {
      // A background task can wake the agent after a result, which is then not its last word.
      this.#result = undefined;
      this.#trouble.kind = asText(event.error);
    }
    // An API error is dressed as a message; the result repeats it.
    if (event.error) return [];

    this.#meter.message(asText(message.id), asFields(message.usage));
    return asList(message.content).flatMap((block) => {
      if (block.type === 'text' && !fromSubagent) return say(asText(block.text));
      if (block.type !== 'tool_use') return [];
      const call = this.#describe(block.name, block.input);
      this.#calls.set(asText(block.id), call);
      return note('tool', call);
    });
  }

  #limit(info: Fields): Activity[] {
    const exhausted = info.status === 'rejected' && !info.isUsingOverage;
    this.#trouble.resetsAt = (exhausted && asNumber(info.resetsAt) * 1000) || undefined;
    return info.status === 'allowed_warning' ? note('notice', "The subscription's usage limit is near.") : [];
  }

  #finish(result: Fields): Activity[] {
    this.#result = result;
    this.#hadResult = true;
    this.#meter.result(result);
    for (const { tool_name, tool_use_id, tool_input } of asList(result.permission_denials)) {
      const command = asText(asFields(tool_input).command).trim();
      if (tool_name === 'Bash' && command && !this.#forbidden.has(tool_use_id)) this.#deniedCommands.add(command);
    }
    const denials = asList(result.permission_denials).flatMap((denial) => this.#deny(denial));
    return [...denials, { type: 'usage', usage: this.#meter.usage() }];
  }

  /** Most denials are reported twice: as they happen, and in the result. */
  #deny(denial: Fields): Activity[] {
    const id = asText(denial.tool_use_id);
    if (this.#denied.has(id)) return [];
    this.#denied.add(id);
    return note('denied', this.#calls.get(id) ?? this.#describe(denial.tool_name, denial.tool_input));
  }

  #describe(tool: unknown, input: unknown): string {
    const fields = asFields(input);
    if (tool === 'Bash') return `$ ${asText(fields.command)}`;
    const subject = SUBJECTS.map((key) => asText(fields[key])).find(Boolean) ?? '';
    return `${asText(tool)} ${shortPath(subject, this.#turn.cwd)}`;
  }
}

function describeRetry({ error, error_status, attempt, max_retries }: Fields): string {
  const cause = error_status ? `HTTP ${asNumber(error_status)}, ${asText(error).replaceAll('_', ' ')}` : 'no answer';
  return `Retry ${asNumber(attempt)} of ${asNumber(max_retries)} (${cause})`;
}
