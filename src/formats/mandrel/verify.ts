import { descendants } from '../checklist/blocks.ts';
import type { Markdown, Remark } from './markdown.ts';

/** mandrel writes the kind of test after a command. */
const TIER = /\s+\((?:unit|contract|e2e|validate)\)$/i;
const SHELLS = /^(?:sh|bash|shell|zsh)?$/i;
const SENTENCE = /^\p{Lu}\p{Ll}*[\s,:]/u;

/** The commands of a story's Verify section: its bullets, and its blocks of shell. */
export function verifyOf(body: Markdown): { commands: string[]; remarks: Remark[] } {
  const { blocks = [] } = body.section('verify') ?? {};
  const bullets = body.items(blocks, Infinity).map(({ line, text }) => ({ line, command: commandIn(text) }));
  const scripts = blocks
    .flatMap((block) => [block, ...descendants(block)])
    .flatMap((block) => (block.type === 'code' && SHELLS.test(block.lang ?? '') && block.value.trim()) || [])
    .map((script) => (script.includes('\n') ? `set -e\n${script}` : script).replace(/^\$ /gm, ''));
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
  return SENTENCE.test(text) || /^(?:manual:|```|~~~)|\n/i.test(text) ? undefined : text.replace(TIER, '');
}
