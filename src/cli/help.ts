import { Command, type ErrorOptions } from 'commander';

/** A command that has examples, and answers a mistake on its line with what to type instead. */
export class Verb extends Command {
  /** Each is what follows `slipway NAME`. */
  examples(...lines: string[]): this {
    const typed = lines.map((line) => `slipway ${this.name()} ${line}`.trimEnd());
    this.#example = typed[0];
    return this.addHelpText('after', ['\nExamples:', ...typed].join('\n  '));
  }
  #example?: string;

  override createCommand(name?: string): Verb {
    return new Verb(name);
  }

  override error(message: string, options?: ErrorOptions): never {
    const fault = message.replace(/^error: /, '');
    const help = `slipway ${this.parent ? `${this.name()} ` : ''}--help`;
    const more = this.#example ? `Example: ${this.#example}\nSee \`${help}\`.` : `See \`${help}\`.`;
    return super.error([fault, ...this.#remedy(fault, options?.code), more].join('\n'), options);
  }

  #remedy(fault: string, code?: string): string[] {
    const [, word = ''] = /'(.*?)['=]/.exec(fault) ?? [];
    if (code === 'commander.excessArguments') return ['Put quotes around a text of several words.'];
    if (code === 'commander.unknownCommand' && /[./#]/.test(word)) return ['To run a plan: slipway run PLAN'];
    const isOfRun = this.parent?.commands.some(
      (other) => other.name() === 'run' && other.options.some(({ long }) => long === word),
    );
    if (code !== 'commander.unknownOption' || this.name() !== 'resume' || !isOfRun) return [];
    const way =
      word === '--budget'
        ? 'Raise its budget with `slipway grant --usd N`.'
        : 'For others, take its work with `slipway accept`, and start a new run.';
    return [`A run keeps the settings that it started with. ${way}`];
  }
}

/** Commands by their groups. One with a summary gets a line, and the others are only named. */
export function topHelp(program: Command): string {
  const wrapped = (text: string) => program.createHelp().boxWrap(text, 78);
  const groups = [...new Set(program.commands.map((command) => command.helpGroup()))].map((heading) => {
    const members = program.commands.filter((command) => command.helpGroup() === heading);
    const told = members.filter((command) => command.summary());
    const named = members.flatMap((command) => (told.includes(command) ? [] : command.name()));
    const rows = told.map((command) => `${termOf(command).padEnd(18)} ${command.summary()}`);
    return [heading, ...rows, ...wrapped(`Also: ${named.join(', ')}`).split('\n')].join('\n  ');
  });
  return `${['Usage: slipway COMMAND [options]', wrapped(program.description()), ...groups].join('\n\n')}\n`;
}

const termOf = (command: Command): string =>
  [
    command.name(),
    ...command.registeredArguments.flatMap((one) => (one.required ? one.name().toUpperCase() : [])),
  ].join(' ');
