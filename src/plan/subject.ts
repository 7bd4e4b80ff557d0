import type { NodeSpec, WorkSpec } from '../core/graph.ts';
import type { Step, Workspace } from './plan.ts';
import type { JsonSchema } from './returns.ts';

/** What a node stands for, with every default filled in. The core carries it unread, and the journal stores it. */
export interface Subject {
  title: string;
  /** The author wrote it. Otherwise it is one of Slipway's own checks. */
  authored: boolean;
  line?: number;
  /** The lines of the checklist that are ticked when it has landed. */
  ticks?: number[];
  steps?: Step[];
  action?: Action;
  /** A group's last child, added once the others are done. */
  closing?: WorkSpec;
}

export type Action = { workspace: Workspace; timeout: number; env: Record<string, string>; returns?: JsonSchema } & (
  | { run: string | string[] }
  | Prompt
);

export interface Prompt {
  prompt: string;
  agent: string;
  model?: string;
  effort?: string;
  access: 'read' | 'edit' | 'full';
  allow: string[];
}

export const subjectOf = (spec: NodeSpec): Subject => spec.task as Subject;

export const PREFLIGHT = 'slipway/preflight';
export const FINAL_CHECK = 'slipway/check';

export const JOBS = 'jobs';
/** Every agent's attempt is in this pool, which carries the run's budget. */
export const AGENTS = 'agents';
export const WORKTREES = 'worktrees';
export const agentPool = (agent: string): string => `agent ${agent}`;
