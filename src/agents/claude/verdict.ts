import type { Exit, Verdict } from '../agent.ts';
import { asNumber, asText, type Fields } from '../json.ts';
import { CHECK_ACCOUNT, CHOOSE_MODEL, cutShort, unusable } from '../verdicts.ts';

const TITLE = 'Claude Code';
const SIGN_IN = 'Run `claude auth login`, or set ANTHROPIC_API_KEY to a valid key.';

/** What the events before a result said about its failure. */
export interface Trouble {
  /** The `error` of the last assistant event. */
  kind?: string;
  /** When an exhausted subscription is renewed, in epoch milliseconds. */
  resetsAt?: number;
}

export const refusedKey = (): Verdict => ({
  type: 'unusable',
  reason: `${TITLE}'s login or key was refused. ${SIGN_IN}`,
});

export function judgeResult(result: Fields, { kind, resetsAt }: Trouble): Verdict {
  // `subtype` is "success" even when the API failed.
  if (!result.is_error) return { type: 'answered', answer: asText(result.result) };

  if (result.subtype === 'error_max_budget_usd') return { type: 'spent' };
  const errors = Array.isArray(result.errors) ? result.errors.join(' ') : '';
  const said = asText(result.result) || errors || asText(result.subtype);
  const status = asNumber(result.api_error_status);
  const startupFailure = asText(result.startup_failure_reason);

  if (startupFailure.startsWith('resume_')) return { type: 'forgotten' };
  if (startupFailure) return unusable(TITLE, said, 'Run `claude doctor`.');
  if (kind === 'authentication_failed' || status === 401 || status === 403) return unusable(TITLE, said, SIGN_IN);
  if (kind === 'billing_error' || status === 402 || /disabled/.test(asText(result.api_error))) {
    return unusable(TITLE, said, CHECK_ACCOUNT);
  }
  if (kind === 'model_not_found') return unusable(TITLE, said, CHOOSE_MODEL);

  const until = resetsAt ?? spendLimitEnd(said);
  const transient = kind === 'rate_limit' || kind === 'server_error' || status === 429 || status >= 500;
  const unreachable = result.terminal_reason === 'api_error' && /connect|timed out/i.test(said) && !status;
  if (until) return { type: 'unavailable', reason: `${TITLE}: ${said}`, until, isLimit: true };
  return { type: transient || unreachable ? 'unavailable' : 'failed', reason: `${TITLE}: ${said}` };
}

export function judgeExit(exit: Exit, began: boolean): Verdict {
  if (began || !exit.stderr.includes('cannot be used with root')) return cutShort(TITLE, exit, began);
  return {
    type: 'unusable',
    reason: `${TITLE} refuses full permissions to root. Run Slipway as another user, or list the commands in \`allow\`.`,
  };
}

/** An API key's monthly spend limit is a 400 that names its end in prose. */
function spendLimitEnd(said: string): number | undefined {
  const [, day, time] = said.match(/regain access on (\d{4}-\d\d-\d\d) at (\d\d:\d\d) UTC/) ?? [];
  return day ? Date.parse(`${day}T${time}Z`) : undefined;
}
