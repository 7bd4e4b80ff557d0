import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished, vi } from 'vitest';
import { makeWorld, writeFiles } from '../support/world.ts';

const REPLAY = fileURLToPath(new URL('replay.mjs', import.meta.url));

/** A folder with `flow.json`, and an agent that gives `replies`. It echoes a prompt that none of them matches. */
export function stage(flow, { replies = [], files = {}, git = false } = {}) {
  const text = typeof flow === 'string' ? flow : JSON.stringify(flow, null, 2);
  const world = makeWorld({ 'flow.json': text, ...files }, { git });
  const calls = join(world.root, 'calls');
  mkdirSync(calls);
  writeFiles(world.root, { 'replies.json': JSON.stringify(replies) });
  const agent = `'${process.execPath}' '${REPLAY}' '${world.root}'`;
  const called = () => readdirSync(calls).map((name) => JSON.parse(readFileSync(join(calls, name), 'utf8')));
  return {
    ...world,
    run: (file = 'flow.json', ...more) => world.slipway('run', file, '--agent-command', agent, '--json', ...more),
    /** For what runs in this process: it takes the world's environment and folder until the test ends. */
    enter() {
      const [env, cwd] = [process.env, process.cwd()];
      // `homedir` reads the real environment.
      vi.stubEnv('HOME', world.env.HOME);
      process.env = { ...world.env };
      process.chdir(world.repo);
      onTestFinished(() => {
        process.env = env;
        vi.unstubAllEnvs();
        process.chdir(cwd);
      });
    },
    calls: called,
    prompts: () =>
      called()
        .map(({ prompt }) => prompt)
        .sort(),
  };
}

/** As flags: text as it is, and other values as JSON. */
export const inputs = (args) =>
  Object.entries(args).flatMap(([name, value]) => [
    '--input',
    `${name}=${typeof value === 'string' ? value : JSON.stringify(value)}`,
  ]);
