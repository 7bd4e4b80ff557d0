import { homedir } from 'node:os';
import { join } from 'node:path';
import { type Adapter, TOOL_SERVER, type Turn } from '../agent.ts';
import { codexBilling } from './billing.ts';
import { codexHome, codexRules } from './rules.ts';
import { CodexTranscript } from './transcript.ts';

/** Where package managers and compilers write, under the home folder. Codex ignores those that do not exist. */
const CACHES = [
  '.bun/install/cache',
  '.cache',
  '.cargo/git',
  '.cargo/registry',
  '.gradle',
  '.local/share/pnpm/store',
  '.m2/repository',
  '.npm',
  '.nuget/packages',
  '.yarn/berry',
  'Library/Caches',
  'Library/pnpm/store',
  'go/pkg',
];

export const codex: Adapter = {
  title: 'Codex',
  program: 'codex',
  install: 'npm install --global @openai/codex',
  login: { status: ['login', 'status'], billing: codexBilling },
  rules: codexRules,
  unreported: ['usd'],
  state: () => [`${codexHome()}/`],
  keyVariables: ['CODEX_API_KEY'],
  hearsNotes: false,

  launch: (turn) => ({
    // Values are joined to their flags, so that none can be read as a flag. All flags go before `resume`.
    args: [
      'exec',
      '--json',
      '--skip-git-repo-check',
      // Without it a resumed thread goes back to the folder where it began.
      `--cd=${turn.cwd}`,
      config('approval_policy', 'never'),
      // A login shell resets PATH, and the check would meet other tools here than it does under Slipway.
      config('allow_login_shell', false),
      ...sandbox(turn),
      ...toolServer(turn),
      ...(turn.instructions ? [config('developer_instructions', turn.instructions)] : []),
      ...(turn.model ? [`--model=${turn.model}`] : []),
      ...(turn.effort ? [config('model_reasoning_effort', turn.effort)] : []),
      ...(turn.conversation ? ['resume', '--', turn.conversation.id] : []),
      '-',
    ],
    // Set when Slipway is itself started from Codex.
    env: { CODEX_SESSION_ID: undefined, CODEX_THREAD_ID: undefined, CODEX_TOOL_CALL_ID: undefined },
  }),

  transcript: (turn) => new CodexTranscript(turn),
};

type Setting = string | boolean | string[] | { [key: string]: Setting };

const config = (key: string, value: Setting) => `--config=${key}=${toml(value)}`;

/** A JSON string is a TOML string too, but for DEL, so a value stays text whatever it holds. */
function toml(value: Setting): string {
  if (typeof value !== 'object' || Array.isArray(value)) return JSON.stringify(value).replaceAll('\x7f', '\\u007f');
  return `{${Object.entries(value).map(([key, each]) => `${toml(key)}=${toml(each)}`)}}`;
}

/** Every sandbox can read every folder, so `readable` needs nothing. */
function sandbox({ access, allow, isConfined, folders = [] }: Turn): string[] {
  // Its own sandbox cannot start inside another.
  if (access === 'full' || isConfined) return ['--sandbox=danger-full-access'];
  if (access === 'read') return folders.length > 0 ? readOnlyBut(folders) : ['--sandbox=read-only'];
  const writable = (more: string[]) => ['--sandbox=workspace-write', ...more.map((folder) => `--add-dir=${folder}`)];
  if (allow.length === 0) return writable(folders);
  // The sandbox cannot tell one command from another, so all get what a setup and a check need.
  return [
    ...writable([...folders, ...CACHES.map((cache) => join(homedir(), cache))]),
    config('sandbox_workspace_write.network_access', true),
  ];
}

/** The read-only sandbox ignores `--add-dir`. Only a permission profile can open a folder in it. */
function readOnlyBut(folders: string[]): string[] {
  const filesystem = Object.fromEntries(folders.map((folder) => [folder, 'write']));
  return [
    config('default_permissions', 'slipway'),
    config('permissions.slipway', { extends: ':read-only', filesystem }),
  ];
}

function toolServer({ toolServer }: Turn): string[] {
  if (!toolServer) return [];
  const [command = '', ...args] = toolServer.argv;
  const server = { command, args, env: toolServer.env, required: true, default_tools_approval_mode: 'approve' };
  return [config(`mcp_servers.${TOOL_SERVER}`, server)];
}
