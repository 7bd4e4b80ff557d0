import type { Steered } from '../../engine/text-edits/steer.ts';
import type { News } from '../../engine/views/news.ts';
import { indent } from './terminal.ts';

export function describeSteered({ run, state, changes, stops, notes }: Steered): string {
  const isDry = state === 'dry run';
  const lines = [
    ...changes,
    ...(stops.length > 0 ? [`This ${isDry ? 'would stop' : 'stops'} ${stops.join(', ')}. Work so far is saved.`] : []),
  ];
  const head =
    lines.length === 0
      ? `No task of run ${run} ${isDry ? 'would change' : 'has changed'}.`
      : `${isDry ? 'This would change' : 'Changed'} run ${run}:`;
  return [head, ...lines.map((line) => indent(line, 2)), ...notes].join('\n');
}

/** What a watcher is told of a save. The edit itself is in the run's own news. */
export function newsOfSave(file: string, outcome: Steered | Error): News[] {
  const texts =
    outcome instanceof Error
      ? [`${file} was not applied, and nothing has changed:\n${outcome.message}`]
      : outcome.notes;
  return texts.map((text) => ({ kind: 'warning', text }));
}
