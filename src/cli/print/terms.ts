import type { Billing } from '../../agents/agent.ts';
import { BILLED } from '../../engine/run/billing.ts';
import { budgetBlindSpots } from '../../engine/start/cast.ts';
import type { Terms } from '../../engine/start/terms.ts';
import type { PlanEntry } from '../../engine/views/plan.ts';
import { count, type Paint, plain } from './terminal.ts';
import { joined, roughly } from './words.ts';

export interface Outlook extends Terms {
  /** One for each of `agents`. */
  billings: Billing[];
  tasks: PlanEntry[];
  forecast: { makespan: number; agents: number };
  isChecklist: boolean;
}

type Row = [name: string, value: string, ...remarks: (string | false | undefined)[]];

/** The rows that cannot be changed here. */
const FACTS = ['tasks', 'forecast'];

export function describeTerms(outlook: Outlook, paint: Paint, columns: number): string {
  const lines = rowsOf(outlook).flatMap(([name, value, ...remarks]) => [
    ...linesOf(plain(value), columns - 13).map(
      (line, index) =>
        `  ${paint(FACTS.includes(name) ? 'dim' : 'cyan', (index === 0 ? name : '').padEnd(8))}  ${line}`,
    ),
    ...remarks.flatMap((remark) => (remark ? paint('dim', `${' '.repeat(12)}${plain(remark)}`) : [])),
  ]);
  return lines.join('\n');
}

/** Breaks a list between its items. */
function linesOf(value: string, width: number): string[] {
  const lines: string[] = [];
  for (const item of value.split(/(?<=,) /)) {
    const fits = lines.length > 0 && `${lines.at(-1)} ${item}`.length <= width;
    lines.push(fits ? `${lines.pop()} ${item}` : item);
  }
  return lines;
}

function rowsOf(outlook: Outlook): Row[] {
  const { settings, proposed, agents, billings, tasks, forecast, isChecklist } = outlook;
  const { jobs, setup, check, review } = settings;
  const offered = (name: keyof Terms['proposed']) => (proposed[name] ? '  (proposed)' : '');
  const cast = agents.map(({ name, agent }, index) =>
    agent.type === 'command' ? `${name} (${agent.command})` : `${name}, ${BILLED[billings[index] ?? 'unknown']}`,
  );
  const isAnnotated = tasks.some(({ tier }) => tier !== undefined);
  return [
    ['agent', cast.join('; '), billings.includes('none') && 'Sign in first, unless it has a provider of your own.'],
    ['model', modelOf(outlook)],
    ['jobs', String(jobs)],
    [
      'tasks',
      tally(tasks),
      isChecklist && !isAnnotated && '`slipway draft` can add tiers, paths and needs to this list.',
    ],
    ['forecast', `about ${roughly(forecast.makespan)}, with ${count(forecast.agents, 'agent')} started`],
    ['setup', setup ? setup + offered('setup') : 'none'],
    ['check', check ? check + offered('check') : 'none, so work lands unchecked'],
    allowRow(outlook, offered('allow')),
    budgetRow(outlook),
    ['limit', settings.stopAtLimit ? 'stop at a usage limit' : 'wait out a usage limit'],
    ...(isChecklist
      ? [
          [
            'review',
            review
              ? 'a fresh agent reviews the finished branch'
              : 'no closing review ("review yes" has a fresh agent do one)',
          ] as Row,
        ]
      : []),
  ];
}

const isWork = ({ kind, done, leftOut, aside }: PlanEntry) =>
  kind !== 'group' && kind !== 'checkpoint' && !done && !leftOut && !aside;

function tally(tasks: PlanEntry[]): string {
  const stateOf = (task: PlanEntry) =>
    task.done ? 'ticked' : (task.aside?.kind ?? (task.leftOut ? 'left out' : isWork(task) && 'to do'));
  const states = tasks.map(stateOf);
  const named = [...new Set(['to do', ...states])].filter(Boolean);
  return joined(...named.map((name) => `${states.filter((state) => state === name).length} ${name}`));
}

function modelOf({ settings, agents, tasks }: Outlook): string {
  const usual = settings.model ?? agents[0]?.model ?? "the agent's own";
  const prompts = tasks.filter((task) => isWork(task) && (task.kind === 'prompt' || task.kind === 'step'));
  const models = [...new Set(prompts.map(({ model }) => model ?? usual))];
  const isByTier = prompts.some(({ tier, model }) => tier && model && model !== settings.model);
  return `${isByTier ? 'by tier: ' : ''}${models.join(', ') || usual}`;
}

function allowRow({ settings, agents }: Outlook, offered: string): Row {
  const { permissions, allow = [], setup, check } = settings;
  const uses = agents.flatMap(({ agent }) => (agent.type === 'adapter' ? agent.use : []));
  if (permissions === 'full' || uses.length === 0) return ['allow', 'any command'];
  const isOpen = allow.length > 0 || setup || check;
  return [
    'allow',
    allow.length > 0 ? allow.join(', ') + offered : 'nothing besides setup and check',
    uses.includes('codex') &&
      `Codex has no list: any command runs, in a sandbox ${isOpen ? 'with' : 'without'} the network.`,
  ];
}

function budgetRow({ settings: { budget = {} }, agents, billings }: Outlook): Row {
  const { usd, tokens, calls } = budget;
  const isSubscribed = billings.includes('subscription');
  const caps = joined(
    !!usd && `$${usd}${isSubscribed ? ' notional' : ''}`,
    !!tokens && `${tokens.toLocaleString('en')} tokens`,
    !!calls && count(calls, 'call'),
  );
  return [
    'budget',
    caps || 'none',
    isSubscribed && 'On a subscription, dollars are notional: API prices, not a bill.',
    ...budgetBlindSpots({ budget }, agents),
  ];
}
