import type { Progress } from '../../plan/constructs/repo.ts';
import type { Command } from '../../plan/edits/commands.ts';
import type { Plan, Settings } from '../../plan/plan.ts';
import type { Source } from '../../plan/source.ts';
import type { Task } from '../../plan/task.ts';
import type { Written } from '../native/document.ts';
import type { Findings } from '../syntax/findings.ts';

/** Another tool's JSON format. It has no runtime: its files are translated to the native form, and read as that. */
export interface ForeignFormat {
  name: string;
  /** Its files may be YAML too. */
  readsYaml?: boolean;
  /** Told by the top level alone, so that a broken file still gets its own format's errors. */
  recognises(root: Source): boolean;
  /** `cwd` is the folder that the plan is to run in. Undefined when it has reported a fault. */
  translate(root: Source, findings: Findings, cwd: string): Promise<Translation | undefined>;
  /** Whether a plan that an agent wrote, in no stated format, can only be in this one. */
  recognisesGenerated?(answer: string): boolean;
  /** For a plan that an agent wrote. Throws a PlanError with its faults. */
  translateGenerated?(answer: string, options: Record<string, unknown>, cwd: string): Promise<Translation>;
  /** Without it, the edits of its runs take native tasks. */
  nodes?: NodeForm;
}

/** How the nodes of an edit are written. */
export interface NodeForm {
  /** Throws a PlanError. What it needs is checked later, with the whole plan. */
  read(node: Written, live: Plan): Promise<Task>;
  /** With its present needs. */
  write(task: Task): Written;
  /** The task's id, for an id as the format writes it. */
  idOf?(id: string, live: Plan): string;
  /** What a replacement takes over from the task that it replaces. */
  inherit?(node: Written, old: Task, progress?: Progress): Written;
  /** The fields that give a node these deps, where they are more than the ids of tasks. */
  reparented?(task: Task, deps: string[]): Written | undefined;
  /** The fields of a node for a prompt and needs that are given on the command line. */
  fromWords?(prompt: string | undefined, needs: string[] | undefined): Written;
  /** What the user should know about a task that it has read. */
  notes?(task: Task, live: Plan): string[];
  /** An agent that the run does not know is a role, and no fault. */
  takesAnyRole?: boolean;
  /** The format's own reason against a command, if it has one. */
  refusal?(command: Command, before: Plan, after: Plan, statusOf: (id: string) => string): string | undefined;
}

export interface Translation {
  /** A native plan as it would be written. A Map keeps ids such as `2` and `1` in their order. */
  document: Written;
  defaults?: Settings;
  /** The line of each top-level task in the original. */
  lines: Map<string, number>;
  /** What each top-level task keeps for the format's `nodes`. */
  written?: Map<string, unknown>;
}
