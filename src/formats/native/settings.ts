import { shown } from '../../plan/fault.ts';
import type { AgentDefinition, Settings } from '../../plan/plan.ts';
import { adapterAgentSchema, commandAgentSchema, planSchema, settingsSchema } from '../../plan/schema.ts';
import { type Mapping, readFrom, type Source } from '../../plan/source.ts';
import type { Findings } from './findings.ts';
import { asLists, asMapping, readFields } from './mapping.ts';

const PLAN_ONLY = ['inputs', 'tasks'];
const anyAgentSchema = adapterAgentSchema.extend(commandAgentSchema.shape);

/** The settings at the top of a plan. */
export function planSettings(root: Mapping, findings: Findings): Settings {
  const fields = readFields(root, planSchema, { subject: '', findings, nested: ['agents', ...PLAN_ONLY] });
  return settingsOf(fields, root, findings);
}

/** The settings of `slipway.yaml`. */
export function fileSettings(source: Source, findings: Findings): Settings {
  if (source.kind === 'scalar' && source.value === null) return {};
  const root = asMapping(source, 'the file', 'a mapping of settings, such as `check: npm test`', findings);
  if (!root) return {};
  const misplaced = (field: string) =>
    PLAN_ONLY.includes(field) ? `\`${field}\` belongs in a plan file; this file holds settings only` : undefined;
  const fields = readFields(root, settingsSchema, { subject: '', findings, nested: ['agents'], misplaced });
  return settingsOf(fields, root, findings);
}

function settingsOf(fields: ReturnType<typeof settingsSchema.parse>, root: Mapping, findings: Findings): Settings {
  const { $schema: _, allow, copy, setupInputs, ...rest } = fields;
  const settings: Settings = { ...rest, ...asLists({ allow, copy, setupInputs }) };
  const source = root.entries.get('agents');
  const agents = source && asMapping(source, '`agents`', 'a mapping of names to agents', findings);
  if (agents) {
    settings.agents = Object.fromEntries(
      [...agents.entries].map(([name, agent]) => [name, agentOf(`agent ${shown(name)}`, agent, findings)]),
    );
  }
  return readFrom(root, settings);
}

function agentOf(subject: string, source: Source, findings: Findings): AgentDefinition {
  const mapping = asMapping(source, subject, 'a mapping, such as `{ command: ./agent.sh }`', findings);
  if (!mapping) return { command: '' };
  const isCommand = mapping.entries.has('command');
  if (isCommand === mapping.entries.has('use')) {
    findings.report(subject, mapping, 'give exactly one of `command` (a shell line) and `use` (claude or codex)');
  }
  const { command = '', use, ...options } = readFields(mapping, anyAgentSchema, { subject, findings });
  if (use) return { use, ...options };
  for (const field of isCommand ? Object.keys(options) : []) {
    const message = `\`${field}\` goes with \`use\`; put it into the command's own arguments`;
    findings.report(subject, mapping.entries.get(field) ?? mapping, message);
  }
  return { command };
}
