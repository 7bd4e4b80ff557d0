import { TASK_ID } from '../../plan/schema/values.ts';
import { shown } from '../../plan/wording.ts';
import { member } from '../foreign/cel.ts';
import type { Written } from '../native/document.ts';
import type { Effort } from './effort.ts';
import { Graph } from './graph.ts';
import type { Library } from './library.ts';
import type { Flow, Phase } from './schema.ts';

/** What a flow has from the flows around it. It is plain JSON, as a generated flow gets it during the run. */
export interface Heritage {
  /** The folder that holds `.pi`. */
  project?: string;
  hasGit?: boolean;
  agentScope?: Flow['agentScope'];
  /** The flows around it, which it may not run again, as `callerName` gives them. */
  callers: string[];
  /** The ids of the phases around it. */
  trail: string[];
  /** How many `def`s it stands in. */
  depth: number;
  /** It is a `def` itself, and not a file. */
  isDef?: boolean;
  /** An agent spawned it. Phases that name no agent get `agent`, or else the spawning one. */
  isSpawned?: boolean;
  agent?: string;
  /** It is read during the run, and so held to the limits of a generated plan too. */
  isLate?: boolean;
  /** It has the inputs ROOT_INPUT and CONTEXT_INPUT. */
  hasRoot?: boolean;
  hasContext?: boolean;
  /** An argument chose its root, which it may not leave. */
  isConfined?: boolean;
  inWorktree?: boolean;
  /** What its phases' ids begin with, once they are grafted. */
  graft?: string;
  /** The same among the run's own tasks, if it is grafted all the way up. */
  listAs?: string;
  /** The calling phase's cache, or that nothing may be reused. */
  cache?: Written | false;
}

/** A `def` may have the name of a saved flow. */
export const callerName = ({ name }: Flow, { isDef }: Heritage) => `${isDef ? 'def' : 'use'}:${name}`;

export const ROOT_INPUT = 'flow_root';
export const CONTEXT_INPUT = 'flow_context';

/** What the flows of one file have in common. */
export interface Shared {
  library: Library;
  notes: string[];
  /** The roles that the plan has to declare. */
  roles: Set<string>;
  sendBacks: number;
  effort: Effort;
}

/** The ids inside a phase hold `_`, so that they hide no phase. */
const INNER_ID = /^(branch|gate|loop)_/;

/** One flow, while it is translated. */
export class Frame {
  readonly flow: Flow;
  readonly heritage: Heritage;
  readonly shared: Shared;
  readonly graph: Graph;
  readonly concurrency: number;
  /** The phases that can block the flow, as they are written. */
  readonly gates: Phase[];
  /** The phases that some gate may send back. */
  readonly targets: Set<Phase>;
  /** The most calls that one of its phases makes at once. */
  widest = 1;
  readonly #ids = new Map<Phase, string>();
  readonly #ranks: Map<Phase, number>;
  readonly #readAsJson: Set<string | undefined>;

  constructor(flow: Flow, heritage: Heritage, shared: Shared) {
    this.flow = flow;
    this.heritage = heritage;
    this.shared = shared;
    this.graph = new Graph(flow.phases, shared.effort);
    this.gates = flow.phases.filter(canBlock);
    this.concurrency = width(flow.concurrency ?? 8);
    this.targets = new Set(flow.phases.flatMap((phase) => this.targetsOf(phase)));
    const { layers } = this.graph;
    const stages = this.concurrency === 1 ? layers.flat().map((phase) => [phase]) : layers;
    this.#ranks = new Map(stages.flatMap((stage, rank) => stage.map((phase) => [phase, rank])));
    const readings = JSON.stringify(flow.phases).matchAll(/steps\.([^.{}]+)\.json/g);
    this.#readAsJson = new Set(Array.from(readings, ([, id]) => id));
    const taken = new Set<string>();
    for (const phase of flow.phases) {
      let id = TASK_ID.test(phase.id) ? phase.id : phase.id.replace(/^\(|[/\s\p{Cc}]/gu, '_');
      while (taken.has(id) || INNER_ID.test(id) || /^\.+$/.test(id)) id = `_${id}`;
      taken.add(id);
      this.#ids.set(phase, id);
    }
  }

  /** The id of a phase's task. It differs only where the phase's own cannot be one. */
  id(phase: Phase): string {
    return this.#ids.get(phase) ?? phase.id;
  }

  /** In taskflow, a phase starts only when all of a lower rank have ended. */
  rank(phase: Phase): number {
    return this.#ranks.get(phase) ?? 0;
  }

  targetsOf(gate: Phase): Phase[] {
    return reworksOf(gate) > 0 ? this.graph.named(gate.dependsOn) : [];
  }

  task(phase: Phase): string {
    return member('tasks', this.id(phase));
  }

  /** An expression for a phase as the taskflow functions take it. */
  step(phase: Phase): string {
    return phase.type === 'approval' ? `taskflowApproval(${this.task(phase)})` : this.task(phase);
  }

  /** Whether anything may read `{steps.ID.json}`. */
  isReadAsJson({ id }: Phase): boolean {
    return this.heritage.graft !== undefined || this.#readAsJson.has(id);
  }

  note(phase: Phase | undefined, message: string): void {
    const path = [...this.heritage.trail, ...(phase ? [phase.id] : [])].join('/');
    this.shared.notes.push(path ? `phase ${shown(path)}: ${message}` : message);
  }
}

export const width = (concurrency: number) => Math.max(1, Math.floor(Math.min(concurrency, 2 ** 31)));

export const reworksOf = ({ type, onBlock, retry }: Phase) =>
  type === 'gate' && onBlock === 'retry' ? Math.floor(retry?.max ?? 1) : 0;

export const canBlock = ({ type }: Phase) => type === 'gate' || type === 'approval';
