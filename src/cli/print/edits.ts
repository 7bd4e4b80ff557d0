import type { Edited } from '../../engine/edits/index.ts';
import type { Steered } from '../../engine/text-edits/steer.ts';
import type { News } from '../../engine/views/news.ts';
import { indent, lines } from './terminal.ts';

function effectsOf({ state, changes, stops }: Edited | Steered): string[] {
  const verb = state === 'dry run' ? 'would stop' : 'stops';
  return stops.length > 0 ? [...changes, `This ${verb} ${stops.join(', ')}. Work so far is saved.`] : changes;
}

export const describeEdited = (edited: Edited): string =>
  lines(
    edited.state === 'dry run' && 'A dry run, so nothing was changed. With the edit:',
    effectsOf(edited).join('\n'),
  );

export function describeSteered(steered: Steered): string {
  const { run, state, notes } = steered;
  const isDry = state === 'dry run';
  const effects = effectsOf(steered);
  const head =
    effects.length === 0
      ? `No task of run ${run} ${isDry ? 'would change' : 'has changed'}.`
      : `${isDry ? 'This would change' : 'Changed'} run ${run}:`;
  return [head, ...effects.map((line) => indent(line, 2)), ...notes].join('\n');
}

/** What a watcher is told of a save. The edit itself is in the run's own news. */
export function newsOfSave(file: string, outcome: Steered | Error): News[] {
  const texts =
    outcome instanceof Error
      ? [`${file} was not applied, and nothing has changed:\n${outcome.message}`]
      : outcome.notes;
  return texts.map((text) => ({ kind: 'warning', text }));
}
