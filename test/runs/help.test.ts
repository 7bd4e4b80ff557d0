import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { program } from '../../src/cli/program.ts';

const parsed = new Error('It would run now');
program.hook('preAction', () => {
  throw parsed;
});
const outcomeOf = (words) => program.parseAsync(words, { from: 'user' }).catch((error) => error);

function helpOf(command) {
  let text = '';
  command.configureOutput({ writeOut: (part) => (text += part) }).outputHelp();
  return text;
}

const wordsOf = (line) =>
  execFileSync('sh', ['-c', `printf '%s\\n' ${line.replace(/ > .*/, '')}`], { encoding: 'utf8' })
    .trimEnd()
    .split('\n');

// `task` writes its own help, from the tools that its caller has.
const commands = [program, ...program.commands.filter((command) => command.name() !== 'task')];

test.each(commands.map((command) => [command.name(), command]))(
  'the help of %s has examples, which the command line takes',
  async (name, command) => {
    const examples = helpOf(command).match(/(?<=^ {2}slipway ).*/gm) ?? [];
    expect(examples).not.toEqual([]);
    for (const words of examples.map(wordsOf)) {
      expect(await outcomeOf(words), words.join(' ')).toBe(parsed);
      if (command !== program) expect(words[0]).toBe(name);
    }
  },
);

test('the top help names every command, on one screen', () => {
  const text = helpOf(program);
  expect(program.commands.map((command) => command.name()).filter((name) => !text.includes(` ${name}`))).toEqual([]);
  expect(text.split('\n').length).toBeLessThanOrEqual(50);
  expect(text.split('\n').filter((line) => line.length > 80)).toEqual([]);
});

test.each([
  ['context T007 use port 8081', /Put quotes around[\s\S]*slipway context T007 "/],
  ['logs', /missing required argument 'task'\nExample: slipway logs T004/],
  ['specs/tasks.md', /slipway run PLAN/],
  ['stauts', /Did you mean status/],
  ['resume --budget 10', /keeps the settings.*slipway grant/],
  ['resume --check=true', /keeps the settings.*start a new run/],
])('`slipway %s` is told what to type', async (line, advice) => {
  expect((await outcomeOf(line.split(' '))).message).toMatch(advice);
});
