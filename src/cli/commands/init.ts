import { existsSync, writeFileSync } from 'node:fs';
import { stringify } from 'yaml';
import { RefusalError } from '../../engine/errors.ts';
import { proposeAllowed } from '../../engine/project/allowlist.ts';
import { findProject } from '../../engine/project/home.ts';
import { settingsFile } from '../../engine/project/settings.ts';
import { obviousCommands } from '../../engine/project/tooling.ts';
import { installedAgents } from '../../engine/start/cast.ts';
import type { Options } from '../options.ts';
import { indent, show } from '../print/terminal.ts';

const REGISTERING = `To let your own coding agent start and steer runs:

  claude mcp add slipway -- slipway mcp
  codex mcp add slipway -- slipway mcp`;

export async function init(options: Options): Promise<void> {
  const project = await findProject(process.cwd());
  const file = settingsFile(project);
  if (existsSync(file)) throw new RefusalError(`${file} exists already. Edit it, or remove it to start again.`);
  const [agent] = installedAgents();
  const root = project.checkout?.root ?? project.cwd;
  const { setup, check } = obviousCommands(root);
  const allow = proposeAllowed(
    root,
    [setup, check].flatMap((command) => command ?? []),
  );
  const line = (name: string, value: string | undefined, example: string, comment: string) =>
    `${`${value ? '' : '# '}${name}: ${value ?? example}`.padEnd(26)} # ${comment}`;
  const text = [
    '# Defaults for every plan in this repository. A plan beats them, and flags beat both.',
    line('agent', agent, 'claude', 'claude, codex, gemini, opencode, or a name from `agents`'),
    line('setup', setup, 'npm ci', 'prepares a worktree'),
    line('check', check, 'npm test', 'must pass before work lands'),
    line('jobs', undefined, '4', 'how many tasks work at once'),
    line('copy', undefined, '[.env]', 'ignored files that a worktree needs'),
    line(
      'allow',
      allow.length > 0 ? ' ' : undefined,
      '[npm run lint]',
      'commands that agents may run besides setup and check',
    ),
    ...allow.map((command) => `  - ${stringify(command, { lineWidth: 0 }).trim()}`),
  ].join('\n');
  writeFileSync(file, `${text}\n`, { flag: 'wx' });
  show(
    options,
    { file, agent, setup, check, allow },
    (view) =>
      `Wrote ${view.file}:\n\n${indent(text, 2)}\n\n${REGISTERING}\n\nNext: slipway doctor, then slipway run path/to/tasks.md`,
  );
}
