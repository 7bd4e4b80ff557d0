import { existsSync, realpathSync } from 'node:fs';
import { resolve, sep } from 'node:path';
import type { ToolCallUpdate } from '@agentclientprotocol/sdk';
import { TOOL_SERVER, type Turn } from '../agent.ts';
import { asFields, asText } from '../json.ts';
import { commandsIn } from '../shell-commands.ts';

/** Commands that only look. */
const LOOKING = [
  ...['cat', 'cd', 'echo', 'grep', 'head', 'ls', 'pwd', 'tail', 'true', 'wc'],
  ...['diff', 'grep', 'log', 'ls-files', 'show', 'status'].map((verb) => `git ${verb}`),
];
const HARMLESS_REDIRECTION = /\d?>&\d|\d?> ?\/dev\/null(?=\s|$)/g;
const WRITES_OR_RUNS = /[>`]|[$<]\(|--output|--open-files-in-pager|grep .*-O/;
const OWN_TOOL = new RegExp(`^(mcp_+)?${TOOL_SERVER}[_.:/]`);

/** The protocol has no field for it. OpenCode gives its tool's input, and Gemini CLI the title. */
export function commandOf({ kind, rawInput, title }: ToolCallUpdate): string | undefined {
  return kind === 'execute' ? (asText(asFields(rawInput).command) || title || '').trim() : undefined;
}

/** Whether the turn's `access` covers a call that the agent asks about. */
export function permits(turn: Turn, call: ToolCallUpdate): boolean {
  const { access, cwd, folders = [], readable = [] } = turn;
  if (access === 'full') return true;
  switch (call.kind) {
    case 'read':
    case 'search':
    case 'think':
      return true;
    case 'edit':
    case 'delete':
    case 'move':
      return staysIn(access === 'edit' ? [cwd, ...folders] : folders, call, cwd);
    case 'execute':
      return mayRun(turn, commandOf(call) ?? '');
    default:
      // OpenCode asks like this before it goes to another folder, and then again if it is to write there.
      return isOwnTool(call) || staysIn([...folders, ...readable], call, cwd);
  }
}

function mayRun({ access, allow, granted = [] }: Turn, line: string): boolean {
  const lines = access === 'edit' ? allow : [];
  if ([...lines, ...granted].some((allowed) => allowed.trim() === line)) return true;
  const starts = [...LOOKING, ...lines.flatMap(commandsIn)].map((start) => start.replace(/ \*$/, ''));
  const commands = commandsIn(line);
  return (
    commands.length > 0 &&
    !WRITES_OR_RUNS.test(line.replace(HARMLESS_REDIRECTION, '')) &&
    commands.every((command) => starts.some((start) => `${command} `.startsWith(`${start} `)))
  );
}

function staysIn(folders: string[], { locations, content }: ToolCallUpdate, cwd: string): boolean {
  const roots = folders.flatMap((folder) => (existsSync(folder) ? [folder, realpathSync(folder)] : folder));
  const paths = [...(locations ?? []), ...(content ?? []).filter((part) => part.type === 'diff')];
  const isInside = (path: string) => roots.some((root) => (path + sep).startsWith(root + sep));
  return paths.length > 0 && paths.every(({ path }) => isInside(resolve(cwd, path)));
}

const isOwnTool = ({ title, _meta }: ToolCallUpdate): boolean =>
  OWN_TOOL.test(title ?? '') || asFields(asFields(_meta?.['gemini-cli']).mcp).server_name === TOOL_SERVER;
