import { INPUT_NAME } from '../../plan/input-types.ts';
import { shown } from '../../plan/wording.ts';
import { allOf, computed, constant, listOf, member, type Part, template } from '../foreign/cel.ts';
import { translateCondition } from './conditions.ts';
import type { Frame } from './frame.ts';
import { PLACEHOLDER } from './placeholders.ts';
import type { Phase } from './schema.ts';

/** What a placeholder stands for: something sure to be there, or what to look for it in. Undefined: never anything. */
export type Reading = Part | { source: string } | undefined;

/** The placeholders that only one part of a phase has. `false` leaves a placeholder to the phase. */
type Locals = (placeholder: string) => Reading | false;

/** Translates the texts and conditions of one phase. */
export class Scope {
  readonly frame: Frame;
  readonly phase: Phase;
  /** The phases that it reads, and that its dependencies alone would not make it wait for. */
  readonly awaited: Set<Phase>;
  readonly #locals: Locals;

  constructor(frame: Frame, phase: Phase, locals: Locals = () => false, awaited = new Set<Phase>()) {
    this.frame = frame;
    this.phase = phase;
    this.awaited = awaited;
    this.#locals = locals;
  }

  with(locals: Locals): Scope {
    return new Scope(this.frame, this.phase, locals, this.awaited);
  }

  note(message: string): void {
    this.frame.note(this.phase, message);
  }

  parts(text = ''): Part[] {
    return text.split(PLACEHOLDER).map((piece, index) => {
      if (index % 2 === 0) return piece;
      const reading = this.#read(piece) ?? `{${piece}}`;
      return isSource(reading) ? computed(`taskflowText(${reading.source}, "${piece}")`) : reading;
    });
  }

  template(text?: string): string {
    return template(this.parts(text));
  }

  /** An expression for what a placeholder names, or for null. */
  value(placeholder: string): string {
    const reading = this.#read(placeholder);
    if (isSource(reading)) return `taskflowValue(${reading.source}, ${constant(placeholder)})`;
    return typeof reading === 'object' ? reading.expression : constant(reading ?? null);
  }

  /** A condition: every placeholder in the text resolves. */
  resolves(text: string): string {
    const conditions = Array.from(text.matchAll(PLACEHOLDER), ([written, placeholder = '']) => {
      const reading = this.#read(placeholder);
      if (!isSource(reading)) return String(reading !== undefined);
      return `taskflowText(${reading.source}, "${placeholder}") != "${written}"`;
    });
    return allOf(conditions);
  }

  /** `malformed` is what taskflow makes of a syntax error in this field. */
  condition(field: string, text: string, malformed: boolean): string {
    const condition = translateCondition(text, (placeholder) => this.value(placeholder));
    if (condition !== undefined) return condition;
    this.note(`\`${field}\` is malformed, so it always counts as ${malformed}: ${shown(text)}`);
    return String(malformed);
  }

  #read(placeholder: string): Reading {
    const local = this.#locals(placeholder);
    if (local !== false) return local;
    const [head, name, field, ...rest] = placeholder.split('.');
    if (placeholder === 'previous.output') return this.#previous();
    if (name === undefined) return undefined;
    if (head === 'args') return this.#argument(name, field === undefined);
    const isStep = head === 'steps' && (field === 'json' || (field === 'output' && rest.length === 0));
    return isStep ? this.#step(name, field) : undefined;
  }

  #argument(name: string, isWhole: boolean): Reading {
    const argument = this.frame.flow.args?.[name];
    const hasDefault = argument?.default !== undefined;
    if (hasDefault && !INPUT_NAME.test(name)) {
      return { source: `${constant(name)} in inputs ? inputs : ${constant({ [name]: argument.default })}` };
    }
    const isSure = isWhole && argument?.type && (hasDefault || argument.required) && INPUT_NAME.test(name);
    if (!isSure) return { source: 'inputs' };
    return { expression: member('inputs', name), isText: ['string', 'relative-path'].includes(argument.type ?? '') };
  }

  #previous(): Reading {
    const { frame, phase } = this;
    const needs = frame.graph.needs(phase);
    const last = needs.at(-1);
    if (!last) return undefined;
    if (frame.graph.isDoneBefore(last, phase)) return computed(`${frame.step(last)}.output`);
    return { source: listOf(needs.map((need) => frame.step(need))) };
  }

  #step(id: string, field: string): Reading {
    const { frame, phase } = this;
    const other = frame.graph.byId.get(id);
    if (other && this.#sees(other)) {
      const isSure = field === 'output' && frame.graph.isDoneBefore(other, phase);
      return isSure ? computed(`${frame.step(other)}.output`) : { source: frame.step(other) };
    }
    const isGraft = (one: Phase) => one.type === 'expand' && one.expandMode === 'graft' && id.startsWith(`${one.id}-`);
    if (!other) frame.shared.effort.spend('steps', frame.flow.phases.length);
    const graft = other ? undefined : frame.flow.phases.find((one) => isGraft(one) && this.#sees(one));
    if (graft) {
      const [task, child] = [frame.task(graft), constant(id.slice(graft.id.length + 1))];
      return { source: `${task}.parts.filter(part, part.id == ${child} && ${task}.status == "done")` };
    }
    const why = other === phase ? '; a loop has {loop.lastOutput}' : ', as no such phase runs before this one';
    this.note(`{steps.${id}.${field}} never resolves${why}`);
    return undefined;
  }

  #sees(other: Phase): boolean {
    const { frame, phase } = this;
    if (frame.rank(other) >= frame.rank(phase)) return false;
    // A rework may pass over the phases between the two.
    if (frame.targets.size > 0 || !frame.graph.isBefore(other, phase)) this.awaited.add(other);
    return true;
  }
}

const isSource = (reading: Reading) => typeof reading === 'object' && 'source' in reading;
