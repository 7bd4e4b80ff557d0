import { type Command, Option } from 'commander';

const editing = () => import('./commands/editing.ts');

/** What every edit takes. */
export const withEditOptions = (command: Command): Command =>
  command
    .addOption(new Option('--author <name>', 'who makes the edit (default: planner)').choices(['planner', 'monitor']))
    .option('--dry-run', 'show the change and what it would stop, and change nothing');

/** The edits of a running plan. `define` makes a command that takes --json and --run. */
export function addSteeringCommands(define: (usage: string, summary: string) => Command): void {
  const verb = (usage: string, summary: string) => withEditOptions(define(usage, summary));
  const send = async (command: object, options: object) => (await editing()).verb(command, options);
  const list = (value: string, earlier: string[] = []) => [...earlier, ...value.split(',')];

  verb('edit [run]', 'change a running plan')
    .option('--file <file>', 'an envelope of edit commands, as JSON or YAML; - is stdin')
    .action(async (run, options) => (await editing()).edit(run, options));
  verb('add <id> [prompt]', 'add a task')
    .option('--file <file>', "the task's fields, as YAML or JSON, in place of a prompt")
    .option('--needs <ids>', 'the tasks that it needs, with commas between', list)
    .option('--group <id>', 'the group that it goes in')
    .action(async (id, prompt, options) => (await editing()).add(id, prompt, options));
  verb('drop <task>', 'take a task out of the plan; those that need it go on without it')
    .option('--with-dependents', 'drop all that needs it too')
    .action((id, options) => send({ op: 'drop', id, dependents: options.withDependents ? 'drop' : 'detach' }, options));
  verb('reparent <task> [needs...]', 'replace what an unstarted task needs').action((id, deps, options) =>
    send({ op: 'reparent', id, deps }, options),
  );
  verb('replan <file>', 'replace the tasks of sections that have not started; - is stdin').action(
    async (file, options) => (await editing()).replan(file, options),
  );
  verb('cancel <task>', 'stop a task, and park it').action((id, options) => send({ op: 'cancel', id }, options));
  verb('requeue <task>', 'let a parked task go on')
    .option('--amend <file>', 'fields to replace, as YAML or JSON')
    .action(async (id, options) => (await editing()).requeue(id, options));
  verb('attest <task>', 'call a task done that is waiting, failed, blocked or yours').action((ref, options) =>
    send({ op: 'attest', ref }, options),
  );
  verb('context <task> <note>', "tell a task's agent something, at once where that can be done")
    .addOption(
      new Option('--deliver <when>', 'only into the current turn, or only at the next start').choices([
        'auto',
        'live',
        'next',
      ]),
    )
    .action((id, note, options) => send({ op: 'context', id, note, deliver: options.deliver }, options));
  verb('amend <task> <text>', 'add a ruling to a task, for all its later attempts').action((id, text, options) =>
    send({ op: 'amend', id, text }, options),
  );
  verb('finding <message> [task]', 'raise something for a person')
    .option('--blocking', 'hold what comes after the task until it is answered')
    .action((message, id, options) => send({ op: 'finding', message, id, blocking: options.blocking }, options));
  verb('complete [reason]', 'record a request to finish; the run goes on').action((reason = '', options) =>
    send({ op: 'complete', reason }, options),
  );
}
