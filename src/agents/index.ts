import { claude } from './claude.ts';
import { codex } from './codex.ts';

/** In the order of preference when no agent is named. */
export const adapters = { claude, codex };

export type AdapterName = keyof typeof adapters;
