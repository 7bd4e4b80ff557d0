import { createRequire } from 'node:module';
import { Command, Option } from 'commander';
import { addSteeringCommands, withEditOptions } from './steering-commands.ts';

const { version } = createRequire(import.meta.url)('../../package.json');

// Loaded on use, so that each command pays only for itself.
const running = () => import('./commands/running.ts');
const looking = () => import('./commands/looking.ts');
const listing = () => import('./commands/listing.ts');
const planning = () => import('./commands/planning.ts');
const answering = () => import('./commands/answering.ts');
const finishing = () => import('./commands/finishing.ts');

export const program = new Command('slipway')
  .description('make for coding agents: a plan goes in, agents work in parallel, a green branch comes out')
  .version(version)
  .enablePositionalOptions()
  .exitOverride()
  .showHelpAfterError('Add --help for the usage.')
  .addHelpText(
    'after',
    `
Examples:
  slipway plan specs/001-billing/tasks.md
  slipway run specs/001-billing/tasks.md --setup "npm ci" --check "npm test"
  slipway run acme/shop#100 --check "npm test" --pr
  slipway logs T004 --follow
  slipway accept

RUN is by default this repository's latest run.
Exit status: 0 done, 1 not done, 2 bad input or usage, 3 waiting for a person.`,
  );

function command(usage: string, summary: string): Command {
  const created = program.command(usage).description(summary).version(version);
  // The version can be asked for after any command, and is listed once.
  created.options.at(-1)?.hideHelp();
  return created.option('--json', 'print one JSON value on stdout');
}
const taskCommand = (usage: string, summary: string) =>
  command(usage, summary).option('--run <run>', 'the run that the task is in');
const repeated = (value: string, earlier: string[] = []) => [...earlier, value];
const names = (value: string, earlier: string[] = []) => [...earlier, ...value.split(',').map((name) => name.trim())];

const planCommand = (usage: string, summary: string) =>
  command(usage, summary)
    .option('--agent <name>', 'claude, codex, gemini, opencode, or a name from `agents`')
    .option('--agent-command <cmd>', 'a shell line that does every prompt, which it gets on stdin')
    .option('--model <name>', "the agent's model")
    .option('--effort <level>', "the agent's reasoning effort")
    .option('--setup <cmd>', 'prepares a worktree, such as "npm ci"')
    .option('--no-setup', 'the project needs no setup')
    .option('--check <cmd>', 'must pass before work lands, such as "npm test"')
    .option('--no-check', 'land work unchecked')
    .option('--copy <glob>', 'an ignored file that each worktree needs (repeatable)', repeated)
    .option('--allow <cmd>', 'a command that agents may run besides setup and check (repeatable)', repeated)
    .option('--full-permissions', 'let agents run anything')
    .option('--budget <amount>', 'what agents may use, such as 20usd or "500k tokens" (repeatable)', repeated)
    .option('--stop-at-limit', "stop at an agent's first usage limit, and do not wait for its end")
    .option('--fallback <name>', 'the agent that takes over while another is at a limit, or down')
    .option('--sandbox', 'let agents, commands, setup and checks write only to their workspace')
    .option('--protect <glob>', 'files that no task changes without your approval (repeatable)', repeated)
    .option('--sign', "sign the branch's commits (default: as git's commit.gpgSign says)")
    .option('--no-sign', 'leave them unsigned')
    .option('--new-project', 'the plan creates the project, so setup and check need not work yet')
    .option('--notify <cmd>', 'gets an event as JSON on stdin when the run needs a person or ends')
    .option('--review', 'end with a review against the spec, by a fresh agent that can send work back')
    .option('--no-review', 'end with no review, whatever the settings say')
    .option('--jobs <n>', 'how many tasks work at once (default: 4)', Number)
    .addOption(
      new Option('--order <order>', 'keep sections in order and tests last, or only needs and shared paths').choices([
        'sections',
        'needs',
      ]),
    )
    .option('--only <part>', 'run only this, and what it needs: ids, a range, a section or a story (repeatable)', names)
    .option('--skip <part>', 'leave this out, with all that needs it (repeatable)', names)
    .option('--until <part>', 'leave out all that comes after this', names)
    .option('--optional', "run a checklist's optional tasks too")
    .option('--pause', 'ask before going past each checkpoint between sections')
    .option('--red-section <n>', 'this first section writes tests ahead of their code', Number)
    .option('--solo', 'one agent does all tasks, on the strongest model')
    .option('--no-solo', 'work in parallel, whatever the plan recommends')
    .option('--tasks-per-agent <n>', 'the most tasks that one conversation takes', Number)
    .option('--boxes-per-turn <n>', 'the most tiny boxes in one turn (default: 8, and 1 for a command)', Number)
    .option('--max-failures <n>', 'start nothing more once more tasks than this have failed', Number)
    .option('--verify', "for an epic: run the commands in each story's Verify section before it lands")
    .option('--input <k=v>', "a value for one of the plan's inputs (repeatable)", repeated);

