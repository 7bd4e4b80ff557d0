import { z } from 'zod';
import { parseJson } from '../../plan/answers/returns.ts';
import { Markdown } from './markdown.ts';

const MARKER = /^\s*<!-- ap:structured-comment type="epic-run-state" -->/;
const OLD_FIELDS = ['plan', 'currentWave', 'totalWaves'];

const State = z.looseObject({
  concurrencyCap: z.int().positive().catch(0),
  stories: z.record(z.string(), z.looseObject({ status: z.unknown().optional() }).catch({})).catch({}),
});

export interface Checkpoint {
  cap: number;
  stories: number[];
  failed: number[];
}

export const isCheckpoint = (comment: string): boolean => MARKER.test(comment);

export function readCheckpoint(comment: string): Checkpoint | 'old shape' | 'unreadable' {
  const block = new Markdown(comment, 'The checkpoint').blocks.find(
    (one) => one.type === 'code' && one.lang?.toLowerCase() === 'json',
  );
  const state = State.safeParse(block?.type === 'code' && parseJson(block.value)).data;
  if (!state) return 'unreadable';
  if (OLD_FIELDS.some((field) => field in state)) return 'old shape';
  const stories = Object.keys(state.stories).filter((key) => /^[1-9]\d{0,9}$/.test(key));
  return {
    cap: state.concurrencyCap,
    stories: stories.map(Number),
    failed: stories.filter((key) => state.stories[key]?.status === 'failed').map(Number),
  };
}
