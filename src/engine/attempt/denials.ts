import type { Verdict } from '../../core/events.ts';
import type { Work } from '../../core/state.ts';
import { readJson } from '../../system/files.ts';
import { jobFiles } from '../../workers/folder.ts';
import type { AttemptJob, AttemptReport } from '../../workers/job.ts';
import type { Run } from '../run/index.ts';
import type { Equipment } from './equipment.ts';

export const RULINGS = { task: 'allow-task', run: 'allow-run', deny: 'deny' };

/** A person cannot be expected to vouch for more than this. */
const [MOST_COMMANDS, LONGEST_COMMAND] = [10, 2000];

/** For an attempt that got nowhere: the question about the commands that it was denied, if any is still open. */
export function aboutDenials(run: Run, node: Work, { deniedCommands = [] }: AttemptReport): Verdict | undefined {
  if (deniedCommands.length === 0) return undefined;
  const { allowed, refused } = rulingsFor(run, node);
  const { action } = readJson<AttemptJob>(jobFiles(run.layout.attempt(node, node.attempts)).job) ?? {};
  const had = (action && 'agent' in action && action.granted) || [];
  // Another task's question was answered while this attempt was under way.
  if (deniedCommands.some((command) => allowed.includes(command) && !had.includes(command)))
    return { type: 'interrupted' };

  const commands = deniedCommands
    .filter((command) => command.length <= LONGEST_COMMAND && ![...allowed, ...refused].includes(command))
    .slice(-MOST_COMMANDS);
  if (commands.length === 0) return undefined;
  const question = [
    'Its agent stopped, as it may not run:',
    ...commands.map((command) => `  ${visible(command)}`),
    `Allow exactly ${commands.length === 1 ? 'that' : 'those'} for this task, or for the whole run?`,
  ].join('\n');
  return { type: 'asked', question, choice: { options: Object.values(RULINGS), commands } };
}

/** What a person has allowed the node's agent, and the words that tell it so. */
export function withRulings(run: Run, node: Work): Equipment {
  const { allowed, refused } = rulingsFor(run, node);
  const listed = (lead: string, commands: string[]) =>
    commands.length === 0 ? [] : [lead, ...commands.map((command) => command.replace(/^/gm, '    '))];
  const parts = [
    ...listed(
      'A person has allowed these commands, whatever an earlier denial said. Each passes only by itself, and exactly as written:',
      allowed,
    ),
    ...listed('A person has refused these commands. Do not try them, or the same by other means:', refused),
  ];
  if (parts.length === 0) return {};
  return { sections: [`## Permissions\n${parts.join('\n\n')}`], turn: { granted: allowed } };
}

function rulingsFor({ state }: Run, node: Work): { allowed: string[]; refused: string[] } {
  const isAllowed = new Map<string, boolean>();
  for (const { id, commands, text } of state.rulings) {
    if (text === RULINGS.task && id !== node.spec.id) continue;
    // What was allowed stays allowed, whatever another task is refused.
    for (const command of commands) isAllowed.set(command, isAllowed.get(command) || text !== RULINGS.deny);
  }
  const all = [...isAllowed.keys()];
  return { allowed: all.filter((one) => isAllowed.get(one)), refused: all.filter((one) => !isAllowed.get(one)) };
}

const UNSEEN = /(?! )[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}]/gu;

/** On one line, with every character that a terminal would hide or obey spelled out. */
function visible(command: string): string {
  if (!command.match(UNSEEN)) return `$ ${command}`;
  const spelled = JSON.stringify(command).replace(UNSEEN, (one) => `\\u{${one.codePointAt(0)?.toString(16)}}`);
  return `with escapes: ${spelled}`;
}
