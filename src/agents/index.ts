import { acp, gemini, opencode } from './acp/presets.ts';
import { claude } from './claude.ts';
import { codex } from './codex.ts';

export const adapters = { claude, codex, gemini, opencode, acp };

export type AdapterName = keyof typeof adapters;
