import { createRequire } from 'node:module';
import { Option } from 'commander';
import { names, repeated, withAgentFlags, withEditFlags, withPlanFlags } from './flags.ts';
import { topHelp, Verb } from './help.ts';

const { version } = createRequire(import.meta.url)('../../package.json');

// Loaded on use, so that each command pays only for itself.
const planning = () => import('./commands/planning.ts');
const driving = () => import('./commands/driving.ts');
const looking = () => import('./commands/looking.ts');
const listing = () => import('./commands/listing.ts');
const answering = () => import('./commands/answering.ts');
const editing = () => import('./commands/editing.ts');
const finishing = () => import('./commands/finishing.ts');

const LIST = 'specs/001-billing/tasks.md';

export const program = new Verb('slipway')
  .description('make for coding agents: a plan goes in, agents work in parallel, a green branch comes out')
  .version(version)
  .enablePositionalOptions()
  .exitOverride()
  // A mistake on the line is told like any other refusal.
  .configureOutput({ outputError: () => {} })
  .addHelpText(
    'after',
    `
Examples:
  slipway plan ${LIST}
  slipway run ${LIST} --setup "npm ci" --check "npm test"
  slipway logs T004 --follow
  slipway accept

\`slipway COMMAND --help\` has options and examples. --version has the version.
A command takes this repository's latest run, unless you name another.
Exit status: 0 done, 1 not done, 2 bad input or usage, 3 waiting for a person.`,
  );
program.helpInformation = () => topHelp(program);

function bare(usage: string, description: string): Verb {
  const created = (program.command(usage) as Verb).description(description).version(version);
  // The version can be asked for after any command, and is listed once.
  created.options.at(-1)?.hideHelp();
  return created;
}
const command = (usage: string, description: string) =>
  bare(usage, description).option('--json', 'print one JSON value on stdout');
const planCommand = (usage: string, description: string) => withPlanFlags(command(usage, description));
const taskCommand = (usage: string, description: string) =>
  command(usage, description).option('--run <run>', 'the run that the task is in (default: the latest)');
const answerCommand = (usage: string, description: string) =>
  taskCommand(usage, description)
    .option('--as <name>', 'who answers, for a question with `approvers` (default: your user name)')
    .option('--generation <n>', 'refuse the answer if a send-back has taken the task past generation n', Number);
const editCommand = (usage: string, description: string) => withEditFlags(taskCommand(usage, description));
const send = async (commands: object[], options: object) => (await editing()).send(commands, options);

program.commandsGroup('Prepare:');
command('doctor', 'check git, the settings, and each agent and its login; it calls no model')
  .summary('check git, the agents and the settings')
  .examples('', '--temporal localhost:7233')
  .option('--temporal <address>', 'also check the Temporal server at HOST:PORT, its workers and the git remote')
  .option('--remote <name>', 'with --temporal: the git remote that the code travels by (default: origin)')
  .action(async (options) => (await import('./commands/doctor.ts')).doctor(options));
command('init', "write a slipway.yaml with the project's obvious setup, check and allowed commands")
  .examples('')
  .action(async (options) => (await import('./commands/init.ts')).init(options));
withAgentFlags(
  command(
    'draft <goal|checklist>',
    'have an agent write a plan for a goal, or add tiers, paths and needs to a checklist',
  ),
)
  .examples('"Add invoices, with an API and tests" -o invoices.yaml', LIST)
  .option('-o, --output <file>', 'where to write it (default: a new plan.yaml, or the checklist itself)')
  .option('-y, --yes', 'change the checklist, or replace the output file, without asking')
  .action(async (argument, options) => (await import('./commands/draft.ts')).draft(argument, options));
planCommand('validate <plan>', 'report every fault of a plan')
  .examples('plan.yaml', 'plan.yaml --input currency=EUR --json')
  .action(async (plan, options) => (await planning()).validate(plan, options));
planCommand('plan <plan>', 'show what would run, in what order, and why')
  .summary('show what would run, in what order, and why')
  .examples(LIST, `${LIST} --only US1`, 'plan.yaml --mermaid')
  .addOption(new Option('--waves', 'lay it out in waves, batches and lanes, as interlock would').conflicts('mermaid'))
  .option('--mermaid', 'print its graph as a Mermaid flowchart')
  .action(async (plan, options, { parent }) => (await planning()).plan(plan, options, parent.args.slice(1)));
planCommand('simulate <plan>', 'forecast a run: its timeline, its critical path, and what more jobs would buy')
  .examples(LIST, `${LIST} --jobs 8 --order needs`)
  .option('--startup <seconds>', 'what each new agent spends before its first task', Number)
  .option('--check-time <seconds>', 'what one check takes', Number)
  .option('--durations <file>', 'a JSON object of true seconds by task id')
  .action(async (plan, options) => (await import('./commands/simulate.ts')).simulate(plan, options));
