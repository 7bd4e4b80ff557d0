import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { asFields, asText, parseFields } from '../../agents/json.ts';

export interface Commands {
  setup?: string;
  check?: string;
}

/** The first that a project has decides. */
const NODE_INSTALLERS: [lockFile: string, tool: string, setup: string][] = [
  ['pnpm-lock.yaml', 'pnpm', 'pnpm install --frozen-lockfile'],
  ['yarn.lock', 'yarn', 'yarn install --frozen-lockfile'],
  ['bun.lock', 'bun run', 'bun install --frozen-lockfile'],
  ['package-lock.json', 'npm', 'npm ci'],
];

const OTHER_PROJECTS: [manifest: string, commands: Commands][] = [
  ['Cargo.toml', { check: 'cargo test' }],
  ['go.mod', { check: 'go test ./...' }],
  ['uv.lock', { setup: 'uv sync', check: 'uv run pytest' }],
  ['poetry.lock', { setup: 'poetry install', check: 'poetry run pytest' }],
  ['pytest.ini', { check: 'pytest' }],
  ['pom.xml', { check: 'mvn test' }],
  ['gradlew', { check: './gradlew test' }],
  ['Gemfile', { setup: 'bundle install' }],
];

/** Files that make a folder a project, or say what its setup installs. */
export const MANIFESTS = [
  'package.json',
  'npm-shrinkwrap.json',
  'pnpm-workspace.yaml',
  'bun.lockb',
  '.npmrc',
  'Cargo.lock',
  'go.sum',
  'pyproject.toml',
  'setup.py',
  'requirements.txt',
  'Pipfile.lock',
  'Gemfile.lock',
  'composer.json',
  'composer.lock',
  'build.gradle',
  'build.gradle.kts',
  'mix.lock',
  'Makefile',
  ...[...NODE_INSTALLERS, ...OTHER_PROJECTS].map(([file]) => file),
];

/** The setup and check that a developer would guess from the files in `root`. */
export function obviousCommands(root: string): Commands {
  const has = (file: string) => existsSync(join(root, file));
  const read = (file: string) => (has(file) ? readFileSync(join(root, file), 'utf8') : '');
  const make = /^(check|test):/m.exec(read('Makefile'))?.[1];
  const others = OTHER_PROJECTS.find(([manifest]) => has(manifest))?.[1];
  const node = has('package.json') ? nodeCommands(read('package.json'), has) : undefined;
  return { setup: node?.setup ?? others?.setup, check: node?.check ?? others?.check ?? (make && `make ${make}`) };
}

/** Those of a package.json, which may start with a byte order mark. One that does not parse has none. */
export function scriptsOf(manifest = ''): Map<string, string> {
  const { scripts } = parseFields(manifest.trimStart());
  return new Map(Object.entries(asFields(scripts)).map(([name, line]) => [name, asText(line)]));
}

function nodeCommands(manifest: string, has: (file: string) => boolean): Commands | undefined {
  try {
    const { scripts, dependencies, devDependencies, workspaces } = JSON.parse(manifest.trimStart());
    const [, tool = 'npm', setup = 'npm install'] = NODE_INSTALLERS.find(([lockFile]) => has(lockFile)) ?? [];
    const installs =
      workspaces || has('pnpm-workspace.yaml') || Object.keys({ ...dependencies, ...devDependencies }).length > 0;
    const tests = scripts?.test && !scripts.test.includes('no test specified');
    return { setup: installs ? setup : undefined, check: tests ? `${tool} test` : undefined };
  } catch {
    return undefined; // Nothing is obvious about a manifest that does not parse.
  }
}

/** The words of a shell line that look like files of the project. */
export const filesNamedIn = (line: string): string[] =>
  line
    .split(/[\s'";&|<>()=]+/)
    .flatMap((word) => /^(?:\.\/)?(\w[\w.-]*(?:\/[\w-][\w.-]*)*)$/.exec(word)?.[1] ?? [])
    .filter((word) => /[./]/.test(word));
