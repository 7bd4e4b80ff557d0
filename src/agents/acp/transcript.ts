import { PassThrough } from 'node:stream';
import type { PromptResponse, SessionUpdate, ToolCallUpdate } from '@agentclientprotocol/sdk';
import type { Activity, Exit, Transcript, Turn, TurnResult, Usage, Verdict } from '../agent.ts';
import { note, say, shortPath } from '../describe.ts';
import { asFields, asNumber } from '../json.ts';
import { cutShort } from '../verdicts.ts';
import { commandOf, permits } from './permissions.ts';
import type { Listener } from './session.ts';
import { judgeError } from './verdict.ts';

const LONGEST_MESSAGE = 1 << 20;
const MOST_NUDGES = 3;
const NUDGE =
  'That call was denied, and nobody is there to allow it. Go on with the task without it, or say what is in the way.';

/** One turn of an agent that speaks the Agent Client Protocol. */
export class AcpTranscript implements Transcript, Listener {
  readonly #output = new PassThrough();
  /** What is known of each call under way. An update holds only what has changed. */
  readonly #calls = new Map<string, ToolCallUpdate & { isLogged?: boolean }>();
  readonly #deniedCommands = new Set<string>();
  readonly #tokens = { inputTokens: 0, outputTokens: 0 };
  #log: (activity: Activity) => void = () => {};
  #session?: string;
  /** What the whole conversation has cost. */
  #total?: number;
  /** The agent's words since its last call, and that call if it was denied. */
  #message = '';
  #denial?: string;
  #nudges = 0;
  #verdict?: Verdict;

  constructor(
    readonly turn: Turn,
    readonly title: string,
    readonly signIn: string,
  ) {}

  readonly session: Transcript['session'] = async (input, log, halt) => {
    this.#log = log;
    try {
      // The SDK takes long to load, and most jobs have no use for it.
      const { converse } = await import('./session.ts');
      await converse({ input, output: this.#output }, this.turn, this, halt);
    } catch (error) {
      // Any other error is the connection's, and the program's exit says more.
      if (typeof (error as { code?: unknown }).code === 'number')
        this.#verdict = judgeError(error, this.title, this.signIn);
    }
  };

  read(line: string): Activity[] {
    if (!line.startsWith('{')) return line.trim() ? [{ type: 'output', text: line }] : [];
    this.#output.write(`${line}\n`);
    return [];
  }

  /** Both presets fill it with their own debugging. */
  readStderr = (): Activity[] => [];

  hopeless = (): boolean => false;

  end(exit: Exit): TurnResult {
    this.#output.end();
    const { conversation: earlier, cwd, access } = this.turn;
    const id = this.#session;
    const counted = { ...this.#tokens, usd: this.#total ?? this.#before ?? null };
    return {
      verdict: this.#verdict ?? cutShort(this.title, exit, id !== undefined),
      usage: this.#usage,
      conversation: id === undefined ? earlier : { id, cwd, counted },
      ...(access === 'edit' && this.#deniedCommands.size > 0 && { deniedCommands: [...this.#deniedCommands] }),
    };
  }

  opened(id: string): void {
    this.#session = id;
    this.#log({ type: 'conversation', id, cwd: this.turn.cwd });
  }

  notice = (text: string): void => this.#log({ type: 'notice', text });

  update(update: SessionUpdate): void {
    if (update.sessionUpdate === 'agent_message_chunk' && update.content.type === 'text')
      this.#message = (this.#message + update.content.text).slice(-LONGEST_MESSAGE);
    if (update.sessionUpdate === 'usage_update' && update.cost?.currency === 'USD') this.#total = update.cost.amount;
    if (update.sessionUpdate !== 'tool_call' && update.sessionUpdate !== 'tool_call_update') return;
    // OpenCode announces a call before it has its input.
    const { toolCallId, status } = this.#track(update, update.status !== 'pending');
    if (status === 'completed' || status === 'failed') this.#calls.delete(toolCallId);
  }

  /** It goes by the request's own words, as OpenCode asks twice about one call. */
  permits(request: ToolCallUpdate): boolean {
    const call = this.#track(request, true);
    if (permits(this.turn, call)) return true;
    const command = commandOf(call);
    if (command) this.#deniedCommands.add(command);
    this.#denial = this.#describe(call);
    note('denied', this.#denial).forEach(this.#log);
    return false;
  }

  answered({ stopReason, ...more }: PromptResponse): string | undefined {
    // Tokens are not a stable part of the protocol yet.
    const usage = asFields(asFields(more).usage);
    this.#tokens.inputTokens += asNumber(usage.inputTokens);
    this.#tokens.outputTokens += asNumber(usage.outputTokens);
    this.#log({ type: 'usage', usage: this.#usage });
    const answer = this.#takeMessage();
    // OpenCode ends its turn at a denial, in the middle of the work.
    const denial = stopReason === 'end_turn' && answer === '' && this.#denial;
    this.#denial = undefined;
    if (denial && this.#nudges++ < MOST_NUDGES) return NUDGE;
    if (stopReason === 'end_turn')
      this.#verdict = { type: 'answered', answer: denial ? `OUTCOME: cannot do - it was denied: ${denial}` : answer };
    else if (stopReason === 'cancelled') this.#verdict = { type: 'died', reason: `${this.title} cancelled its turn.` };
    else this.#verdict = { type: 'failed', reason: `${this.title} ended its turn with ${stopReason}.` };
    return undefined;
  }

  get #before(): number | null | undefined {
    const { conversation } = this.turn;
    return conversation?.id === this.#session ? conversation?.counted.usd : undefined;
  }

  get #usage(): Usage {
    return { ...this.#tokens, usd: this.#total === undefined ? null : Math.max(0, this.#total - (this.#before ?? 0)) };
  }

  #track(update: ToolCallUpdate, isWhole: boolean): ToolCallUpdate {
    const known = this.#calls.get(update.toolCallId);
    if (!known) {
      this.#takeMessage();
      this.#denial = undefined;
    }
    const call = { ...known, ...update, isLogged: known?.isLogged || isWhole };
    if (isWhole && !known?.isLogged) note('tool', this.#describe(call)).forEach(this.#log);
    this.#calls.set(update.toolCallId, call);
    return call;
  }

  #takeMessage(): string {
    const message = this.#message.trim();
    this.#message = '';
    say(message).forEach(this.#log);
    return message;
  }

  #describe(call: ToolCallUpdate): string {
    const [command, path] = [commandOf(call), call.locations?.[0]?.path];
    if (command !== undefined) return `$ ${command}`;
    return path ? `${call.kind ?? 'other'} ${shortPath(path, this.turn.cwd)}` : (call.title ?? 'a tool');
  }
}