command('convert <plan>', 'print a plan of any format in the native form')
  .examples('flow.json > plan.yaml', '.taskmaster/tasks/tasks.json --input tag=billing')
  .option('--input <k=v>', 'chooses a part of the file, such as a Task Master tag', repeated)
  .action(async (plan, options) => (await planning()).convert(plan, options));
bare('demo [folder]', 'build a small program in a new repository, with a replayed agent that spends nothing')
  .examples('', 'tabulate --agent claude')
  .addOption(
    new Option('--agent <name>', 'a real agent, on your own account').choices([
      'claude',
      'codex',
      'gemini',
      'opencode',
    ]),
  )
  .action(async (folder, options) => (await import('./commands/demo.ts')).demo(folder, options));

program.commandsGroup('Run:');
planCommand('run <plan>', 'run a checklist, a plan file, or the GitHub epic OWNER/REPO#N')
  .summary('run a checklist, a plan file, or an epic OWNER/REPO#N')
  .examples(
    `${LIST} --setup "npm ci" --check "npm test"`,
    `${LIST} --only T001-T012 --budget 20usd`,
    `${LIST} --continue`,
    'plan.yaml --agent codex --input currency=EUR --detach',
    'acme/shop#100 --check "npm test" --pr',
  )
  .option('--id <run>', 'a name for the run and its branch')
  .option('-y, --yes', 'ask nothing before starting: take the proposed setup, check and allowed commands')
  .option('--detach', 'leave the run going in the background')
  .option('--watch', 'apply each save of the plan file to the run; for an epic, stay until it is done')
  .option('--continue', "apply the file's changes to its latest run, or the one that --id names, and resume that")
  .option('--no-cache', 'run every task, even one that the cache has')
  .option('--node-validator <program>', 'has to accept each task that an edit adds or rewords')
  .option('--node-validator-timeout <seconds>', 'its time limit (default: 60)', Number)
  .optionsGroup('GitHub:')
  .option('--pr', 'when the run comes to rest, push its branch, and open or update a pull request')
  .addOption(
    new Option('--pr-each', 'for an epic: a pull request for each story, which is done once merged').conflicts('pr'),
  )
  .option('--auto-merge', 'with --pr-each: merge each one when its checks have passed')
  .option('--check-idle <minutes>', 'for an epic: a story that is silent this long is stalled (default: 30)', Number)
  .optionsGroup('Many machines:')
  .option('--temporal <address>', 'have `slipway worker` processes do the work, through the server at HOST:PORT')
  .option('--remote <name>', 'with --temporal: the git remote that the code travels by (default: origin)')
  .option('--worker-timeout <seconds>', 'with --temporal: how long a worker may be silent (default: 30)', Number)
  .option('--trace', 'send an OpenTelemetry span for each attempt and check')
  .action(async (plan, options) => (await import('./commands/run.ts')).run(plan, options));
command('resume [run]', 'go on with a run, with the settings that it started with')
  .summary('go on with a run')
  .examples('', '001-billing --retry --detach')
  .option('--pr', 'from now on, push its branch and open or update a pull request, as `run --pr` does')
  .option('--jobs <n>', 'this time, let fewer tasks work at once than the run started with', Number)
  .option('--retry', 'also give each failed or blocked task another attempt')
  .option('--detach', 'leave the run going in the background')
  .option('--watch', 'apply the plan file as it is now, and each save of it; for an epic, stay until it is done')
  .action(async (run, options) => (await driving()).resume(run, options));
command('stop [run]', 'stop the agents, save their work, and keep the run resumable')
  .summary('stop the agents, and save their work')
  .examples('', '001-billing')
  .action(async (run, options) => (await driving()).stop(run, options));
command('worker', 'do the attempts and checks of runs that were started with --temporal')
  .examples('--temporal build.example.com:7233 --slots 4', '--label gpu --agent claude')
  .option('--temporal <address>', "the Temporal server's HOST:PORT", process.env.TEMPORAL_ADDRESS || 'localhost:7233')
  .option('--slots <n>', 'how many attempts it makes at once, besides one check', Number, 2)
  .option('--label <name>', 'what tasks can ask for with `labels` (repeatable)', names)
  .option('--agent <name>', 'an agent that it offers (repeatable; default: all that are installed)', names)
  .action(async (options) => (await import('./commands/worker.ts')).worker(options));
bare('mcp', 'let your own coding agent start and steer runs: an MCP server on stdio')
  .examples('  # your agent starts it: claude mcp add slipway -- slipway mcp')
  .action(async () => (await import('./commands/mcp.ts')).mcp());
