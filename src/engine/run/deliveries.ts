import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Output } from '../../core/events.ts';
import type { Node } from '../../core/state.ts';
import type { Delivery, Surroundings } from '../../plan/running/delivery.ts';
import { writeWhole } from '../../system/files.ts';
import { jobFiles } from '../../workers/folder.ts';
import type { Layout } from '../project/home.ts';
import type { RunRecord } from './record.ts';

const MOST_IN_JOURNAL = 4000;

export function surroundingsOf(layout: Layout, { id, cwd, inputs }: RunRecord): Omit<Surroundings, 'state'> {
  return {
    inputs,
    run: { id, cwd, temp: layout.shared, data: layout.data },
    load: (output, node) => load(layout, output, node),
    keep: (delivery) => keep(layout, delivery),
  };
}

/** A task's whole text. */
export const outputOf = (layout: Layout, node: Node): string => load(layout, node.output, node).text;

function load(layout: Layout, output: Output | undefined, node: Node): Delivery {
  if (output?.file) return JSON.parse(readFileSync(join(layout.deliveries, output.file), 'utf8'));
  if (output?.cut) return { text: readFileSync(jobFiles(layout.attempt(node, node.attempts)).answer, 'utf8') };
  return { text: output?.text ?? '', result: output?.result };
}

/** A file is named after its content, so keeping one twice, as after a crash, changes nothing. */
function keep(layout: Layout, delivery: Delivery): Output {
  const { text, result, files, plan, handoff } = delivery;
  const content = JSON.stringify(delivery);
  if (content.length <= MOST_IN_JOURNAL && !files && !plan && !handoff) return { text, result };
  const file = `${createHash('sha256').update(content).digest('hex')}.json`;
  mkdirSync(layout.deliveries, { recursive: true });
  if (!existsSync(join(layout.deliveries, file))) writeWhole(join(layout.deliveries, file), content);
  return { text: text.slice(0, MOST_IN_JOURNAL), cut: text.length > MOST_IN_JOURNAL || undefined, file };
}
