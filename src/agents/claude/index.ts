import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { type Adapter, TOOL_SERVER, type Turn } from '../agent.ts';
import { accessArguments } from './access.ts';
import { claudeBilling } from './billing.ts';
import { claudeHome, claudeRules } from './rules.ts';
import { ClaudeTranscript } from './transcript.ts';

/** Set when Slipway is itself started from Claude Code. An agent that inherits them takes itself for part of that session. */
const OUTER_SESSION = [
  'CLAUDECODE',
  'CLAUDE_CODE_CHILD_NOTES_DIR',
  'CLAUDE_CODE_CHILD_SESSION',
  'CLAUDE_CODE_ENTRYPOINT',
  'CLAUDE_CODE_MESSAGING_SOCKET',
  'CLAUDE_CODE_MESSAGING_TOKEN',
  'CLAUDE_CODE_SESSION_ATTENDED',
  'CLAUDE_CODE_SESSION_ID',
  'CLAUDE_CODE_SSE_PORT',
  'CLAUDE_EFFORT',
  'CLAUDE_PID',
];

export const claude: Adapter = {
  title: 'Claude Code',
  program: 'claude',
  install: 'npm install --global @anthropic-ai/claude-code',
  login: { status: ['auth', 'status'], billing: claudeBilling },
  rules: claudeRules,
  unreported: [],
  state: () => [`${claudeHome()}/`, join(homedir(), '.claude.json')],
  keyVariables: ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN'],
  hearsNotes: true,

  launch: (turn) => ({
    // Values are joined to their flags, so that none can be read as a flag.
    args: [
      '--print',
      '--output-format=stream-json',
      '--verbose',
      '--input-format=stream-json',
      // It echoes a message when that joins the conversation.
      '--replay-user-messages',
      // Only partial messages tell the output tokens of a turn that is cut short.
      '--include-partial-messages',
      ...accessArguments(turn),
      ...systemPrompt(turn),
      ...toolServer(turn),
      ...(turn.model ? [`--model=${turn.model}`] : []),
      ...(turn.effort ? [`--effort=${turn.effort}`] : []),
      // It refuses a budget that rounds to nothing.
      ...(turn.allowance ? [`--max-budget-usd=${Math.max(turn.allowance, 1e-6).toFixed(6)}`] : []),
      ...(turn.conversation ? [`--resume=${turn.conversation.id}`] : []),
    ],
    env: {
      ...Object.fromEntries(OUTER_SESSION.map((name) => [name, undefined])),
      CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD: '1',
      // The variable would beat the flag.
      ...(turn.effort && { CLAUDE_CODE_EFFORT_LEVEL: undefined }),
    },
  }),

  transcript: (turn) => new ClaudeTranscript(turn),
};

/** Claude Code takes one addition to its system prompt, so all go into one file. */
function systemPrompt({ access, cwd, scratch, instructions }: Turn): string[] {
  const has = (file: string) => existsSync(join(cwd, file));
  // When it is confined, `--add-dir` brings back CLAUDE.md, but not the AGENTS.md that stands in for a missing one.
  const standIn = access !== 'full' && has('AGENTS.md') && !has('CLAUDE.md') && !has('.claude/CLAUDE.md');
  const text = [standIn && readFileSync(join(cwd, 'AGENTS.md'), 'utf8'), instructions].filter(Boolean).join('\n\n');
  if (!text) return [];
  const file = join(scratch, 'system-prompt.md');
  writeFileSync(file, text);
  return [`--append-system-prompt-file=${file}`];
}

function toolServer({ toolServer }: Turn): string[] {
  if (!toolServer) return [];
  const [command, ...args] = toolServer.argv;
  // Without `alwaysLoad` the model would have to search for the tools first.
  const server = { command, args, env: toolServer.env, alwaysLoad: true };
  return [`--mcp-config=${JSON.stringify({ mcpServers: { [TOOL_SERVER]: server } })}`];
}
