import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, rmSync, writeFileSync } from 'node:fs';

const COMPILER = 'node_modules/.bin/tsc';

// npm leaves out the development dependencies when it installs a git URL globally.
if (!existsSync(COMPILER)) {
  console.error(`Slipway cannot be built without its development dependencies. In a clone, run: npm ci
To install it globally from a git URL, run: npm install --global "$(npm pack --silent URL)"`);
  process.exit(1);
}

rmSync('dist', { recursive: true, force: true });
execFileSync(COMPILER, { stdio: 'inherit' });
chmodSync('dist/cli/main.js', 0o755);

const { build } = await import('esbuild');
await build({
  entryPoints: [
    { in: 'src/web/main.tsx', out: 'app' },
    { in: 'src/web/styles/index.css', out: 'app' },
  ],
  outdir: 'dist/web',
  bundle: true,
  minify: true,
  target: 'es2022',
  logLevel: 'warning',
});

const { planJsonSchema } = await import('../dist/plan/schema.js');
writeFileSync('dist/plan.schema.json', `${JSON.stringify(planJsonSchema(), null, 2)}\n`);
