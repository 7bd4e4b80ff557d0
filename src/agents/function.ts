/** An agent that lives in the program that drives the run. Its answer is the task's output; throwing fails the attempt. */
export type AgentFunction = (request: AgentRequest) => AgentAnswer | Promise<AgentAnswer>;

interface AgentRequest {
  task: string;
  prompt: string;
  /** The folder to work in. */
  cwd: string;
  /** Aborted when the run is stopped, or the attempt's time is up. */
  signal: AbortSignal;
}

/** Without `usage`, or with a null `usd`, the cost is unknown. */
type AgentAnswer =
  string | { answer: string; usage?: { inputTokens: number; outputTokens: number; usd: number | null } };
