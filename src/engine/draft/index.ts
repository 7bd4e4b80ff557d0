import { existsSync, statSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { isWork } from '../../core/state.ts';
import { Proposal } from '../../formats/checklist/proposal.ts';
import { DRAFT, type List } from '../../formats/generated/draft.ts';
import { resolveCommit } from '../../git/objects.ts';
import { literal } from '../../plan/expressions/template.ts';
import type { Checklist, Plan, Settings } from '../../plan/plan.ts';
import { jobFiles } from '../../workers/folder.ts';
import type { Agent } from '../../workers/job.ts';
import type { Project } from '../project/home.ts';
import { settingsFor } from '../project/settings.ts';
import type { Run } from '../run/index.ts';
import { createRun } from '../start/create.ts';
import { goalPrompt, listPrompt } from './prompts.ts';

export type Brief = { goal: string } | (List & { checklist: Checklist });

const MOST_TASKS = 100;

/** Nothing is built, so whatever `slipway.yaml` says about building does not apply. */
const ONLY_LOOKS: Settings = {
  setup: false,
  check: false,
  notify: false,
  copy: [],
  cache: false,
  verbatim: false,
  handoff: false,
  tools: [],
};

/** Stores a run of one read-only planner, whose output is the text of the drafted file. Its lock is held. */
export async function createDraft(project: Project, brief: Brief, flags: Settings, standIn?: Agent) {
  // Nothing holds a command agent to reading, so it gets a worktree wherever there can be one.
  const hasCommit = project.checkout && (await resolveCommit(project.checkout, 'HEAD'));
  const list = 'goal' in brief ? undefined : brief;
  const prompt = 'goal' in brief ? goalPrompt(brief.goal) : promptForList(project, brief);
  const common = { id: 'draft', title: list ? 'Annotate the list' : 'Write a plan', needs: [] };
  const plan: Plan = {
    format: DRAFT,
    file: list?.file ?? '(goal)',
    settings: { ...ONLY_LOOKS, name: 'draft', workspace: hasCommit ? 'worktree' : 'here' },
    defaults: { repairs: 3 },
    inputs: {},
    notes: [],
    // This brings the list and its documents into the worktree, committed or not.
    checklist: hasCommit ? list?.checklist : undefined,
    tasks: [
      {
        ...common,
        kind: 'planner',
        format: DRAFT,
        formatOptions: list && { list: { file: list.file, text: list.text } },
        maxTasks: MOST_TASKS,
        body: [{ ...common, kind: 'prompt', prompt: literal(prompt), paths: [], readonly: true }],
      },
    ],
  };
  const settings = await settingsFor(project, plan, flags);
  return createRun(project, { plan, isFile: list !== undefined, settings, standIn });
}

function promptForList({ checkout, cwd }: Project, { file, text }: List): string {
  return listPrompt(relative(checkout?.root ?? cwd, resolve(cwd, file)), new Proposal(text, file).survey());
}

export const lacksAnnotations = ({ file, text }: List): boolean => new Proposal(text, file).wanted.size > 0;

/** Why a draft came to nothing, and the file with the last thing that its agent answered. */
export function troubleOf(run: Run): { reason?: string; answerFile?: string } {
  const works = [...run.state.nodes.values()].filter(isWork);
  const author = works.find(({ spec }) => spec.parent === 'draft');
  const answers = author
    ? Array.from({ length: author.attempts }, (_, index) => jobFiles(run.layout.attempt(author, index + 1)).answer)
    : [];
  return {
    reason: works.find(({ status }) => status === 'blocked' || status === 'failed')?.reason,
    answerFile: answers.findLast((file) => existsSync(file) && statSync(file).size > 0),
  };
}
