import type { Billing } from '../../agents/agent.ts';
import { isNo, isYes } from '../../engine/actions/people.ts';
import { PlanError, RefusalError } from '../../engine/errors.ts';
import { forecast } from '../../engine/forecast/index.ts';
import { billingOf } from '../../engine/run/billing.ts';
import { type Intent, saveSettings, type Terms, termsOf } from '../../engine/start/terms.ts';
import { planView } from '../../engine/views/plan.ts';
import type { FullSettings } from '../../plan/defaults.ts';
import type { InputValue, Settings } from '../../plan/plan.ts';
import { ask } from '../ask.ts';
import { parseBudget } from '../budget.ts';
import { painterFor, plain, say } from '../print/terminal.ts';
import { describeTerms, type Outlook } from '../print/terms.ts';

interface Item {
  /** What it takes. */
  hint: string;
  read(text: string, now: FullSettings): Settings;
}

const unlessNone = (text: string) => (text === 'none' ? undefined : text);

const ITEMS: Record<string, Item> = {
  agent: {
    hint: 'claude, codex, gemini, opencode, or a name from `agents`',
    // A model that was chosen for one agent means nothing to another.
    read: (agent, now) => ({ agent, ...(agent !== now.agent && { model: undefined, effort: undefined }) }),
  },
  model: { hint: 'a name, or none', read: (text) => ({ model: unlessNone(text) }) },
  jobs: { hint: 'how many tasks work at once', read: (text) => ({ jobs: Number(text) }) },
  setup: { hint: 'a shell line, or none', read: (text) => ({ setup: unlessNone(text) ?? false }) },
  check: { hint: 'a shell line, or none', read: (text) => ({ check: unlessNone(text) ?? false }) },
  allow: { hint: 'COMMAND adds one, -COMMAND removes all that start so, or none', read: allowing },
  budget: {
    hint: 'such as $20, or 500k tokens, or both with a comma between, or none',
    read: (text, { budget: { sendBacks } = {} }) => {
      const caps = text === 'none' ? undefined : parseBudget(text.split(/,(?!\d)/));
      return { budget: sendBacks === undefined ? caps : { ...caps, sendBacks } };
    },
  },
  limit: { hint: 'stop or wait', read: (text) => ({ stopAtLimit: either(text, text === 'stop', text === 'wait') }) },
  review: { hint: 'yes or no', read: (text) => ({ review: either(text, isYes(text), isNo(text)) }) },
};

/** Shows what a run would start with until a person accepts it, and gives the settings that they saw. */
export async function agreeOn(intent: Intent, first: Terms, inputs: Record<string, InputValue>): Promise<FullSettings> {
  const paint = painterFor(process.stderr);
  const look = outlookReader(intent, inputs);
  let changes: Settings = {};
  let outlook = await look(first);
  const names = Object.keys(ITEMS).filter((name) => name !== 'review' || outlook.isChecklist);

  for (let isNew = true; ; ) {
    if (isNew) {
      say(`\n${paint('bold', `About to run ${plain(intent.plan.file)}`)}`);
      say(describeTerms(outlook, paint, process.stderr.columns || 80));
      say(paint('dim', '\nType a name to change it (as in "jobs 8"), "save" for slipway.yaml, or "q".'));
    }
    const [word, rest] = (await reply('Enter starts the run > ')).split(/\s+(.*)/);
    if (!word || (isYes(word) && !rest)) return outlook.settings;
    const name = word.toLowerCase();
    if (name === 'q' || name === 'quit' || isNo(name)) throw new RefusalError('Nothing was started.');
    const item = names.includes(name) ? ITEMS[name] : undefined;
    const text = item && (rest ?? (await reply(`${name} (${item.hint}) > `)));
    isNew = false;
    try {
      if (name === 'save') {
        const proposed = Object.entries(outlook.proposed).filter(([, value]) => value);
        saveSettings(intent.project, { ...Object.fromEntries(proposed), ...changes });
        say('Saved in slipway.yaml: what was proposed, and what you changed.');
      } else if (!item) throw new RefusalError(`Type one of ${names.join(', ')}, save or q.`);
      else if (name === 'agent' && intent.standIn)
        throw new RefusalError('--agent-command has named the agent. For another, type q and start without it.');
      else if (text) {
        const next = { ...changes, ...item.read(text, outlook.settings) };
        outlook = await look(await termsOf(intent, next));
        [changes, isNew] = [next, true];
      }
    } catch (error) {
      if (!(error instanceof RefusalError || error instanceof PlanError)) throw error;
      say(paint('yellow', plain(error.message)));
    }
  }
}

async function reply(question: string): Promise<string> {
  const text = await ask(question);
  if (text !== undefined) return text;
  say('');
  throw new RefusalError('Nothing was started.');
}

/** Each program is asked about its billing once. */
function outlookReader({ project, plan, standIn }: Intent, inputs: Record<string, InputValue>) {
  const asked = new Map<string, Billing>();
  return async (terms: Terms): Promise<Outlook> => {
    for (const { name, agent } of terms.settings.onWorkers ? [] : terms.agents)
      if (!asked.has(name)) asked.set(name, await billingOf(agent));
    const { settings, agents } = terms;
    const [main] = agents;
    const cast = { ...settings, agent: settings.agent ?? main?.name, hasStandIn: standIn !== undefined };
    return {
      ...terms,
      billings: agents.map(({ name }) => asked.get(name) ?? 'unknown'),
      tasks: planView(plan, cast).tasks,
      // With no room for more jobs, it plays the run only once.
      forecast: forecast(project, plan, { ...cast, maxJobs: settings.jobs }, { inputs, agent: main?.name }),
      isChecklist: plan.checklist !== undefined && !plan.checklist.status,
    };
  };
}

function allowing(text: string, { allow = [] }: FullSettings): Settings {
  if (text === 'none') return { allow: [] };
  if (!text.startsWith('-')) return { allow: [...new Set([...allow, text.replace(/^\+\s*/, '')])] };
  const unwanted = text.slice(1).trim();
  const kept = allow.filter((command) => !`${command} `.startsWith(`${unwanted} `));
  if (kept.length === allow.length)
    throw new RefusalError(`No allowed command starts with "${unwanted}". Type one as it is listed.`);
  return { allow: kept };
}

function either(text: string, isOn: boolean, isOff: boolean): boolean {
  if (!isOn && !isOff) throw new RefusalError(`"${text}" is neither choice. Type the name alone to see them.`);
  return isOn;
}
