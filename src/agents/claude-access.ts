import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Turn } from './agent.ts';
import { asFields, parseFields } from './json.ts';
import { commandsIn } from './shell-commands.ts';

/** Work done in a worktree of the agent's own making would never land. */
const NEVER = ['EnterWorktree'];
const EDITING_TOOLS = ['Edit', 'Write', 'NotebookEdit'];

/** The arguments that hold Claude Code to the turn's `access`. */
export function accessArguments({ access, allow, cwd }: Turn): string[] {
  if (access === 'full') return ['--permission-mode=bypassPermissions', settings({ permissions: { deny: NEVER } })];

  const deny = [...NEVER, ...repositoryRestrictions(cwd)];
  const confinement = ['--permission-prompts=none', ...instructionsOnly(cwd)];
  if (access === 'read') {
    return [
      '--permission-mode=dontAsk',
      ...confinement,
      settings({ permissions: { deny: [...deny, ...EDITING_TOOLS] } }),
    ];
  }
  const permissions = { allow: [...new Set(allow.flatMap(commandsIn).map(bashRule))], deny };
  const hooks = { PermissionRequest: [{ matcher: 'Bash', hooks: [{ type: 'command', command: approver(allow) }] }] };
  return ['--permission-mode=acceptEdits', ...confinement, settings({ permissions, hooks })];
}

/** As JSON, because `--allowedTools` splits at commas. */
const settings = (value: object) => `--settings=${JSON.stringify(value)}`;

/** Keeps the repository's instructions, and leaves out its hooks, MCP servers, variables and grants. */
function instructionsOnly(cwd: string): string[] {
  const has = (file: string) => existsSync(join(cwd, file));
  // `--add-dir` brings back CLAUDE.md, but not the AGENTS.md that stands in for a missing one.
  const standIn = has('AGENTS.md') && !has('CLAUDE.md') && !has('.claude/CLAUDE.md');
  return [
    '--setting-sources=user',
    '--strict-mcp-config',
    `--add-dir=${cwd}`,
    ...(standIn ? [`--append-system-prompt-file=${join(cwd, 'AGENTS.md')}`] : []),
  ];
}

/** What the repository's settings forbid stays forbidden. Only in those files does a leading `/` mean its root. */
function repositoryRestrictions(cwd: string): string[] {
  return ['settings.json', 'settings.local.json']
    .map((name) => join(cwd, '.claude', name))
    .filter((file) => existsSync(file))
    .flatMap((file) => asFields(parseFields(readFileSync(file, 'utf8')).permissions).deny)
    .filter((rule) => typeof rule === 'string')
    .map((rule) => rule.replace(/^(Read|Edit|Write)\(\/(?!\/)/, '$1(./'));
}

/** Matches the command alone or with more arguments. A `*` inside it is escaped once as a pattern, then as a rule. */
function bashRule(command: string): string {
  const pattern = command.replace(/ \*$/, '').replace(/[\\*]/g, '\\$&');
  return `Bash(${pattern.replace(/[\\()]/g, '\\$&')} *)`;
}

// No rule can allow a line with a subshell, `source` or a second `cd`: Claude Code asks, and this program answers.
// It approves an allowed line or one of its commands, followed at most by plain arguments.
const APPROVER = String.raw`
const asked = JSON.parse(require("fs").readFileSync(0, "utf8")).tool_input.command.trim();
const opensCommand = (line) => /[;&|]$|(^|[\s;&|])\w+=\S*$/.test(line);
const continues = (line) => !opensCommand(line) && /^( [\w@%+=:,./-]+)*( 2>&1)?$/.test(asked.slice(line.length));
if (JSON.parse(process.argv[1]).some((line) => asked === line || (asked.startsWith(line) && continues(line)))) {
  console.log(JSON.stringify({ hookSpecificOutput: { hookEventName: "PermissionRequest", decision: { behavior: "allow" } } }));
}`;

function approver(allow: string[]): string {
  const lines = [...new Set([...allow.map((line) => line.trim()).filter(Boolean), ...allow.flatMap(commandsIn)])];
  const quote = (word: string) => `'${word.replaceAll("'", `'\\''`)}'`;
  return [process.execPath, '--input-type=commonjs', '-e', APPROVER, JSON.stringify(lines)].map(quote).join(' ');
}
