import type { Billing } from '../agent.ts';
import { parseFields } from '../json.ts';

/** `claude auth status` prints JSON. */
export function claudeBilling({ stdout }: { stdout: string }, env: NodeJS.ProcessEnv): Billing {
  const { loggedIn, authMethod, apiKeySource } = parseFields(stdout);
  if (loggedIn === false) return 'none';
  if (authMethod === 'third_party') return 'cloud';
  if (apiKeySource || authMethod === 'api_key' || authMethod === 'api_key_helper') return 'key';
  // It gives one name to a gateway's token and to a subscriber's.
  if (authMethod === 'oauth_token')
    return env.ANTHROPIC_AUTH_TOKEN ? 'key' : env.CLAUDE_CODE_OAUTH_TOKEN ? 'subscription' : 'unknown';
  return authMethod === 'claude.ai' ? 'subscription' : 'unknown';
}
