const pretty = (value) => `${JSON.stringify(value, null, 2)}\n`;

/** One small, sound file for each reader, by the format that its plan names. */
export const SAMPLES = {
  native: `name: shop
jobs: 2
inputs:
  area: { type: string, default: cart }
tasks:
  build:
    prompt: |
      Build the café's \${{ inputs.area }}.
      Keep it small.
    paths: [src/cart.ts]
    timeout: 10m
  each:
    needs: [build]
    forEach: [1, 2]
    do:
      run: npm test
  ship:
    needs: [each]
    if: tasks.build.output != ""
    ask: Ship it?
`,
  speckit: `# Tasks

## Phase 1: Setup

- [x] T001 Make the café's project
- [ ] T002 [P] Add src/cart.ts
- [ ] T003 [P] Add src/tax.ts

## Phase 2: Core

- [ ] T004 Add src/total.ts (depends on T002)
  - [ ] Round it
`,
  taskflow: pretty({
    name: 'shop',
    args: { area: { default: 'cart' } },
    phases: [
      { id: 'build', task: "Build the café's {args.area}." },
      { id: 'judge', type: 'gate', task: 'Judge {steps.build.output}', dependsOn: ['build'] },
      { id: 'ship', task: 'Ship it.', when: '{args.area} == cart', dependsOn: ['judge'], final: true },
    ],
  }),
  botmux: pretty({
    runId: 'shop',
    nodes: [
      { id: 'build', type: 'goal', goal: 'Build the café.', timeoutSec: 600 },
      { id: 'ship', type: 'goal', goal: 'Ship it.', depends: ['build'], inputs: [{ from: 'build' }] },
    ],
  }),
  onepipeline: pretty({
    schema_version: 2,
    name: 'shop',
    concurrency: 2,
    tasks: [
      { id: 'build', persona: 'engineer', task: 'Build the café.' },
      { id: 'ship', kind: 'human', task: 'Ship it.', deps: ['build'] },
    ],
  }),
  interlock: pretty({
    tasks: [
      {
        id: '1.1',
        group: 1,
        description: 'Build the café.',
        tier: 2,
        model: 'sonnet',
        isTestTask: false,
        paths: ['a.ts'],
      },
      { id: '2.1', group: 2, description: 'Test it.', tier: 1, model: 'haiku', isTestTask: true, dependsOn: ['1.1'] },
    ],
  }),
  taskmaster: pretty({
    master: {
      tasks: [
        { id: 1, title: 'Build the café', status: 'done', priority: 'high', dependencies: [] },
        { id: 2, title: 'Ship it', status: 'pending', dependencies: [1], subtasks: [{ id: 1, title: 'Pack' }] },
      ],
    },
  }),
  beads: [
    { id: 'b-1', title: 'Build the café', status: 'open', priority: 1, created_at: '2025-01-02T10:00:00Z' },
    { id: 'b-2', title: 'Ship it', status: 'open', dependencies: [{ depends_on_id: 'b-1', type: 'blocks' }] },
    { id: 'b-3', title: 'Plan it', status: 'closed', created_at: '2025-01-01T10:00:00Z' },
  ]
    .map((issue) => `${JSON.stringify(issue)}\n`)
    .join(''),
};

export const SETTINGS =
  'check: npm test\njobs: 2\ncopy: [.env]\nagents:\n  quick:\n    use: claude\n    model: haiku\n';

export const ENVELOPE = pretty({ version: 1, commands: [{ op: 'context', id: 'build', note: 'Mind the café.' }] });

/** What was read, less where it stood. */
export const meaning = (plan) =>
  JSON.parse(JSON.stringify(plan, (key, value) => (['line', 'file', 'notes'].includes(key) ? undefined : value)));