program.commandsGroup('Run:');
planCommand('run <plan>', 'run a checklist, a plan file, or the GitHub epic OWNER/REPO#N')
  .option('--id <run>', 'a name for the run and its branch')
  .option('--pr', 'when the run comes to rest, push its branch, and open or update a pull request on GitHub')
  .addOption(
    new Option('--pr-each', 'for an epic: a pull request for each story, which is done once merged').conflicts('pr'),
  )
  .option('--auto-merge', 'with --pr-each: merge each one when its checks have passed')
  .option('--check-idle <minutes>', 'for an epic: a story that is silent this long is stalled (default: 30)', Number)
  .option('--node-validator <program>', 'has to accept each task that an edit adds or rewords')
  .option('--node-validator-timeout <seconds>', 'its time limit (default: 60)', Number)
  .option(
    '--temporal <address>',
    'have `slipway worker` processes do the work, through the Temporal server at HOST:PORT',
  )
  .option('--remote <name>', 'with --temporal: the git remote that the code travels by (default: origin)')
  .option('--worker-timeout <seconds>', 'with --temporal: how long a worker may be silent (default: 30)', Number)
  .option('--trace', 'send an OpenTelemetry span for each attempt and check')
  .option('--no-cache', 'run every task, even one that the cache has')
  .option('-y, --yes', 'ask nothing before starting: take the proposed setup, check and allowed commands')
  .option('--detach', 'leave the run going in the background')
  .option('--watch', 'apply each save of the plan file to the run; for an epic, stay until it is done')
  .option('--continue', "apply the file's changes to its latest run, or the one that --id names, and resume that")
  .action(async (plan, options) => (await running()).run(plan, options));
command('resume [run]', 'go on with a run, with the settings that it started with')
  .option('--retry', 'also give each failed or blocked task another attempt')
  .option('--pr', 'from now on, push its branch and open or update a pull request, as `run --pr` does')
  .option('--detach', 'leave the run going in the background')
  .option('--watch', 'apply the plan file as it is now, and each save of it; for an epic, stay until it is done')
  .action(async (run, options) => (await running()).resume(run, options));
command('stop [run]', 'stop the agents, save their work, and keep the run resumable').action(async (run, options) =>
  (await running()).stop(run, options),
);
command('worker', 'do the attempts and checks of runs that were started with --temporal')
  .option('--temporal <address>', "the Temporal server's HOST:PORT", process.env.TEMPORAL_ADDRESS || 'localhost:7233')
  .option('--slots <n>', 'how many attempts it makes at once, besides one check', Number, 2)
  .option('--label <name>', 'what tasks can ask for with `labels` (repeatable)', names)
  .option('--agent <name>', 'an agent that it offers (repeatable; default: all that are installed)', names)
  .action(async (options) => (await import('./commands/worker.ts')).worker(options));
