import { isCredential } from '../../workers/temporal/wire.ts';
import type { Run } from '../run/index.ts';
import { usesGitHub } from './github.ts';

// What keeps an agent from acting on GitHub by accident.

/** All that Slipway or `gh` takes a token from. */
const TOKEN_VARIABLES = ['GITHUB_TOKEN', 'GH_TOKEN', 'GITHUB_ENTERPRISE_TOKEN', 'GH_ENTERPRISE_TOKEN'];

/** The variables that no task inherits, on any machine. */
export const withheldBy = (run: Run): string[] => (usesGitHub(run) ? TOKEN_VARIABLES : []);

/** What the programs that a run starts inherit. */
export function environmentOf(run: Run): NodeJS.ProcessEnv {
  const withheld = withheldBy(run);
  const isWithheld = (name: string) => withheld.includes(name) || (run.record.temporal && isCredential(name));
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !isWithheld(name)));
}

/** GitHub reads commit messages too: a mention there notifies, and "fixes #12" closes that issue. */
export const defused = (text: string): string =>
  text.replace(/(?<![a-z\d])@(?=\w)|(?:#|\bGH-|\/(?:issues|pull)\/)(?=\d)/gi, '$& ');
