import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { makeWorld, writeFiles } from '../support/world.ts';

/** It keeps its prompt, and runs the lines of it that start with "$ ". Any other task leaves a file of its name. */
const AGENT = `name=$(printf %s "$SLIPWAY_TASK" | tr / .)
cat > "$LOG/$name.prompt"
echo "$SLIPWAY_TASK $SLIPWAY_AGENT" >> "$LOG/order"
[ "$name" = mute ] || echo answered
if grep -q '^\\$ ' "$LOG/$name.prompt"; then sed -n 's/^\\$ //p' "$LOG/$name.prompt" | sh -e; else echo "$name" > "$name.txt"; fi
`;

export const planOf = (tasks, more = {}) => JSON.stringify({ schema_version: 2, name: 'p', ...more, tasks }, null, 1);
export const node = (id, more = {}) => ({ id, persona: 'engineer', task: `Do ${id}.`, ...more });

/** A folder that is no repository, with a repository beside it for each of `repos`, which gives their files. */
export function makeStage(files, repos = {}) {
  const world = makeWorld(files, { git: false });
  const log = join(world.root, 'log');
  world.env.LOG = log;
  writeFiles(world.root, { 'agent.sh': AGENT, 'log/order': '' });
  const folderOf = (name) => `../${name.replace('/', '-')}`;
  const gitIn = (name, line) => world.sh(`cd ${folderOf(name)} && git ${line}`).trim();
  for (const [name, content] of Object.entries(repos)) {
    writeFiles(join(world.repo, folderOf(name)), { 'README.md': name, ...content });
    gitIn(name, 'init -qb main && git add -A && git commit -qm Start');
  }
  const settings = {
    agent: 'mine',
    agents: { mine: { command: `sh ${world.root}/agent.sh` } },
    backoff: 0,
    repos: Object.fromEntries(Object.keys(repos).map((name) => [name, folderOf(name)])),
  };
  world.write({ 'slipway.yaml': JSON.stringify(settings) });
  const logged = (name) => (existsSync(join(log, name)) ? readFileSync(join(log, name), 'utf8') : undefined);
  return {
    ...world,
    gitIn,
    filesIn: (name, ref) => gitIn(name, `ls-tree -r --name-only ${ref}`).split('\n'),
    order: () => logged('order')?.split('\n').filter(Boolean),
    promptOf: (task) => logged(`${task.replaceAll('/', '.')}.prompt`),
  };
}