planCommand('validate <plan>', 'report every fault of a plan').action(async (plan, options) =>
  (await planning()).validate(plan, options),
);
planCommand('plan <plan>', 'show what would run, in what order, and why')
  .addOption(new Option('--waves', 'lay it out in waves, batches and lanes').conflicts('mermaid'))
  .option('--mermaid', 'print its graph as a Mermaid flowchart')
  .action(async (plan, options) => (await planning()).plan(plan, options));
planCommand('simulate <plan>', 'forecast a run: its timeline, its critical path, and what more jobs would buy')
  .option('--startup <seconds>', 'what each new agent spends before its first task', Number)
  .option('--check-time <seconds>', 'what one check takes', Number)
  .option('--durations <file>', 'a JSON object of true seconds by task id')
  .action(async (plan, options) => (await import('./commands/simulate.ts')).simulate(plan, options));
command('draft <goal|checklist>', 'have an agent write a plan for a goal, or add tiers, paths and needs to a checklist')
  .option('--agent <name>', 'claude, codex, gemini, opencode, or a name from `agents`')
  .option('--agent-command <cmd>', 'a shell line that gets the prompt on stdin')
  .option('--model <name>', "the agent's model")
  .option('--effort <level>', "the agent's reasoning effort")
  .option('-o, --output <file>', 'where to write it (default: a new plan.yaml, or the checklist itself)')
  .option('-y, --yes', 'change the checklist, or replace the output file, without asking')
  .action(async (argument, options) => (await import('./commands/draft.ts')).draft(argument, options));
command('convert <plan>', 'print a plan of any format in the native form')
  .option('--input <k=v>', 'chooses a part of the file, such as a Task Master tag', repeated)
  .action(async (plan, options) => (await planning()).convert(plan, options));

program.commandsGroup('Look:');
command('status [run]', 'show where each task stands')
  .option('--summary', 'only its line of `list`, which is quick however large the run is')
  .action(async (run, options) =>
    options.summary ? (await listing()).summary(run, options) : (await looking()).status(run, options),
  );
command('list', "list this repository's runs").action(async (options) => (await listing()).list(options));
taskCommand('logs <task>', "show what a task's agent and checks did")
  .option('-f, --follow', 'go on until the task comes to rest')
  .option('--prompt', 'show the prompt of its last attempt instead')
  .action(async (task, options) => (await looking()).logs(task, options));
taskCommand('why <task>', 'say why a task is where it is').action(async (task, options) =>
  (await looking()).why(task, options),
);
taskCommand('diff [task]', 'show what the branch, or one task, changes')
  .option('--stat', 'only name the files')
  .action(async (task, options) => (await looking()).diff(task, options));
command('ui', 'serve the dashboard, for all runs on this machine')
  .option('--port <n>', 'the port on loopback (default: 4747, or any if that is taken)', Number)
  .option('--no-open', 'only print its address')
  .action(async (options) => (await import('./commands/dashboard.ts')).ui(options));
command('report [run]', 'write a run as one HTML file that needs no server')
  .option('-o, --output <file>', 'where to write it (default: RUN.html)')
  .action(async (run, options) => (await import('./commands/dashboard.ts')).report(run, options));
command('tick <owner/repo#n>', 'say what a GitHub epic should do next; it changes nothing')
  .option('--jobs <n>', 'how many stories work at once, unless a checkpoint says', Number, 4)
  .option('--check-idle <minutes>', "instead, report the ledger's stories that have been silent this long", Number)
  .action(async (epic, options) => (await import('./commands/tick.ts')).tick(epic, options));
program
  .command('events [run]')
  .description("print the run's history as JSON lines")
  .option('-f, --follow', 'go on for as long as the run is driven')
  .option('--after <seq>', 'only the events after this one')
  .addOption(new Option('--json').hideHelp())
  .action(async (run, options) => (await import('./commands/events.ts')).events(run, options));

