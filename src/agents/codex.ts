import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Adapter, Turn } from './agent.ts';
import { CodexTranscript } from './codex-transcript.ts';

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
  loginStatus: ['login', 'status'],
  keyVariables: ['CODEX_API_KEY'],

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

/** A JSON string is a TOML string too, so the value stays text whatever it holds. */
const config = (key: string, value: string | boolean) => `--config=${key}=${JSON.stringify(value)}`;

function sandbox({ access, allow }: Turn): string[] {
  if (access === 'read') return ['--sandbox=read-only'];
  if (access === 'full') return ['--sandbox=danger-full-access'];
  if (allow.length === 0) return ['--sandbox=workspace-write'];
  // The sandbox cannot tell one command from another, so all get what a setup and a check need.
  return [
    '--sandbox=workspace-write',
    config('sandbox_workspace_write.network_access', true),
    ...CACHES.map((cache) => `--add-dir=${join(homedir(), cache)}`),
  ];
}
