export interface Toolset {
  /** Any of these files shows that a project uses it. `*.x` is any file with that ending. */
  files: string[];
  /** Subcommands, by program. An empty one is the bare program, for those that have none. */
  programs: Record<string, string[]>;
  /** What stands before the name of a package.json script or a Makefile target. */
  runner?: string;
}

const PYTHON = { pytest: [''], mypy: [''], ruff: ['check', 'format'] };
const PYTHON_MODULES = ['-m pytest', '-m unittest', '-m venv', '-m pip install'];
const through = (subcommands: string[]) => [...subcommands, 'run pytest', 'run mypy', 'run ruff'];

/** What it takes to install, build, format and test with each tool. Nothing here publishes, pushes or deletes. */
export const TOOLSETS: Toolset[] = [
  { files: ['pnpm-lock.yaml'], programs: { pnpm: ['install', 'add', 'test', 'exec tsc'] }, runner: 'pnpm run' },
  { files: ['yarn.lock'], programs: { yarn: ['install', 'add', 'test', 'tsc'] }, runner: 'yarn run' },
  { files: ['bun.lock', 'bun.lockb'], programs: { bun: ['install', 'add', 'test'] }, runner: 'bun run' },
  { files: ['package-lock.json'], programs: { npm: ['install', 'ci', 'test'], npx: ['tsc'] }, runner: 'npm run' },
  {
    files: ['go.mod', 'go.work'],
    programs: { go: ['build', 'test', 'vet', 'fmt', 'generate', 'get', 'install', 'mod'], gofmt: [''] },
  },
  { files: ['Cargo.toml'], programs: { cargo: ['build', 'check', 'test', 'clippy', 'fmt', 'add'] } },
  { files: ['uv.lock'], programs: { uv: through(['sync', 'add', 'lock']) } },
  { files: ['poetry.lock'], programs: { poetry: through(['install', 'add', 'lock']) } },
  {
    files: ['requirements.txt', 'setup.py', 'pytest.ini', 'pyproject.toml'],
    programs: { ...PYTHON, python: PYTHON_MODULES, python3: PYTHON_MODULES, pip: ['install'] },
  },
  {
    files: ['*.sln', '*.slnx', '*.csproj', '*.fsproj'],
    programs: { dotnet: ['restore', 'build', 'test', 'format', 'add', 'new'] },
  },
  { files: ['pom.xml'], programs: { mvn: ['compile', 'test', 'verify'] } },
  { files: ['gradlew'], programs: { './gradlew': ['build', 'test', 'check'] } },
  { files: ['Gemfile'], programs: { bundle: ['install', 'add', 'exec rspec', 'exec rubocop'] } },
  { files: ['composer.json'], programs: { composer: ['install', 'require'] } },
  { files: ['mix.exs'], programs: { mix: ['deps.get', 'compile', 'test', 'format'] } },
  { files: ['Package.swift'], programs: { swift: ['build', 'test'] } },
  { files: ['Makefile'], programs: { make: [] }, runner: 'make' },
];

/** For a tool that the project is yet to take up. */
export const STARTERS: Record<string, string[]> = {
  npm: ['init', 'create', 'run build', 'run lint'],
  pnpm: ['init', 'create', 'run build', 'run lint'],
  yarn: ['init', 'create', 'run build', 'run lint'],
  bun: ['init', 'create', 'run build', 'run lint'],
  cargo: ['init', 'new'],
  uv: ['init'],
  poetry: ['init', 'new'],
};
