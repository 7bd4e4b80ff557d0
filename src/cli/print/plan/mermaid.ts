import type { PlanEntry, PlanView } from '../../../engine/views/plan.ts';
import { clip } from '../terminal.ts';

/** Mermaid reads `#35;` as that character, so no title can end its label or become markup. */
const label = (text: string): string =>
  `"${clip(text, 60).replace(/[^\p{L}\p{N} .,/'…-]/gu, (one) => `#${one.codePointAt(0)};`)}"`;

/** The graph as a flowchart. A solid arrow is a stated need, and a dotted one is order that Slipway adds. */
export function mermaidOf({ tasks, checkpoints }: PlanView): string {
  const names = new Map([...tasks, ...checkpoints].map(({ id }, index) => [id, `n${index}`]));
  const members = new Map<string | undefined, PlanEntry[]>();
  for (const task of tasks) {
    const owner = names.has(task.partOf ?? '') ? task.partOf : undefined;
    if (!members.get(owner)?.push(task)) members.set(owner, [task]);
  }
  const shape = (task: PlanEntry): string[] => {
    const text = label(`${task.done ? '✓ ' : ''}${task.id}${task.title === task.id ? '' : ` ${task.title}`}`);
    const name = names.get(task.id);
    const inside = members.get(task.id);
    if (inside) return subgraph(`${name}[${text}]`, inside.flatMap(shape));
    return [name + (task.body ? `[[${text}]]` : task.kind === 'ask' ? `([${text}])` : `[${text}]`)];
  };

  const sections = new Map<string, string[]>();
  for (const task of members.get(undefined) ?? []) {
    const title = task.section.join(' › ');
    sections.set(title, [...(sections.get(title) ?? []), ...shape(task)]);
  }
  const gates = checkpoints.map((one) => ({ ...one, after: new Set(one.after), before: new Set(one.before) }));
  const arrow = (from: string, line: string, to: string) =>
    names.has(from) && names.has(to) ? `${names.get(from)} ${line} ${names.get(to)}` : [];
  const edges = tasks.flatMap(({ id, needs, inferred, after, sendBack = [] }) => {
    const own = new Set(members.get(id)?.map((member) => member.id));
    const added = new Set(inferred.map((need) => need.id));
    const isThroughGate = (source: string) => gates.some((gate) => gate.after.has(source) && gate.before.has(id));
    return [
      ...needs.flatMap((source) => {
        if (own.has(source) || (added.has(source) && isThroughGate(source))) return [];
        return arrow(source, added.has(source) ? '-.->' : '-->', id);
      }),
      ...after.flatMap((source) => (needs.includes(source) ? [] : arrow(source, '-. paths .->', id))),
      ...sendBack.flatMap((target) => arrow(id, '-. send back .->', target)),
    ];
  });
  const lines = [
    ...[...sections].flatMap(([title, shapes], index) =>
      title ? subgraph(`s${index}[${label(title)}]`, shapes) : shapes,
    ),
    ...checkpoints.flatMap(({ id, after, before, skipped }) => [
      `${names.get(id)}{{${label(skipped ? 'no check' : 'check')}}}`,
      ...after.flatMap((source) => arrow(source, '-.->', id)),
      ...before.flatMap((target) => arrow(id, '-.->', target)),
    ]),
    ...edges,
  ];
  return ['flowchart TD', ...lines.map((line) => `  ${line}`)].join('\n');
}

const subgraph = (head: string, lines: string[]): string[] => [
  `subgraph ${head}`,
  ...lines.map((line) => `  ${line}`),
  'end',
];
