import type { Verdict } from '../agent.ts';
import { oneLine } from '../describe.ts';
import { asFields, asNumber, asText } from '../json.ts';
import { CHECK_ACCOUNT, CHOOSE_MODEL, unusable } from '../verdicts.ts';

/** The protocol's own code for a missing login. */
const AUTH_REQUIRED = -32_000;

// Gemini CLI gives the HTTP status as the code, but 500 for whatever it does not know. OpenCode gives the provider's prose.
const REFUSED =
  /\b40[13]\b|unauthenticated|unauthorized|authentication|(invalid|incorrect|missing).{0,12}api.?key|api.?key.{0,20}(invalid|not valid|missing|expired)/i;
const UNPAID =
  /\b402\b|credit balance|insufficient.(quota|credit|balance|funds)|(account|organization).{0,30}(disabled|suspended|deactivated)/i;
const NO_SUCH_MODEL = /\b404\b|\bmodel\b.{0,60}(not.found|does not exist|not supported)|entity was not found/i;
const RATE_LIMIT = /\b429\b|rate.?limit|too many requests/i;
const USED_UP = /usage limit|(daily|monthly) (quota|limit)|exhausted your/i;
const TRANSIENT =
  /\b(408|429|50[0234]|529)\b|rate.?limit|too many requests|quota|exhausted|overloaded|unavailable|internal server error|timed out|(unable to|cannot) connect|fetch failed|ECONN|ENOTFOUND/i;

/** The verdict on a request that the agent answered with an error. */
export function judgeError(error: unknown, title: string, signIn: string): Verdict {
  const { code, message, data } = asFields(error);
  const said = oneLine(`${asText(message)} ${asText(asFields(data).details)}`);
  const told = `${asNumber(code) === 500 ? '' : asNumber(code)} ${said}`;
  // The counts and seconds of a rate limit would pass for statuses.
  const words = RATE_LIMIT.test(told) ? told.replace(/\b40\d\b/g, '') : told;
  if (UNPAID.test(words)) return unusable(title, said, CHECK_ACCOUNT);
  if (code === AUTH_REQUIRED || REFUSED.test(words)) return unusable(title, said, signIn);
  if (NO_SUCH_MODEL.test(words)) return unusable(title, said, CHOOSE_MODEL);
  const reason = `${title}: ${said}`;
  if (USED_UP.test(words)) return { type: 'unavailable', reason, until: resetIn(said), isLimit: true };
  return TRANSIENT.test(words) ? { type: 'unavailable', reason, until: resetIn(said) } : { type: 'failed', reason };
}

/** Reads "retry in 20.5s" and "will reset after 3h12m5s". */
function resetIn(said: string): number | undefined {
  const [, hours = 0, minutes = 0, seconds = 0] =
    /(?:retry|resets?|again) (?:in|after) (?:(\d+)h ?)?(?:(\d+)m(?!s) ?)?(?:([\d.]+)s)?/i.exec(said) ?? [];
  const wait = (Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds);
  return wait > 0 ? Date.now() + Math.ceil(wait * 1000) : undefined;
}
