import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { linkTools } from '../support/tools.mjs';
import { startModelServer } from './model-server.mjs';

const INSTALLED = fileURLToPath(new URL('node_modules/.bin', import.meta.url));
const TOOLS = `npm npx git sh bash env awk basename cat chmod cp cut date diff dirname echo false find grep head id
  kill ln ls mkdir mkfifo mktemp mv printf ps pwd readlink rm sed sleep sort tail tee test touch tr true uname wc xargs sha256sum bwrap`.split(
  /\s+/,
);

/**
 * Serves `script` (its shape is described in model-server.mjs) and builds a world in which the real programs talk to it.
 * `env` is a child's whole environment: never spread `process.env` into it.
 */
export async function startHarness(script) {
  requireIsolation();
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'slipway-agents-')));
  const [bin, home, tmp] = ['bin', 'home', 'tmp'].map((name) => join(root, name));
  for (const folder of [bin, home, tmp, join(home, '.codex'), join(home, '.gemini')]) mkdirSync(folder);
  fillPath(bin);

  const server = await startModelServer(script);
  writeFileSync(join(home, '.codex', 'config.toml'), codexConfig(server.url));
  writeFileSync(join(home, '.gemini', 'settings.json'), JSON.stringify(GEMINI_SETTINGS));
  return {
    /** A scratch folder, removed by `close`. */
    root,
    /** The only folder on `env.PATH`. */
    bin,
    env: {
      PATH: bin,
      HOME: home,
      TMPDIR: tmp,
      ANTHROPIC_BASE_URL: server.url,
      ANTHROPIC_API_KEY: 'dummy',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      DISABLE_AUTOUPDATER: '1',
      DISABLE_TELEMETRY: '1',
      MOCK_API_KEY: 'dummy',
      GEMINI_API_KEY: 'dummy',
      GOOGLE_GEMINI_BASE_URL: server.url,
      OPENCODE_CONFIG_CONTENT: JSON.stringify(opencodeConfig(server.url)),
      OPENCODE_DISABLE_AUTOUPDATE: '1',
      OPENCODE_DISABLE_MODELS_FETCH: '1',
      OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
      OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
      npm_config_update_notifier: 'false',
      npm_config_audit: 'false',
    },
    /** Every request that the model has had: `{ time, method, path, body }`. */
    requests: server.requests,
    async close() {
      await server.close();
      rmSync(root, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

function requireIsolation() {
  if (process.platform !== 'linux') return;
  const interfaces = readFileSync('/proc/self/net/dev', 'utf8').match(/[^\s:]+(?=:)/g) ?? [];
  const outward = interfaces.filter((name) => name !== 'lo');
  if (outward.length > 0) {
    throw new Error(`The real agents could reach the network through ${outward.join(', ')}. Use test/real-agents/run.`);
  }
}

function fillPath(bin) {
  for (const agent of ['claude', 'codex', 'gemini', 'opencode']) {
    if (!existsSync(join(INSTALLED, agent)))
      throw new Error(`No ${agent}. Use test/real-agents/run, which installs it.`);
    symlinkSync(join(INSTALLED, agent), join(bin, agent));
  }
  linkTools(bin, TOOLS);
}

/** Codex's sandbox would let it write all over /tmp, where the tests' other folders are. */
function codexConfig(url) {
  return `model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false
sandbox_workspace_write.exclude_slash_tmp = true

[model_providers.mock]
name = "mock"
base_url = "${url}/v1"
env_key = "MOCK_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 3
`;
}

/** With no model, a request to choose one would come first. */
const GEMINI_SETTINGS = {
  model: { name: 'gemini-2.5-pro' },
  security: { auth: { selectedType: 'gemini-api-key' } },
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false, maxAttempts: 1 },
};

const opencodeConfig = (url) => ({
  share: 'disabled',
  autoupdate: false,
  model: 'anthropic/claude-sonnet-4-5',
  provider: { anthropic: { options: { baseURL: `${url}/v1`, apiKey: 'dummy' } } },
});
