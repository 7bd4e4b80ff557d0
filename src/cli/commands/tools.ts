import { text } from 'node:stream/consumers';
import { RefusalError } from '../../engine/errors.ts';
import { replyText, TOOLS, type Tool, toolAmong } from '../../engine/toolbox/definitions.ts';
import { findToolbox, type Toolbox } from '../../engine/toolbox/index.ts';
import { print, printJson } from '../print/terminal.ts';

const FLAGS = ['--json', '--stdin', '--help', '-h'];

export async function task(given: string[]): Promise<void> {
  const { flags, words } = sorted(given);
  const [name, ...rest] = words;
  if (name === undefined || flags.has('--help') || flags.has('-h')) return print(await help(findToolbox(), name));
  const toolbox = findToolbox();
  if (!toolbox)
    throw new RefusalError(
      '`slipway task` is only for the agent of a task, while it works. To see tasks, use `slipway status`.',
    );
  if (name === 'mcp') return (await import('../../mcp/task-server.ts')).serveTools(toolbox);

  const tool = toolAmong(toolbox.names, name);
  const input = flags.has('--stdin') ? await fromStdin(rest) : fromWords(name, tool, rest);
  const reply = await toolbox.call(name, input);
  if (flags.has('--json')) printJson(reply);
  else print(replyText(reply));
}

/** An agent's text often starts with a dash, so only a word that is shaped like a flag counts as one. */
function sorted(given: string[]): { flags: Set<string>; words: string[] } {
  const end = given.includes('--') ? given.indexOf('--') : given.length;
  const isFlag = (word: string, at: number) => at < end && /^(-h|--[a-z][\w-]*(=.*)?)$/s.test(word);
  const flags = new Set(given.filter(isFlag));
  const stranger = [...flags].find((flag) => !FLAGS.includes(flag));
  if (stranger) throw new RefusalError(`There is no option ${stranger}. If it is text, put -- before it. See --help.`);
  return { flags, words: given.filter((word, at) => at !== end && !isFlag(word, at)) };
}

function fromWords(name: string, tool: Tool, words: string[]): unknown {
  const slots = tool.usage.split(' ');
  const isShort = words.length < slots.filter((slot) => slot.startsWith('<')).length;
  if (isShort || (words.length > slots.length && !tool.usage.includes('...')))
    throw new RefusalError(`The usage is: ${name} ${tool.usage}. Put each text in quotes.`);
  return tool.fromWords(words);
}

async function fromStdin(words: string[]): Promise<unknown> {
  if (words.length > 0) throw new RefusalError('With --stdin, all the input goes there. Leave out the words.');
  try {
    return JSON.parse(await text(process.stdin));
  } catch (error) {
    throw new RefusalError(`--stdin takes one JSON object. ${(error as Error).message}`);
  }
}

async function help(toolbox: Toolbox | undefined, only: string | undefined): Promise<string> {
  const { toJSONSchema } = await import('zod');
  const names = toolbox ? toolbox.names : (Object.keys(TOOLS) as (keyof typeof TOOLS)[]);
  const entry = (name: keyof typeof TOOLS) => `  ${name} ${TOOLS[name].usage}\n      ${TOOLS[name].description}`;
  const chosen = names.find((name) => name === only);
  if (chosen) {
    const schema = JSON.stringify(toJSONSchema(TOOLS[chosen].input, { io: 'input' }), null, 2);
    return `${entry(chosen)}\n\nWith --stdin, it reads an object that fits this JSON Schema:\n${schema}`;
  }
  const program = toolbox ? '"$SLIPWAY_TOOL"' : 'slipway task';
  return `Usage: ${program} <tool> [words...]

Tools for the agent of a task, while it works:
${names.map(entry).join('\n')}
  mcp
      Serve these tools over MCP, on stdin and stdout.

Options:
  --stdin   read the tool's input as one JSON object; \`<tool> --help\` shows its fields
  --json    print the reply as JSON
  --        take all further words as text

Example:
  ${program} ${names[0] ?? 'mcp'} --help`;
}
