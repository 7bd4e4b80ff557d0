import type { Plan, Spot, StatusField } from '../../plan/plan.ts';
import type { Mapping, Source } from '../../plan/source.ts';
import { shown } from '../../plan/wording.ts';
import type { Findings } from '../syntax/findings.ts';
import { described } from '../syntax/issues.ts';

/** A task tracker's file, in no particular format. */
export interface TaskFile extends Pick<Plan, 'format' | 'settings' | 'inputs'> {
  /** Each with the ids that its `needs` and `parent` name. Of equal priorities, the earlier goes first. */
  entries: Entry[];
  status: StatusField;
}

export interface Entry {
  id: string;
  title: string;
  /** What to do, in Markdown, without the title. */
  body: string;
  line: number;
  spot: Spot;
  standing: Standing;
  /** The lowest goes first. */
  priority: number;
  needs: { id: string; line?: number }[];
  parent?: string;
}

/** What is `held` is still to be done, but not now, so it holds up what needs it. What is `void` never is. */
export type Standing = { is: 'open' | 'done' } | { is: 'held' | 'void'; reason: string };

export const hasStatus = (is: 'held' | 'void', status: string): Standing => ({
  is,
  reason: `its status is ${shown(status)}`,
});

/** Reads an entry's fields, and reports those of a wrong type. A null is as good as none. */
export class Fields {
  readonly #source: Mapping;
  readonly #findings: Findings;

  constructor(source: Mapping, findings: Findings) {
    this.#source = source;
    this.#findings = findings;
  }

  /** A number is text too. */
  text(name: string): string | undefined {
    const value = this.#get(name);
    const text = value && textOf(value);
    if (value && text === undefined)
      this.#findings.report('', value, `\`${name}\` must be text, but it is ${described(value)}`);
    return text || undefined;
  }

  required(name: string): string | undefined {
    const value = this.#get(name);
    if (value && textOf(value) !== '') return this.text(name);
    this.#findings.report('', this.#source, `this task has no \`${name}\`; give it one`);
    return undefined;
  }

  list(name: string): Source[] {
    const value = this.#get(name);
    if (value && value.kind !== 'list')
      this.#findings.report('', value, `\`${name}\` must be a list, but it is ${described(value)}`);
    return value?.kind === 'list' ? value.items : [];
  }

  isSet(name: string): boolean {
    const value = this.#get(name);
    return value?.kind === 'scalar' && value.value === true;
  }

  /** Fields of prose, each under its heading. It may be written as a list of points. */
  prose(headings: Record<string, string>): string {
    const parts = Object.entries(headings).flatMap(([name, heading]) => {
      const value = this.#get(name);
      const points = value?.kind === 'list' ? value.items.map(textOf) : [undefined];
      const text = points.includes(undefined) ? this.text(name) : points.map((point) => `- ${point}`).join('\n');
      return text ? (heading ? `### ${heading}\n${text}` : text) : [];
    });
    return parts.join('\n\n');
  }

  #get(name: string): Source | undefined {
    const value = this.#source.entries.get(name);
    return value?.kind === 'scalar' && value.value === null ? undefined : value;
  }
}

/** A fraction keeps its spelling, which tells the id 31.10 from 31.1. */
export function textOf(source: Source): string | undefined {
  if (source.kind !== 'scalar' || !['string', 'number'].includes(typeof source.value)) return undefined;
  return Number.isSafeInteger(source.value) ? String(source.value) : source.text.trim();
}
