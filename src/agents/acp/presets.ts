import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Adapter } from '../agent.ts';
import { AcpTranscript } from './transcript.ts';

/** Any program that speaks the Agent Client Protocol. The plan gives its name and its arguments. */
export const acp: Adapter = {
  title: 'The ACP agent',
  program: '',
  install: '',
  unreported: ['usd', 'tokens'],
  state: () => [],
  keyVariables: [],
  hearsNotes: false,
  launch: () => ({ args: [] }),
  transcript: (turn) => new AcpTranscript(turn, acp.title, 'Start it once, and sign in.'),
};

export const gemini: Adapter = {
  title: 'Gemini CLI',
  program: 'gemini',
  install: 'npm install --global @google/gemini-cli',
  unreported: ['usd'],
  state: () => [join(process.env.GEMINI_CLI_HOME ?? homedir(), '.gemini/')],
  keyVariables: ['GEMINI_API_KEY', 'GOOGLE_API_KEY'],
  hearsNotes: false,

  launch: ({ model, folders = [], readable = [] }) => ({
    args: [
      '--acp',
      // It refuses a folder that it has not seen before.
      '--skip-trust',
      '--approval-mode=default',
      ...(model ? [`--model=${model}`] : []),
      ...[...folders, ...readable].map((folder) => `--include-directories=${folder}`),
    ],
    // It would start a second Node, only to give that more memory.
    env: { GEMINI_CLI_NO_RELAUNCH: 'true' },
  }),

  transcript: (turn) =>
    new AcpTranscript(
      { ...turn, model: undefined },
      gemini.title,
      'Start `gemini` once and sign in, or set GEMINI_API_KEY to a valid key.',
    ),
};

const XDG_FOLDERS = { XDG_DATA_HOME: '.local/share', XDG_STATE_HOME: '.local/state', XDG_CONFIG_HOME: '.config' };
/** By itself, it edits and runs anything unasked. */
const ASKING = JSON.stringify({ edit: { '*': 'ask' }, bash: { '*': 'ask' }, webfetch: 'ask' });

export const opencode: Adapter = {
  title: 'OpenCode',
  program: 'opencode',
  install: 'npm install --global opencode-ai',
  // It gives those of a turn's last request alone.
  unreported: ['tokens'],
  state: () =>
    Object.entries(XDG_FOLDERS).map(([name, usual]) => join(process.env[name] ?? join(homedir(), usual), 'opencode/')),
  keyVariables: ['ANTHROPIC_API_KEY', 'OPENAI_API_KEY', 'OPENROUTER_API_KEY'],
  hearsNotes: false,
  launch: ({ access }) => ({ args: ['acp'], env: access === 'full' ? {} : { OPENCODE_PERMISSION: ASKING } }),
  transcript: (turn) => new AcpTranscript(turn, opencode.title, 'Run `opencode auth login`.'),
};
