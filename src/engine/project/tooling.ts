import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { asFields, asText, type Fields, parseFields, textOf } from '../../agents/json.ts';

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

/** A file that is missing or cannot be read is empty. */
export const projectFile = (root: string, name: string): string => textOf(join(root, name));

/** Nothing is obvious about a package.json that does not parse, so it has no fields. */
const manifestIn = (text = ''): Fields => parseFields(text.trimStart());

export const scriptsOf = (manifest?: string): Map<string, string> =>
  new Map(Object.entries(asFields(manifestIn(manifest).scripts)).map(([name, line]) => [name, asText(line)]));

/** The setup and check that a developer would guess from the files in `root`. */
export function obviousCommands(root: string): Commands {
  const has = (file: string) => existsSync(join(root, file));
  const make = /^(check|test):/m.exec(projectFile(root, 'Makefile'))?.[1];
  const others = OTHER_PROJECTS.find(([manifest]) => has(manifest))?.[1];
  const node = has('package.json') ? nodeCommands(projectFile(root, 'package.json'), has) : undefined;
  return { setup: node?.setup ?? others?.setup, check: node?.check ?? others?.check ?? (make && `make ${make}`) };
}

function nodeCommands(manifest: string, has: (file: string) => boolean): Commands {
  const { dependencies, devDependencies, workspaces } = manifestIn(manifest);
  const [, tool = 'npm', setup = 'npm install'] = NODE_INSTALLERS.find(([lockFile]) => has(lockFile)) ?? [];
  const packages = Object.keys({ ...asFields(dependencies), ...asFields(devDependencies) });
  const installs = workspaces || has('pnpm-workspace.yaml') || packages.length > 0;
  const test = scriptsOf(manifest).get('test');
  return {
    setup: installs ? setup : undefined,
    check: test && !test.includes('no test specified') ? `${tool} test` : undefined,
  };
}

/** The words of a shell line that look like files of the project. */
export const filesNamedIn = (line: string): string[] =>
  line
    .split(/[\s'";&|<>()=]+/)
    .flatMap((word) => /^(?:\.\/)?(\w[\w.-]*(?:\/[\w-][\w.-]*)*)$/.exec(word)?.[1] ?? [])
    .filter((word) => /[./]/.test(word));
