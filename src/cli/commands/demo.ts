import { existsSync, mkdtempSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { AdapterName } from '../../agents/index.ts';
import { RefusalError } from '../../engine/errors.ts';
import { EXAMPLE, makeExample, tryBranch } from '../../engine/project/example.ts';
import { requireAdapter } from '../../engine/start/cast.ts';
import { findProgram } from '../../system/programs.ts';
import { EXIT } from '../exit.ts';
import { indent, painterFor, plain, print, say, shellWord } from '../print/terminal.ts';
import { run } from './run.ts';

const MAIN = fileURLToPath(new URL('../main.js', import.meta.url));
const TASKS = 'specs/001-tabulate/tasks.md';
const RUN = 'tabulate';
const BRANCH = `slipway/${RUN}`;
const SAMPLE = ['src/cli.js', 'planets.csv'];
/** How long the replay shows each step to someone who watches, in milliseconds. */
const PAUSE = 450;

const paint = painterFor(process.stdout);

/** Builds the example's program in a new repository, through the same `run` as any checklist. */
export async function demo(folder: string | undefined, { agent }: { agent?: AdapterName }): Promise<void> {
  const adapter = agent && requireAdapter(agent);
  const root = folder === undefined ? mkdtempSync(join(tmpdir(), 'slipway-demo-')) : unused(folder);
  const replay = `node ${shellWord(join(EXAMPLE, 'replay', 'agent.js'))} ${process.stderr.isTTY ? PAUSE : 0}`;
  await makeExample(
    root,
    agent ? { agent, allow: ['node src/cli.js'] } : { agent: 'replay', agents: { replay: { command: replay } } },
  );

  say(`This demo builds tabulate, a CSV viewer, in a new repository:\n  ${root}`);
  say(
    adapter
      ? `${adapter.title} does the work, on your own account.\n`
      : 'The agent is a replay of prepared edits: it needs no key and spends nothing.\n' +
          'Git, the tests and the merge conflict are real. For a real agent, add\n--agent claude or --agent codex.\n',
  );
  process.chdir(root);
  await run(TASKS, { id: RUN, yes: true });

  const isDone = process.exitCode === EXIT.done;
  if (isDone) await showProgram(root);
  const commands = isDone
    ? [`git log --oneline ${BRANCH}`, 'slipway accept', `node ${SAMPLE.join(' ')} --format markdown`]
    : ['slipway resume'];
  const lines = [`cd ${shellWord(root)}`, ...slipwayDefinition(), ...commands];
  print(`\n${paint('bold', isDone ? 'Try it yourself' : 'To go on')}\n${indent(lines.join('\n'), 2)}`);
}

function unused(folder: string): string {
  const root = resolve(folder);
  if (existsSync(root) && !(statSync(root).isDirectory() && readdirSync(root).length === 0))
    throw new RefusalError(`${root} is not an empty folder. Name a new one, or none for a temporary one.`);
  return root;
}

async function showProgram(root: string): Promise<void> {
  const output = plain(await tryBranch(root, BRANCH, SAMPLE)).trimEnd();
  print(`\n${paint('bold', 'The program on that branch')}\n${indent(`$ node ${SAMPLE.join(' ')}\n${output}`, 2)}`);
}

/** Nothing if the user's shell finds this copy. `npx` and `npm run` put a `.bin` on the PATH only while they last. */
function slipwayDefinition(): string[] {
  const found = findProgram('slipway');
  const isOnPath = found && basename(dirname(found)) !== '.bin' && realpathSync(found) === MAIN;
  return isOnPath ? [] : [`slipway() { node ${shellWord(MAIN)} "$@"; }`];
}
