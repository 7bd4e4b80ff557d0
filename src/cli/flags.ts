import { type Command, Option } from 'commander';

// The flags that several commands share.

export const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];
export const names = (value: string, earlier: string[] = []): string[] => [
  ...earlier,
  ...value.split(',').map((name) => name.trim()),
];

export const withAgentFlags = <Some extends Command>(command: Some): Some =>
  command
    .option('--agent <name>', 'claude, codex, gemini, opencode, or a name from `agents`')
    .option('--agent-command <cmd>', 'a shell line that does every prompt, which it gets on stdin')
    .option('--model <name>', "the agent's model")
    .option('--effort <level>', "the agent's reasoning effort");

/** The settings of a plan, for the commands that read one. Flags that are added afterwards are listed first. */
export const withPlanFlags = <Some extends Command>(command: Some): Some =>
  withAgentFlags(
    command
      .option('--input <k=v>', "a value for one of the plan's inputs (repeatable)", repeated)
      .optionsGroup('Setup and check:')
      .option('--setup <cmd>', 'prepares a worktree, such as "npm ci"')
      .option('--no-setup', 'the project needs no setup')
      .option('--check <cmd>', 'must pass before work lands, such as "npm test"')
      .option('--no-check', 'land work unchecked')
      .option('--copy <glob>', 'an ignored file that each worktree needs (repeatable)', repeated)
      .option('--new-project', 'the plan creates the project, so setup and check need not work yet')
      .option('--verify', "for an epic: run the commands in each story's Verify section before it lands")
      .option('--review', 'end with a review against the spec, by a fresh agent that can send work back')
      .option('--no-review', 'end with no review, whatever the settings say')
      .option('--sign', "sign the branch's commits (default: as git's commit.gpgSign says)")
      .option('--no-sign', 'leave them unsigned')
      .optionsGroup('Agents:'),
  )
    .option('--fallback <name>', 'the agent that takes over while another is at a limit, or down')
    .option('--jobs <n>', 'how many tasks work at once (default: 4)', Number)
    .option('--solo', 'one agent does all tasks, on the strongest model')
    .option('--no-solo', 'work in parallel, whatever the plan recommends')
    .option('--tasks-per-agent <n>', 'the most tasks that one conversation takes', Number)
    .option('--boxes-per-turn <n>', 'the most tiny boxes in one turn (default: 8, and 1 for a command)', Number)
    .optionsGroup('Limits and permissions:')
    .option('--budget <amount>', 'what agents may use, such as 20usd or "500k tokens" (repeatable)', repeated)
    .option('--stop-at-limit', "stop at an agent's first usage limit, and do not wait for its end")
    .option('--max-failures <n>', 'start nothing more once more tasks than this have failed', Number)
    .option('--allow <cmd>', 'a command that agents may run besides setup and check (repeatable)', repeated)
    .option('--full-permissions', 'let agents run anything')
    .option('--sandbox', 'let agents, commands, setup and checks write only to their workspace')
    .option('--protect <glob>', 'files that no task changes without your approval (repeatable)', repeated)
    .option('--notify <cmd>', 'gets an event as JSON on stdin when the run needs a person or ends')
    .optionsGroup('What runs, and in what order:')
    .option('--only <part>', 'run only this, and what it needs: ids, a range, a section or a story (repeatable)', names)
    .option('--skip <part>', 'leave this out, with all that needs it (repeatable)', names)
    .option('--until <part>', 'leave out all that comes after this', names)
    .option('--optional', "run a checklist's optional tasks too")
    .addOption(
      new Option('--order <order>', 'keep sections in order and tests last, or only needs and shared paths').choices([
        'sections',
        'needs',
      ]),
    )
    .option('--pause', 'ask before going past each checkpoint between sections')
    .option('--red-section <n>', 'this first section writes tests ahead of their code', Number)
    .optionsGroup('Options:');

export const withEditFlags = <Some extends Command>(command: Some): Some =>
  command
    .addOption(new Option('--author <name>', 'who makes the edit (default: planner)').choices(['planner', 'monitor']))
    .option('--dry-run', 'show the change and what it would stop, and change nothing');