program
  .command('task [tool] [words...]')
  .description("call one of a working task's tools; `task --help` lists them")
  // It sorts its own words, as they are an agent's text.
  .helpOption(false)
  .allowUnknownOption()
  .passThroughOptions()
  .action(async (_tool, _words, _options, { args }) => (await import('./commands/tools.ts')).task(args));

program.commandsGroup('Look:');
command('status [run]', 'show where each task stands')
  .summary('show where each task stands')
  .examples('', '001-billing --json')
  .option('--all', 'list every task, however many there are')
  .option('--summary', 'only its line of `list`, which is quick however large the run is')
  .action(async (run, options) =>
    options.summary ? (await listing()).summary(run, options) : (await looking()).status(run, options),
  );
taskCommand('logs <task>', "show what a task's agent and checks did")
  .summary("show what a task's agent and checks did")
  .examples('T004 --follow', 'T004 --prompt --run 001-billing')
  .option('-f, --follow', 'go on until the task comes to rest')
  .option('--prompt', 'show the prompt of its last attempt instead')
  .action(async (task, options) => (await looking()).logs(task, options));
taskCommand('why <task>', 'say why a task is where it is, and what it waits for')
  .summary('say why a task is where it is')
  .examples('T007')
  .action(async (task, options) => (await looking()).why(task, options));
command('ui', 'serve the dashboard, for all runs on this machine')
  .summary('watch and steer runs in your browser')
  .examples('', '--port 8080 --no-open')
  .option('--port <n>', 'the port on loopback (default: 4747, or any if that is taken)', Number)
  .option('--no-open', 'only print its address')
  .action(async (options) => (await import('./commands/dashboard.ts')).ui(options));
command('list', "list this repository's runs")
  .examples('', '--json')
  .action(async (options) => (await listing()).list(options));
bare('events [run]', "print the run's history as JSON lines")
  .examples('--follow', '001-billing --after 120')
  .option('-f, --follow', 'go on for as long as the run is driven')
  .option('--after <seq>', 'only the events after this one')
  .addOption(new Option('--json').hideHelp())
  .action(async (run, options) => (await import('./commands/events.ts')).events(run, options));
command('report [run]', 'write a run as one HTML file that needs no server')
  .examples('', '001-billing -o billing.html')
  .option('-o, --output <file>', 'where to write it (default: RUN.html)')
  .action(async (run, options) => (await import('./commands/dashboard.ts')).report(run, options));
command('tick <owner/repo#n>', 'say what a GitHub epic should do next; it changes nothing')
  .examples('acme/shop#100', 'acme/shop#100 --check-idle 30 --json')
  .option('--jobs <n>', 'how many stories work at once, unless a checkpoint says', Number, 4)
  .option('--check-idle <minutes>', "instead, report the ledger's stories that have been silent this long", Number)
  .action(async (epic, options) => (await import('./commands/tick.ts')).tick(epic, options));

program.commandsGroup('Answer:');
command('inbox', "show what waits for a person, in all of this repository's runs")
  .summary('show what waits for you, and the command for each')
  .examples('', '--run 001-billing --json')
  .option('--run <run>', 'only this run')
  .action(async (options) => (await answering()).inbox(options));
answerCommand('answer <task> <text>', 'answer a question, with text or one of its options')
  .examples('T004 "Use the EU region"', 'T012 allow-run')
  .action(async (task, text, options) => (await answering()).answer(task, text, options));
answerCommand('approve <task> [remark]', 'answer a question with yes')
  .examples('signoff', 'signoff "Checked on staging" --as ada')
  .action(async (task, remark, options) => (await answering()).approve(task, remark, options));
answerCommand('reject <task> [reason]', 'answer a question with no, which fails the task or sends work back')
  .examples('signoff "The totals are off by one"')
  .action(async (task, reason, options) => (await answering()).reject(task, reason, options));
editCommand('retry <task>', 'give a failed or blocked task another attempt')
  .examples('T004', 'T004 --as smaller-task.yaml')
  .option('--as <file>', 'replace it, even while it runs, with the task in this YAML or JSON file')
  .action(async (task, options, retry) => {
    if (options.as) return (await editing()).replace(task, options);
    if (options.dryRun || options.author) retry.error('--dry-run and --author go with --as. Leave them out.');
    return (await answering()).retry(task, options);
  });
command('grant [task]', 'allow more of a budget; with no amount, one more round or send-back')
  .examples('--usd 10', 'polish --rounds 2')
  .option('--run <run>', 'the run whose budget it is (default: the latest)')
  .option('--usd <amount>', 'this many more dollars', Number)
  .option('--tokens <n>', 'this many more tokens', Number)
  .option('--calls <n>', 'this many more attempts by agents', Number)
  .option('--rounds <n>', 'this many more rounds of a loop', Number)
  .option('--send-backs <n>', 'this many more send-backs', Number)
  .action(async (task, options) => (await answering()).grant(task, options));

