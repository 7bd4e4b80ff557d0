const JSON_START = /^\s*((\/\/|\/\*).*[\r\n]+)*(\{|\[\s*[{["\]])/;
const FENCED_PLAN = /^\s*```(ya?ml|json[cl]?)\s/;
const JSON_LINES = /^\{.*\}\r?\n\{/;
const FRONT_MATTER = /^---[ \t]*\r?\n(?:.*\r?\n)*?(?:---|\.\.\.)[ \t]*\r?\n(?=\s*\S)/;
const TASKS_MAPPING = /^tasks:\s*[\r\n] +(?![-*+] )\S.*:(\s|$)/m;
const MARKDOWN_AT_MARGIN = /[\r\n](```|~~~|([-*+]|\d+[.)]) +\[)/;

// Each of these matches one line.
const BOX = /^[\s>]*([-*+]|\d+[.)])\s+\[.?\]/;
const FENCE = /^\s*(```|~~~)/;
const SUBHEADING = /^#{2,6}\s/;
const CONTENT = /^\s*(?!---)[^\s#%]/;
const KEY = /^\s*["']?[\w$.-]+["']?\s*:(\s|$)/;
const TASKS_KEY = /^(tasks|[ \t]*"tasks"|'tasks')\s*:/m;
const TASK_FIELD = /(^\s|[{,])\s?["']?(prompt|run|ask)["']?:|\s(prompt|run|ask):|:\s+[|>][-+\d]*\s*$/;

/**
 * Tells a file's format from its look rather than by parsing it, so that a broken file gets its own format's errors.
 * A checkbox makes a checklist, unless it stands below a task's field, where it is part of a prompt,
 * or is indented in a file with a mapping of tasks, where it may be a list such as `- [1]`.
 */
export function detectFormat(text: string): 'native' | 'json-lines' | 'checklist' {
  if (JSON_LINES.test(text)) return 'json-lines';
  if (JSON_START.test(text) || isFencedPlan(text)) return 'native';
  const frontMatter = FRONT_MATTER.exec(text)?.[0] ?? '';
  const body = text.slice(frontMatter.length);
  const lines = outsideFences(body.split(/\r\n?|\n/));
  const firstBox = lines.findIndex((line) => BOX.test(line));
  const head = firstBox < 0 ? lines : lines.slice(0, firstBox);
  const has = (pattern: RegExp) => head.some((line) => pattern.test(line));
  const opensWithKey = KEY.test(head.find((line) => CONTENT.test(line)) ?? '');

  if (has(TASK_FIELD) && (opensWithKey || has(TASKS_KEY))) return 'native';
  if (opensWithKey && TASKS_MAPPING.test(body) && !MARKDOWN_AT_MARGIN.test(body)) return 'native';
  if (firstBox >= 0) return 'checklist';
  return TASKS_KEY.test(frontMatter) || (opensWithKey && (has(TASKS_KEY) || !has(SUBHEADING))) ? 'native' : 'checklist';
}

/** All of it stands in one fence, as when it was copied from a chat. */
function isFencedPlan(text: string): boolean {
  const whole = text.trim();
  return FENCED_PLAN.test(whole) && whole.indexOf('\n```') === whole.length - '\n```'.length;
}

function outsideFences(lines: string[]): string[] {
  let fenced = false;
  return lines.filter((line) => {
    if (FENCE.test(line)) fenced = !fenced;
    return !fenced;
  });
}

export const looksLikeJson = (text: string): boolean => /^\s*(\{|\/[/*])/.test(text);
