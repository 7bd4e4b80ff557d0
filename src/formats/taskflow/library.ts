import { existsSync, readdirSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { parse as parseLeniently } from 'jsonc-parser';
import { isObject } from '../../plan/expressions/taskflow/json.ts';
import { readText } from '../syntax/text.ts';
import { BUILT_IN_ROLES, type Role } from './roles.ts';
import type { Flow } from './schema.ts';

/** What a flow can name: agents and saved flows, the user's and the project's. */
export interface Library {
  roles: Map<string, Role>;
  flows: Map<string, { file: string; text: string }>;
  /** Files that were passed over, and why. */
  unread: { agents: string[]; flows: string[] };
}

/** The nearest folder at or above `start` that holds `name`. */
export function nearest(start: string, name: string): string | undefined {
  const folder = resolve(start);
  if (existsSync(join(folder, name))) return folder;
  return dirname(folder) === folder ? undefined : nearest(dirname(folder), name);
}

/** `project` is the folder that holds `.pi`. */
export async function readLibrary(project: string | undefined, scope: Flow['agentScope'] = 'user'): Promise<Library> {
  const { TASKFLOW_AGENT_DIR, PI_CODING_AGENT_DIR } = process.env;
  const user = (TASKFLOW_AGENT_DIR || PI_CODING_AGENT_DIR || '~/.pi/agent').replace(/^~(?=\/|$)/, homedir);
  const local = project === undefined ? [] : [join(project, '.pi')];
  const library: Library = {
    roles: new Map(Object.entries(BUILT_IN_ROLES)),
    flows: new Map(),
    unread: { agents: [], flows: [] },
  };

  for await (const { file, text } of filesIn(
    [user, ...local],
    'taskflows',
    /(?<!\.meta)\.json$/,
    library.unread.flows,
  )) {
    const { name } = fieldsOf(parseLeniently(text));
    if (typeof name === 'string') library.flows.set(name, { file, text });
    else library.unread.flows.push(`${file}: it is not JSON with a \`name\``);
  }
  const homes = [...(scope === 'project' ? [] : [user]), ...(scope === 'user' ? [] : local)];
  for await (const { file, text } of filesIn(homes, 'agents', /\.md$/, library.unread.agents)) {
    const agent = agentIn(text);
    if (agent) library.roles.set(...agent);
    else library.unread.agents.push(`${file}: its front matter lacks \`name\` or \`description\``);
  }

  const settings = fieldsOf(parseLeniently((await readText(join(user, 'settings.json'))) ?? ''));
  const thinking = textOf(fieldsOf(settings.subagents).globalThinking) ?? textOf(settings.defaultThinkingLevel);
  for (const [name, role] of library.roles) {
    const key = /^\{\{(.*)\}\}$/.exec(role.model ?? '')?.[1]?.trim();
    const model = key === undefined ? role.model : textOf(fieldsOf(settings.modelRoles)[key]);
    library.roles.set(name, { ...role, model, thinking: role.thinking ?? thinking });
  }
  return library;
}

const fieldsOf = (value: unknown) => (isObject(value) ? value : {});
const textOf = (value: unknown) => (typeof value === 'string' ? value : undefined);
const isFolder = (path: string) => existsSync(path) && statSync(path).isDirectory();

/** One bad file must not stop the flows that never use it, so it only goes into `unread`. */
async function* filesIn(homes: string[], name: string, pattern: RegExp, unread: string[]) {
  for (const folder of homes.map((home) => join(home, name)).filter(isFolder)) {
    for (const entry of readdirSync(folder).sort()) {
      const file = join(folder, entry);
      const text = pattern.test(entry) && (await readText(file).catch(({ message }) => void unread.push(message)));
      if (text) yield { file, text };
    }
  }
}

/** The front matter is flat `key: value` lines, which YAML would often refuse. */
function agentIn(content: string): [string, Role] | undefined {
  const [, head = '', body = ''] =
    /^\s*---[ \t]*\n(.*?\n)---[ \t]*(?:\n(.*))?$/s.exec(content.replace(/\r\n?/g, '\n')) ?? [];
  const unquoted = (text: string) => text.trim().replace(/^(["'])(.*)\1$/, '$2');
  const fields = new Map(
    Array.from(head.matchAll(/^([\w-]+)[ \t]*:(.*(?:\n[ \t]*- .*)*)/gm), ([, key, value = '']) => [
      key,
      unquoted(value),
    ]),
  );
  const name = fields.get('name');
  if (!name || !fields.get('description')) return undefined;
  const tools = fields.get('tools')?.replace(/^\[|\]$|^[ \t]*- /gm, '');
  return [
    name,
    {
      instructions: body.trim(),
      tools: tools?.split(/[,\n]/).map(unquoted).filter(Boolean),
      model: fields.get('model'),
      thinking: fields.get('thinking') || undefined,
    },
  ];
}