program.commandsGroup('Steer:');
editCommand('context <task> <text>', "tell a task's agent something, at once where that can be done")
  .summary("tell a task's agent something")
  .examples('T007 "Use port 8081"', 'T007 "The schema has changed" --deliver next')
  .addOption(
    new Option('--deliver <when>', 'only into the current turn, or only at the next start').choices([
      'auto',
      'live',
      'next',
    ]),
  )
  .action((id, note, options) => send([{ op: 'context', id, note, deliver: options.deliver }], options));
editCommand('edit [run]', 'change a running plan in your editor, or by an envelope of edit commands')
  .summary('change a running plan in your editor')
  .examples('', '--file edits.json --dry-run')
  .option('--file <file>', 'an envelope of edit commands, as JSON or YAML; - is stdin')
  .action(async (run, options) => (await editing()).edit(run, options));
editCommand('add <id> [prompt]', 'add a task')
  .examples('lint "Mend the lint errors." --needs T007', 'docs --file docs-task.yaml')
  .option('--file <file>', "the task's fields, as YAML or JSON, in place of a prompt")
  .option('--needs <ids>', 'the tasks that it needs, with commas between', names)
  .option('--group <id>', 'the group that it goes in')
  .action(async (id, prompt, options) => (await editing()).add(id, prompt, options));
editCommand('drop <tasks...>', 'take tasks out of the plan; those that need them go on without them')
  .examples('T012 T013', 'T012 --with-dependents --dry-run')
  .option('--with-dependents', 'drop all that needs them too')
  .action(async (ids, options) => (await editing()).drop(ids, options));
editCommand('amend <task> <text>', 'give a task an amendment, which holds for all its later attempts')
  .examples('T007 "Leave the public API as it is."')
  .action((id, text, options) => send([{ op: 'amend', id, text }], options));
editCommand('cancel <tasks...>', 'stop tasks and park them, until `requeue`')
  .examples('T007', 'migrate/3 migrate/4')
  .action((ids: string[], options) =>
    send(
      ids.map((id) => ({ op: 'cancel', id })),
      options,
    ),
  );
editCommand('requeue <tasks...>', 'let parked tasks go on')
  .examples('T007', 'T007 --amend fields.yaml')
  .option('--amend <file>', 'fields to replace, as YAML or JSON')
  .action(async (ids, options) => (await editing()).requeue(ids, options));
editCommand('attest <tasks...>', 'call tasks done that are waiting, failed, blocked or yours')
  .examples('T021')
  .action((refs: string[], options) =>
    send(
      refs.map((ref) => ({ op: 'attest', ref })),
      options,
    ),
  );
editCommand('reparent <task> [needs...]', 'replace what an unstarted task needs')
  .examples('docs api lint', 'docs')
  .action((id, deps, options) => send([{ op: 'reparent', id, deps }], options));
editCommand('replan <file>', 'replace the tasks of sections that have not started; - is stdin')
  .examples('revised.yaml --dry-run', 'revised-tasks.md')
  .action(async (file, options) => (await editing()).replan(file, options));
editCommand('finding <message> [task]', 'raise something for a person')
  .examples('"The migration drops a column" T004 --blocking')
  .option('--blocking', 'hold what comes after the task until it is answered')
  .action((message, id, options) => send([{ op: 'finding', message, id, blocking: options.blocking }], options));
editCommand('complete [reason]', 'record a request to finish; the run goes on')
  .examples('"The goal is met"')
  .action((reason = '', options) => send([{ op: 'complete', reason }], options));

program.commandsGroup('Finish:');
taskCommand('diff [task]', 'show what the branch, or one task, changes')
  .summary('show what the branch, or one task, changes')
  .examples('', 'T004 --stat')
  .option('--stat', 'only name the files')
  .action(async (task, options) => (await looking()).diff(task, options));
command('accept [run]', "bring the run's branch, finished or not, onto your own")
  .summary("bring the run's branch onto your own")
  .examples('', '001-billing')
  .action(async (run, options) => (await finishing()).accept(run, options));
command('review [run]', 'have a fresh agent check the branch against the spec, and send back what falls short')
  .examples('', '001-billing --detach')
  .option('--detach', 'leave the run going in the background')
  .action(async (run, options) => (await driving()).review(run, options));
command('clean [run]', 'remove the worktrees and refs that finished runs left')
  .examples('', '001-billing --forget')
  .option('--forget', "also delete the named run's journal and logs, for good; its branch stays")
  .action(async (run, options) => (await finishing()).clean(run, options));
