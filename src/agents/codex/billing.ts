import type { Billing } from '../agent.ts';

const CODEX_LOGINS: [RegExp, Billing][] = [
  [/^Logged in using ChatGPT/m, 'subscription'],
  [/^Logged in using Amazon Bedrock/m, 'cloud'],
  [/^(API key configured|Logged in using an API key)/m, 'key'],
  [/^Not logged in/m, 'none'],
];

/** `codex login status` prints a sentence on stderr. It overlooks the variable, which `codex exec` prefers. */
export const codexBilling = ({ stderr }: { stderr: string }, env: NodeJS.ProcessEnv): Billing =>
  env.CODEX_API_KEY ? 'key' : (CODEX_LOGINS.find(([words]) => words.test(stderr))?.[1] ?? 'unknown');
