// Writes docs/reference.md from the JSON Schema of a plan. Usage: npm run reference
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

/** The field that makes a task one of its kind. */
const KINDS = 'prompt run ask value tasks checkpoint forEach reduce parallel loop race tournament plan planner'.split(
  ' ',
);

/** Where the manual says more. */
const TOPICS = {
  'agents.md#roles': 'agent agents instructions',
  'agents.md#permissions': 'permissions allow readonly',
  'agents.md#when-a-program-fails': 'stopAtLimit idleTimeout',
  'agents.md#a-fallback': 'fallback',
  'agents.md#tools': 'tools afterSpawn',
  'botmux.md#the-native-form': 'protocol',
  'checklists.md#tiny-boxes': 'boxesPerTurn',
  'landing.md#the-start': 'check newProject',
  'landing.md#worktrees': 'workspace setup setupInputs copy',
  'landing.md#the-queue': 'repairs',
  'landing.md#flaky-checks': 'rechecks',
  'landing.md#while-the-tip-is-red': 'red checkAt checkpoint',
  'landing.md#other-repositories': 'repo repos',
  'landing.md#the-closing-review': 'review',
  'machines.md#workers': 'labels',
  'machines.md#heavy-tasks': 'slots',
  'planning.md#tiers': 'tier',
  'planning.md#order': 'order section test redSection paths',
  'planning.md#warm-agents': 'fresh solo tasksPerAgent',
  'planning.md#checkpoints-and-halts': 'maxCheckpoints maxFailures',
  'planning.md#handoffs': 'handoff',
  'plans.md#results': 'returns expect output result',
  'plans.md#groups': 'tasks atomic',
  'plans.md#inputs': 'inputs',
  'plans.md#expressions': 'if retryIf',
  'plans.md#budget': 'budget',
  'plans.md#for-each-parallel-and-reduce': 'forEach parallel reduce',
  'plans.md#loop': 'loop',
  'plans.md#race-and-tournament': 'race tournament',
  'plans.md#sub-plans': 'plan planner',
  'plans.md#joins-and-conditions': 'needs join cancelUnneeded optional',
  'plans.md#waiting-for-another-run': 'waitsFor',
  'plans.md#gates': 'gate',
  'plans.md#send-backs': 'sendBack sendBacks',
  'plans.md#questions-and-approvals': 'ask approval',
  'plans.md#products': 'produces takes',
  'plans.md#cache': 'cache',
  'safety.md#the-sandbox': 'sandbox writable',
  'safety.md#protected-files': 'protect',
  'steering.md#the-edits': 'parked amendment context',
  'steering.md#replans': 'replans',
  'steering.md#notify': 'notify',
};

const code = (text) => `\`${text}\``;
const unique = (items) => [...new Set(items)];
const either = new Intl.ListFormat('en-GB', { type: 'disjunction' });
const both = new Intl.ListFormat('en-GB');

