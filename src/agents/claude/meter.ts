import { UNKNOWN_COST, type Usage } from '../agent.ts';
import { asFields, asNumber, type Fields } from '../json.ts';

const sum = (items: Fields[], ...keys: string[]) =>
  items.flatMap((item) => keys.map((key) => asNumber(item[key]))).reduce((a, b) => a + b, 0);

/**
 * Counts one turn of Claude Code. Tokens stream in with each message; dollars come only with a result, as a total
 * for the conversation. That total includes turns ended by SIGTERM, so the next result pays their arrears.
 */
export class ClaudeMeter {
  /** The usage of each message that no result has covered yet, by message id. */
  readonly #unsettled = new Map<string, Fields>();
  /** One entry for each model in each result. */
  readonly #settled: Fields[] = [];
  readonly #before: Usage;
  #conversationUsd: number | undefined;

  constructor(counted: Usage = UNKNOWN_COST) {
    this.#before = counted;
  }

  /** A message's counts are repeated, and only grow. */
  message(id: string, usage: Fields): void {
    const counts = this.#unsettled.get(id) ?? {};
    for (const [key, value] of Object.entries(usage)) counts[key] = Math.max(asNumber(counts[key]), asNumber(value));
    this.#unsettled.set(id, counts);
  }

  result(event: Fields): void {
    if (typeof event.total_cost_usd === 'number') this.#conversationUsd = event.total_cost_usd;
    if (!event.model_usage_since_last_result) return;
    // Unlike the result's `usage`, this includes subagents and compaction.
    this.#settled.push(...Object.values(asFields(event.model_usage_since_last_result)).map(asFields));
    this.#unsettled.clear();
  }

  /** This turn's share. */
  usage(): Usage {
    const messages = [...this.#unsettled.values()];
    return {
      inputTokens:
        sum(this.#settled, 'inputTokens', 'cacheReadInputTokens', 'cacheCreationInputTokens') +
        sum(messages, 'input_tokens', 'cache_read_input_tokens', 'cache_creation_input_tokens'),
      outputTokens: sum(this.#settled, 'outputTokens') + sum(messages, 'output_tokens'),
      usd: this.#usd(),
    };
  }

  /** What the next turn must leave out. */
  counted(): Usage {
    const { inputTokens, outputTokens } = this.usage();
    return {
      inputTokens: this.#before.inputTokens + inputTokens,
      outputTokens: this.#before.outputTokens + outputTokens,
      usd: this.#conversationUsd ?? this.#before.usd,
    };
  }

  #usd(): number | null {
    // Claude Code makes up a price for a model that it does not know.
    const guessed = this.#settled.some((model) => model.costBasis === 'unknown');
    if (this.#conversationUsd === undefined || guessed) return null;
    // The total falls behind when a process is killed before saving it.
    return Math.max(this.#conversationUsd - (this.#before.usd ?? 0), sum(this.#settled, 'costUSD'));
  }
}
