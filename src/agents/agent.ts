import type { Writable } from 'node:stream';

/** What one turn cost. Input tokens include cached ones. `usd` is null when it is not known. */
export interface Usage {
  inputTokens: number;
  outputTokens: number;
  usd: number | null;
  /** How many earlier turns, whose cost was not known, `usd` covers too. */
  settles?: number;
}

export const UNKNOWN_COST: Readonly<Usage> = { inputTokens: 0, outputTokens: 0, usd: null };

/** All that is needed to go on with a conversation. It is stored in the journal. */
export interface Conversation {
  id: string;
  /** What earlier turns have already reported, for programs whose totals cover the whole conversation. */
  counted: Usage;
  /** How many earlier turns were stopped, and will have their cost in the next total. */
  arrears?: number;
  /** For programs that go on only in the folder where they began. */
  cwd?: string;
  /** The run's name for the agent whose it is. */
  agent?: string;
  /** The worker whose machine has it, in a run on many. */
  worker?: string;
}

/** One prompt, to be worked on until the agent stops. */
export interface Turn {
  prompt: string;
  cwd: string;
  /** A folder of this turn's own, outside `cwd`, for files that the program needs. */
  scratch: string;
  model?: string;
  effort?: string;
  /** `read` changes nothing; `edit` changes `cwd` and runs the commands in `allow`; `full` is unrestricted. */
  access: 'read' | 'edit' | 'full';
  /** The caller's sandbox holds its writes to its `access`. */
  isConfined?: boolean;
  /** Shell lines. Each command in them may be run, with further arguments too. */
  allow: string[];
  /** Shell lines that a person has seen. Each may be run only whole, and as written. */
  granted?: string[];
  conversation?: Conversation;
  /** The dollars after which a program that can do so ends the turn. */
  allowance?: number;
  /** Added to the system prompt. Give the same on every turn of a conversation: the programs keep the first. */
  instructions?: string;
  /** More folders that it may read and write, whatever its `access`. They are absolute, and exist. */
  folders?: string[];
  /** More folders that it may read. They are absolute. */
  readable?: string[];
  /** A stdio MCP server, whose tools it may call whatever its `access`. */
  toolServer?: { argv: string[]; env: Record<string, string> };
}

/** The name under which the programs know a turn's `toolServer`. */
export const TOOL_SERVER = 'slipway';

/** The one event stream that every agent is translated to. */
export type Activity =
  /** `say`: the agent's words. `tool`: a call, in one line. `output`: printed by a command. `notice`: a warning or a retry. */
  | { type: 'say' | 'tool' | 'denied' | 'output' | 'notice'; text: string }
  | { type: 'conversation'; id: string; cwd?: string }
  /** The turn's total so far. Each replaces the one before. */
  | { type: 'usage'; usage: Usage };

export interface Exit {
  code: number | null;
  signal: string | null;
  /** The last few kilobytes. */
  stderr: string;
}

export type Verdict =
  | { type: 'answered'; answer: string }
  /** `printed`: a command's stdout. `log`: the stderr and stdout of a command, or of an agent that is one. */
  | { type: 'failed'; reason: string; printed?: string; log?: string; timedOut?: boolean }
  /** It was killed, or ended without a final word. The conversation can go on. */
  | { type: 'died'; reason: string }
  /** A rate limit or an outage: not the task's fault. `until` is in epoch milliseconds. `isLimit`: a quota is used up. */
  | { type: 'unavailable'; reason: string; until?: number; isLimit?: boolean }
  /** Nothing will work until a person acts, as with a missing login. The reason holds the remedy. */
  | { type: 'unusable'; reason: string }
  /** It has used its `allowance`. The conversation can go on. */
  | { type: 'spent' }
  /** The program no longer has the conversation that it was asked to continue. */
  | { type: 'forgotten' };

export interface TurnResult {
  verdict: Verdict;
  /** This turn's share alone. */
  usage: Usage;
  conversation?: Conversation;
  /** The shell lines that it was denied, and that `granted` could let through. */
  deniedCommands?: string[];
}

export type Billing = 'key' | 'subscription' | 'cloud' | 'none' | 'unknown';

/** What a user has told their agent programs about commands. */
export interface Rule {
  /** The start of a command, or with `isExact` all of it. In a Claude Code rule it may hold a `*`. */
  command: string;
  isExact: boolean;
  /** False also for one that wants a person to be asked, as nobody is there. */
  allows: boolean;
}

/** How to talk to a program that reads its stdin throughout its turn. */
export interface Dialogue {
  /** What to write for the prompt or a note. `id` is a UUID. */
  message(id: string, text: string): string;
  /** Whether that message has become part of the conversation. */
  hasRead(id: string): boolean;
  /** True once stdin has to be closed. The program still works through what was written before. */
  isOver(): boolean;
}

/** Translates one turn's stdout. */
export interface Transcript {
  /** Without one, stdin takes the bare prompt. */
  dialogue?: Dialogue;
  /** For a protocol of requests and replies: holds the whole turn, and never rejects. The program is ended afterwards. */
  session?: (input: Writable, log: (activity: Activity) => void, halt: AbortSignal) => Promise<void>;
  read(line: string): Activity[];
  /** The same for a line of stderr, where some denials and warnings appear. */
  readStderr?(line: string): Activity[];
  /** True once waiting is pointless, as when a refused key is being tried again and again. The program is then ended. */
  hopeless(): boolean;
  end(exit: Exit): TurnResult;
}

/** How to drive one agent program. The caller starts the process, and writes the prompt to its stdin. */
export interface Adapter {
  /** The program's name for people. */
  title: string;
  /** The executable's usual name on PATH. */
  program: string;
  /** The command that installs it. */
  install: string;
  login?: {
    /** Arguments that make it say, without calling a model, whether it is signed in. */
    status: string[];
    /** Reads what that printed. */
    billing(printed: { stdout: string; stderr: string }, env: NodeJS.ProcessEnv): Billing;
  };
  /** The user's own, and those of the repository at `root`. */
  rules?(root: string): Rule[];
  /** What it does not report, or not in full. */
  unreported: ('usd' | 'tokens')[];
  /** Where it keeps its logins and conversations. A folder ends in a slash. */
  state(): string[];
  /** Variables whose presence bills an API key instead of a subscription. */
  keyVariables: string[];
  /** A note can reach it in the middle of a turn: its transcripts have a `dialogue`. */
  hearsNotes: boolean;
  /** `env` is laid over the caller's environment; an undefined value removes a variable. */
  launch(turn: Turn): { args: string[]; env?: Record<string, string | undefined> };
  transcript(turn: Turn): Transcript;
}