export function reference(plan) {
  const target = ($ref) => ($ref === '#' ? plan : plan.$defs[$ref.split('/').at(-1)]);
  const resolved = ({ $ref, ...own }) => ({ ...($ref && resolved(target($ref))), ...own });
  const formsOf = (schema) => {
    const { anyOf, type, ...rest } = resolved(schema);
    return anyOf?.flatMap(formsOf) ?? [type].flat().map((one) => ({ ...rest, type: one }));
  };
  const isTask = (schema) => schema.$ref === '#/$defs/task';

  function takes(schema) {
    if (isTask(schema)) return 'a task';
    const forms = formsOf(schema);
    if (forms.some(({ pattern }) => pattern?.includes('h|ms|m|s'))) return 'a duration';
    // YAML reads some text as a number or a boolean, so these two follow the string of a field for text.
    const isSpelling = (index) =>
      [1, 2].some((back) => forms[index - back]?.type === 'string' && forms[index - back + 1].type === 'number');
    const words = forms.flatMap((form, index) => {
      if (form.enum ?? 'const' in form) return (form.enum ?? [form.const]).map(code);
      if (isSpelling(index)) return [];
      if (form.type === 'object') return isTask(form.additionalProperties ?? {}) ? 'tasks by id' : 'a mapping';
      const numbers = { integer: 'a whole number', number: 'a number' };
      return { string: 'text', boolean: ['`true`', '`false`'], array: 'a list', ...numbers }[form.type] ?? 'any value';
    });
    return words.includes('any value') ? 'any value' : either.format(unique(words));
  }

  function row(name, schema, ...more) {
    const topic = Object.keys(TOPICS).find((page) => TOPICS[page].split(' ').includes(name));
    const label = topic ? `[${code(name)}](${topic})` : code(name);
    return `| ${[label, takes(schema), ...more, resolved(schema).description].join(' | ')} |`;
  }

  /** The rows for the fields of a field's mapping, at any depth. */
  function inner(path, schema) {
    if (isTask(schema) || path.endsWith('.tiers')) return [];
    return formsOf(schema).flatMap(({ properties = {}, additionalProperties, items }) => [
      ...Object.entries(properties).flatMap(([name, field]) => [
        [`${path}.${name}`, field],
        ...inner(`${path}.${name}`, field),
      ]),
      ...(additionalProperties ? inner(`${path}.NAME`, additionalProperties) : []),
      ...(items ? inner(path, items) : []),
    ]);
  }

  const table = (heads, rows) => [`| ${heads.join(' | ')} |`, `|${'---|'.repeat(heads.length)}`, ...rows].join('\n');
  const plain = (entries) =>
    table(
      ['Field', 'Takes', 'Meaning'],
      entries.map((entry) => row(...entry)),
    );

  const kinds = KINDS.map((kind) => [
    kind,
    formsOf(plan.$defs.task).find(({ required }) => required.includes(kind)).properties,
  ]);
  const fields = new Map(kinds.flatMap(([, properties]) => Object.entries(properties)));
  const kindsWith = (name) => kinds.flatMap(([kind, properties]) => (name in properties ? kind : []));
  const where = (name) => {
    const others = KINDS.filter((kind) => !kindsWith(name).includes(kind));
    if (others.length === 0) return 'On any task';
    if (others.length <= 2) return `On any task but ${both.format(others.map(code))}`;
    return kindsWith(name).length > 4 ? 'On a group or a construct' : `On ${both.format(kindsWith(name).map(code))}`;
  };
  const { tasks: _, ...settings } = plan.properties;
  const further = [...fields].filter(([name]) => !KINDS.includes(name));
  const places = unique(further.map(([name]) => where(name)));
  const nested = [...Object.entries(settings), ...further].flatMap(([name, schema]) => inner(name, schema));
  const merged = (path) => {
    const anyOf = nested.flatMap(([other, schema]) => (other === path ? schema : []));
    return [path, { anyOf, description: resolved(anyOf[0]).description }];
  };

  return `<!-- Written from the schema in src/plan/schema by \`npm run reference\`. -->

# Plan reference

Every field of a [native plan](plans.md). A duration is written \`500ms\`, \`30s\`, \`20m\` or \`1h30m\`, or as a number of seconds.
Paths are relative to the repository's root and stay inside it. A field that is \`true\` or \`false\` is false unless it says otherwise.

## The top of a plan

Beside \`tasks\`. Those above \`inputs\` are [settings](plans.md#settings), and may stand in \`slipway.yaml\` too.

${plain(Object.entries(settings))}

## Kinds of task

A task has exactly one of these. Those from \`forEach\` on are [constructs](plans.md#constructs).

${plain(KINDS.map((kind) => [kind, fields.get(kind)]))}

## Fields of a task

One that is also a setting overrides it.

${places.map((place) => `### ${place}\n\n${plain(further.filter(([name]) => where(name) === place))}`).join('\n\n')}

## Fields of mappings

${plain(unique(nested.map(([path]) => path)).map(merged))}
`;
}

if (process.argv[1] === fileURLToPath(import.meta.url))
  writeFileSync('docs/reference.md', reference(JSON.parse(readFileSync('dist/plan.schema.json', 'utf8'))));