program.commandsGroup('Answer:');
command('inbox', 'show what waits for a person')
  .option('--run <run>', 'only this run')
  .action(async (options) => (await answering()).inbox(options));
const answerCommand = (usage: string, summary: string) =>
  taskCommand(usage, summary)
    .option('--as <name>', 'who answers, for a question with `approvers` (default: your user name)')
    .option('--generation <n>', 'refuse if the task has been sent back since it asked in this generation', Number);
answerCommand('answer <task> <text>', 'answer a question, with text or one of its options').action(
  async (task, text, options) => (await answering()).answer(task, text, options),
);
answerCommand('approve <task> [note]', 'answer a question with yes').action(async (task, note, options) =>
  (await answering()).approve(task, note, options),
);
answerCommand('reject <task> [reason]', 'answer a question with no, which fails the task or sends work back').action(
  async (task, reason, options) => (await answering()).reject(task, reason, options),
);
withEditOptions(taskCommand('retry <task>', 'give a failed or blocked task another attempt'))
  .option('--as <file>', 'replace it, even while it runs, with the task in this YAML or JSON file')
  .action(async (task, options, retry) => {
    if (options.as) return (await import('./commands/editing.ts')).replace(task, options);
    if (options.dryRun || options.author) retry.error('error: --dry-run and --author go with --as');
    return (await answering()).retry(task, options);
  });
command('grant [task]', 'allow more of a budget; with no amount, one more round or send-back')
  .option('--run <run>', 'the run whose budget it is')
  .option('--usd <amount>', 'this many more dollars', Number)
  .option('--tokens <n>', 'this many more tokens', Number)
  .option('--calls <n>', 'this many more attempts by agents', Number)
  .option('--rounds <n>', 'this many more rounds of a loop', Number)
  .option('--send-backs <n>', 'this many more send-backs', Number)
  .action(async (task, options) => (await answering()).grant(task, options));

program.commandsGroup('Steer:');
addSteeringCommands(taskCommand);

program.commandsGroup('Finish:');
command('review [run]', 'have a fresh agent check the branch against the spec, and send back what falls short')
  .option('--detach', 'leave the run going in the background')
  .action(async (run, options) => (await import('./commands/review.ts')).review(run, options));
command('accept [run]', "bring the run's branch onto your own").action(async (run, options) =>
  (await finishing()).accept(run, options),
);
command('clean [run]', 'remove the worktrees and refs that finished runs left').action(async (run, options) =>
  (await finishing()).clean(run, options),
);

program.commandsGroup('Set up:');
program
  .command('demo [folder]')
  .description('build a small program in a new repository, with a replayed agent')
  .addOption(
    new Option('--agent <name>', 'a real agent, on your own account').choices([
      'claude',
      'codex',
      'gemini',
      'opencode',
    ]),
  )
  .action(async (folder, options) => (await import('./commands/demo.ts')).demo(folder, options));
command('init', "write a slipway.yaml with the project's obvious setup, check and allowed commands").action(
  async (options) => (await import('./commands/init.ts')).init(options),
);
command('doctor', 'check git, the agents and the settings')
  .option('--temporal <address>', 'also check the Temporal server at HOST:PORT, its workers and the git remote')
  .option('--remote <name>', 'with --temporal: the git remote that the code travels by (default: origin)')
  .action(async (options) => (await import('./commands/doctor.ts')).doctor(options));

program.commandsGroup('For agents:');
program
  .command('mcp')
  .description('let your own coding agent start and steer runs: an MCP server on stdio')
  .action(async () => (await import('./commands/mcp.ts')).mcp());
program
  .command('task [tool] [words...]')
  .description("call one of a working task's tools; `task --help` lists them")
  // It sorts its own words, as they are an agent's text.
  .helpOption(false)
  .allowUnknownOption()
  .passThroughOptions()
  .action(async (_tool, _words, _options, { args }) => (await import('./commands/tools.ts')).task(args));
