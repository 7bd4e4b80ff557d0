import { descendants } from '../checklist/blocks.ts';
import type { Markdown, Remark } from './markdown.ts';

/** mandrel writes the kind of test after a command. */
const TIER = /\s+\((?:unit|contract|e2e|validate)\)$/i;
const SHELLS = /^(?:sh|bash|shell|zsh)?$/i;
const SENTENCE = /^\p{Lu}\p{Ll}*[\s,:]/u;
const NO_COMMAND = /^(?:manual:|```|~~~|(?:n\/a|none|tbd)\.?$)|\n/i;
/** Outside code, GitHub does not show what stands in a tag or behind a link. */
const HIDING = /<[a-z/!?]|\][(:]/i;

/** The commands of a story's Verify section: its bullets, and its blocks of shell. */
export function verifyOf(body: Markdown): { commands: string[]; remarks: Remark[] } {
  const section = body.section('verify');
  if (!section) return { commands: [], remarks: [] };
  const { blocks } = section;
  const bullets = body.items(blocks, Infinity).map(({ line, text }) => ({ line, command: commandIn(text) }));
  const scripts = blocks
    .flatMap((block) => [block, ...descendants(block)])
    .flatMap((block) => (block.type === 'code' && SHELLS.test(block.lang ?? '') && block.value.trim()) || [])
    .map((script) => (script.includes('\n') ? `set -e\n${script}` : script).replace(/^\$ /gm, ''));
  if (bullets.length + scripts.length === 0)
    return {
      commands: [],
      remarks: [{ line: section.line, message: 'this section has no bullet or shell block to run' }],
    };
  return {
    commands: [...bullets.flatMap(({ command }) => command ?? []), ...scripts],
    remarks: bullets.flatMap(({ line, command }) =>
      command ? [] : { line, message: 'this is no command, so it is not run' },
    ),
  };
}

function commandIn(bullet: string): string | undefined {
  const text = bullet.replace(/^\[[ x]\]\s+/i, '');
  const [, code] = /^(?:run:? )?`([^`]+)`/i.exec(text) ?? [];
  if (code) return code.trim();
  return [SENTENCE, NO_COMMAND, HIDING].some((sign) => sign.test(text)) ? undefined : text.replace(TIER, '');
}
