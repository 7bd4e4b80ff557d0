import { settingsFor, vet } from '../../engine/project/settings.ts';
import { type Intent, type Terms, termsOf } from '../../engine/start/terms.ts';
import type { FullSettings } from '../../plan/defaults.ts';
import type { Settings } from '../../plan/plan.ts';
import { confirm, isAttended } from '../ask.ts';
import { plain, say } from '../print/terminal.ts';

/** Nothing that is proposed is taken without a person's word. */
export async function settle(
  intent: Intent,
  inputs: Record<string, string>,
  { yes }: { yes?: boolean },
): Promise<FullSettings> {
  const given = await settingsFor(intent.project, intent.plan, intent.flags);
  // Every fault is told at once, and before any question.
  vet(intent.plan, given, inputs, intent.standIn !== undefined);
  const terms = await termsOf(intent);
  const { allow = [] } = terms.proposed;
  if (yes) {
    if (allow.length > 0) say(plain(`Agents may also run: ${allow.join(', ')}`));
    return terms.settings;
  }
  if (isAttended() && terms.agents.length > 0) return (await import('./screen.ts')).agreeOn(intent, terms, inputs);
  if (isAttended()) return { ...given, ...(await offer(terms.proposed)) };
  if (allow.length > 0) {
    const some = `${allow.slice(0, 2).join(', ')}${allow.length > 2 ? ` and ${allow.length - 2} more` : ''}`;
    say(plain(`Agents may run no command but the setup and check. --yes allows ${some}; --allow names your own.`));
  }
  return given;
}

/** For a plan that pays no agent. */
async function offer(obvious: Terms['proposed']): Promise<Settings> {
  const chosen: Settings = {};
  for (const step of ['setup', 'check'] as const) {
    const command = obvious[step];
    if (!command) continue;
    chosen[step] = (await confirm(`No ${step} was given. Use "${command}"?`, true)) && command;
  }
  return chosen;
}
