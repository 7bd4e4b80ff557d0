import { acp, gemini, opencode } from './acp/presets.ts';
import type { Rule } from './agent.ts';
import { claude } from './claude/index.ts';
import { codex } from './codex/index.ts';

export const adapters = { claude, codex, gemini, opencode, acp };

export type AdapterName = keyof typeof adapters;

export const userRules = (root: string): Rule[] => Object.values(adapters).flatMap(({ rules }) => rules?.(root) ?? []);
