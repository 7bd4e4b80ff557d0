import type { Exit, Verdict } from '../agent.ts';
import { asFields, asText, parseFields } from '../json.ts';
import { CHECK_ACCOUNT, CHOOSE_MODEL, cutShort, unusable } from '../verdicts.ts';

const TITLE = 'Codex';

// Codex reports errors in prose only.
const REMEDIES: [RegExp, string][] = [
  [
    /status:? 40[13]\b|(access|refresh) token|(log|sign) in again/i,
    'Run `codex login`, or set CODEX_API_KEY to a valid key.',
  ],
  [/Missing environment variable/, "Set it, or change the model provider in Codex's config.toml."],
  [/status:? 402\b|Quota exceeded|out of credits|spend cap|To use Codex with your|deactivated/i, CHECK_ACCOUNT],
  [/model_not_found|\bmodel\b.* (does not exist|not found|is not supported)/i, CHOOSE_MODEL],
];
const TRANSIENT =
  /usage limit|rate limit|status:? (408|429|5\d\d)\b|high demand|at capacity|overloaded|Connection failed|stream disconnected|timed out|reading the server response/i;

export function judgeError(message: string): Verdict {
  // A rejected request comes as the API's whole JSON body.
  const body = parseFields(message);
  const said = asText(asFields(body.error).message) || asText(body.detail) || message;

  const remedy = REMEDIES.find(([pattern]) => pattern.test(message))?.[1];
  if (remedy) return unusable(TITLE, said, remedy);
  if (!TRANSIENT.test(message)) return { type: 'failed', reason: `${TITLE}: ${said}` };
  const until = resetTime(message);
  const isLimit = /usage limit/i.test(message);
  return { type: 'unavailable', reason: `${TITLE}: ${said}`, ...(until && { until }), ...(isLimit && { isLimit }) };
}

export function judgeExit(exit: Exit, began: boolean): Verdict {
  return !began && exit.stderr.includes('thread/resume failed') ? { type: 'forgotten' } : cutShort(TITLE, exit, began);
}

/** Reads "try again at 3:05 PM", today in local time, or "try again at Jan 2nd, 2027 3:05 PM". */
function resetTime(message: string): number | undefined {
  const match = message.match(/try again at (?:(\w{3} \d+)\w\w(, \d{4}) )?(\d+:\d\d [AP]M)/i);
  if (!match) return undefined;
  const [, day, year, time] = match;
  // The seconds are left out, so only the end of that minute is safe.
  return Date.parse(`${day ? day + year : new Date().toDateString()} ${time}`) + 60_000;
}
