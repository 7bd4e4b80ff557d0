import { execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { onTestFinished, vi } from 'vitest';
import { startHarness } from './harness.ts';

/** A repository with the worktrees `one` and `two`, and a model that plays `scripts[prompt]`. */
export async function stage(adapter, scripts) {
  const harness = await startHarness({ rules: Object.entries(scripts).map(([match, turns]) => ({ match, turns })) });
  vi.stubEnv('HOME', harness.env.HOME);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    return harness.close();
  });
  const path = (name) => join(harness.root, name);
  const sh = (line) => execFileSync(join(harness.bin, 'sh'), ['-ec', line], { cwd: harness.root, env: harness.env });
  sh(`git config --global user.name Test; git config --global user.email test@example.com
    git init -q -b main repo; cd repo; echo base > a.txt; git add .; git commit -qm base
    git worktree add -q ../one; git worktree add -q ../two`);

  /** Drives one turn as the supervisor does. `kill.when` is asked about every activity. */
  async function run(prompt, { folder = 'one', env: outer = {}, kill, ...settings } = {}) {
    const turn = { prompt, cwd: path(folder), scratch: path('tmp'), access: 'edit', allow: [], ...settings };
    const { args, env } = adapter.launch(turn);
    const transcript = adapter.transcript(turn);
    const child = spawn(join(harness.bin, adapter.program), args, {
      cwd: turn.cwd,
      env: { ...harness.env, ...outer, ...env },
    });
    onTestFinished(() => void child.kill());
    const { dialogue } = transcript;
    child.stdin.on('error', () => {}).end(dialogue?.message(randomUUID(), prompt) ?? prompt);

    const activity = [];
    let stderr = '';
    createInterface({ input: child.stderr }).on('line', (line) => {
      stderr += `${line}\n`;
      activity.push(...transcript.readStderr(line));
    });
    createInterface({ input: child.stdout }).on('line', (line) => {
      activity.push(...transcript.read(line));
      if (!child.killed && (transcript.hopeless() || kill?.when(activity))) child.kill(kill?.signal);
    });
    const [code, signal] = await once(child, 'close');
    const texts = (type) => activity.filter((each) => each.type === type).map((each) => each.text);
    return { ...transcript.end({ code, signal, stderr }), activity, texts };
  }

  return {
    run,
    sh,
    path,
    exists: (name) => existsSync(path(name)),
    read: (name) => readFileSync(path(name), 'utf8'),
    write(name, content) {
      mkdirSync(dirname(path(name)), { recursive: true });
      writeFileSync(path(name), content);
    },
    requests: () => harness.requests.filter((request) => request.body).map((request) => request.body),
  };
}
