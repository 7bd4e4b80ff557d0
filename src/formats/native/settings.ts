import type { AgentDefinition, Settings } from '../../plan/plan.ts';
import { adapterAgentSchema, commandAgentSchema, settingsSchema } from '../../plan/schema/settings.ts';
import { planSchema } from '../../plan/schema.ts';
import { type Mapping, readFrom, type Source, sourceAt } from '../../plan/source.ts';
import { shown } from '../../plan/wording.ts';
import type { Findings } from '../syntax/findings.ts';
import { inheritedOf } from './forms.ts';
import { asLists, asMapping, readFields } from './mapping.ts';

const anyAgentSchema = adapterAgentSchema.extend(commandAgentSchema.shape);

/** The settings of `slipway.yaml`. */
export function fileSettings(source: Source, findings: Findings): Settings {
  if (source.kind === 'scalar' && source.value === null) return {};
  const root = asMapping(source, 'the file', 'a mapping of settings, such as `check: npm test`', findings);
  if (!root) return {};
  const misplaced = (field: string) =>
    Object.hasOwn(planSchema.shape, field)
      ? `\`${field}\` belongs in a plan file; move it there, as this file holds settings only`
      : undefined;
  const fields = readFields(root, settingsSchema, { subject: '', findings, nested: ['agents'], misplaced });
  return settingsOf(fields, root, findings);
}

export function settingsOf(
  fields: ReturnType<typeof settingsSchema.parse>,
  root: Mapping,
  findings: Findings,
): Settings {
  const { $schema: _, allow, tools, cache, labels, copy, setupInputs, writable, protect, ...rest } = fields;
  const settings: Settings = {
    ...rest,
    ...inheritedOf({ allow, tools, cache, labels }),
    ...asLists({ copy, setupInputs, writable, protect }),
  };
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
  if (!mapping) return {};
  const has = (field: string) => mapping.entries.has(field);
  const report = (field: string, message: string) => findings.report(subject, sourceAt(mapping, [field]), message);
  if (has('command') && has('use'))
    report('use', 'give only one of `command` (a shell line) and `use` (an adapter, such as claude)');
  else if (has('command')) {
    for (const field of ['program', 'args', 'model', 'effort'].filter(has)) {
      report(field, `\`${field}\` goes with \`use\`; put it into the command's own arguments`);
    }
  } else if (!has('use')) {
    for (const field of ['program', 'args'].filter(has))
      report(field, `\`${field}\` goes with \`use\`; add \`use: claude\`, \`use: codex\` or \`use: acp\``);
  }
  const definition = readFields(mapping, anyAgentSchema, { subject, findings });
  if (definition.use === 'acp' && !has('program'))
    report('use', '`use: acp` needs `program`; add it, and its `args` if it takes any');
  return definition;
}
