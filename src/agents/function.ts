/** An agent that lives in the program that drives the run. Its answer is the task's output; throwing fails the attempt. */
export type AgentFunction = (request: AgentRequest) => AgentAnswer | Promise<AgentAnswer>;

interface AgentRequest {
  task: string;
  prompt: string;
  /** The folder to work in. */
  cwd: string;
  /** Aborted when the run is stopped, or the attempt's time is up. */
  signal: AbortSignal;
  /** Those that its task enables. A call that is refused rejects with a `RefusalError`. */
  tools?: Partial<TaskTools>;
}

/** `ask`, `send_back` and `spawn` take effect once the function has returned. */
export interface TaskTools {
  ask(input: { question: string; options?: string[] }): Promise<string>;
  send_back(input: { target: string; reason: string }): Promise<string>;
  report(input: { summary: string; result?: unknown }): Promise<string>;
  spawn(input: { tasks: SubTask[] }): Promise<string>;
  note_write(input: { key: string; value: unknown }): Promise<string>;
  /** One note's value, or without a key an object of all. */
  note_read(input?: { key?: string }): Promise<unknown>;
}

type SubTask = { agent?: string; title?: string } & (
  | { prompt: string; readonly?: boolean; paths?: string[] }
  | { plan: unknown; format?: string }
);

/** Without `usage`, or with a null `usd`, the cost is unknown. */
type AgentAnswer =
  string | { answer: string; usage?: { inputTokens: number; outputTokens: number; usd: number | null } };
