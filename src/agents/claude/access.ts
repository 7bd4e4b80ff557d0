import { hash } from 'node:crypto';
import { TOOL_SERVER, type Turn } from '../agent.ts';
import { commandsIn, quoted } from '../shell-commands.ts';
import { repositoryRestrictions } from './rules.ts';

/** Work done in a worktree of the agent's own making would never land. */
const NEVER = ['EnterWorktree'];
const EDITING_TOOLS = ['Edit', 'Write', 'NotebookEdit'];

/** The arguments that hold Claude Code to the turn's `access`. */
export function accessArguments(turn: Turn): string[] {
  const { access, allow, cwd, folders = [], readable = [], toolServer } = turn;
  if (access === 'full') return ['--permission-mode=bypassPermissions', settings({ permissions: { deny: NEVER } })];

  const deny = [...NEVER, ...repositoryRestrictions(cwd)];
  const granted = [
    ...[...folders, ...readable].map((folder) => pathRule('Read', folder)),
    ...folders.map((folder) => pathRule('Edit', folder)),
    ...(toolServer ? [`mcp__${TOOL_SERVER}`] : []),
  ];
  // These keep the repository's instructions, and leave out its hooks, MCP servers, variables and grants.
  const confinement = [
    '--permission-prompts=none',
    '--setting-sources=user',
    '--strict-mcp-config',
    ...[cwd, ...folders].map((folder) => `--add-dir=${folder}`),
  ];
  if (access === 'read') {
    // A denial beats any grant, so with folders to write it can cover only the workspace.
    const editing = folders.length > 0 ? [pathRule('Edit', cwd)] : EDITING_TOOLS;
    const permissions = { allow: granted, deny: [...deny, ...editing] };
    return ['--permission-mode=dontAsk', ...confinement, settings({ permissions })];
  }
  const permissions = { allow: [...new Set(allow.flatMap(commandsIn).map(bashRule)), ...granted], deny };
  const hooks = { PermissionRequest: [{ matcher: 'Bash', hooks: [{ type: 'command', command: approver(turn) }] }] };
  return ['--permission-mode=acceptEdits', ...confinement, settings({ permissions, hooks })];
}

/** As JSON, because `--allowedTools` splits at commas. */
const settings = (value: object) => `--settings=${JSON.stringify(value)}`;

const rule = (tool: string, pattern: string) => `${tool}(${pattern.replace(/[\\()]/g, '\\$&')})`;

/** Matches all that is in a folder. The pattern is one of .gitignore's, and a second `/` makes it absolute. */
const pathRule = (tool: 'Read' | 'Edit', folder: string) => rule(tool, `/${folder.replace(/[\\*?[\]]/g, '\\$&')}/**`);

/** Matches the command alone or with more arguments. A `*` inside it is escaped once as a pattern, then as a rule. */
const bashRule = (command: string) => rule('Bash', `${command.replace(/ \*$/, '').replace(/[\\*]/g, '\\$&')} *`);

// No rule can allow a line with a subshell, `source` or a second `cd`: Claude Code asks, and this program answers.
// It approves an allowed line or one of its commands, followed at most by plain arguments.
// A granted line is an agent's text, so it becomes no rule, and is known here only by its digest.
const APPROVER = String.raw`
const asked = JSON.parse(require("fs").readFileSync(0, "utf8")).tool_input.command.trim();
const opensCommand = (line) => /[;&|]$|(^|[\s;&|])\w+=\S*$/.test(line);
const continues = (line) => !opensCommand(line) && /^( [\w@%+=:,./-]+)*( 2>&1)?$/.test(asked.slice(line.length));
const isGranted = process.argv.slice(2).includes(require("crypto").createHash("sha256").update(asked).digest("hex"));
if (isGranted || JSON.parse(process.argv[1]).some((line) => asked === line || (asked.startsWith(line) && continues(line)))) {
  console.log(JSON.stringify({ hookSpecificOutput: { hookEventName: "PermissionRequest", decision: { behavior: "allow" } } }));
}`;

function approver({ allow, granted = [] }: Turn): string {
  const lines = [...new Set([...allow.map((line) => line.trim()).filter(Boolean), ...allow.flatMap(commandsIn)])];
  const digests = granted.map((line) => hash('sha256', line));
  return [process.execPath, '--input-type=commonjs', '-e', APPROVER, JSON.stringify(lines), ...digests]
    .map(quoted)
    .join(' ');
}
