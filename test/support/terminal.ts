import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { stripVTControlCharacters } from 'node:util';
import { onTestFinished } from 'vitest';
import { CLI } from './world.ts';

/** Runs `slipway` on a pseudo-terminal, which util-linux's `script` provides. */
export function onTerminal(world, args) {
  const env = { ...world.env, TERM: 'xterm', SHELL: '/bin/sh' };
  const child = spawn(
    '/usr/bin/script',
    ['-qefc', `/bin/stty cols 100 rows 30; exec node ${CLI} ${args}`, '/dev/null'],
    { cwd: world.repo, env },
  );
  onTestFinished(() => void child.kill());
  let screen = '';
  child.stdout.setEncoding('utf8').on('data', (text) => {
    screen += text;
  });
  return {
    type: (text) => child.stdin.write(text),
    text: () => stripVTControlCharacters(screen),
    exit: once(child, 'close').then(([code]) => code),
    async shows(pattern) {
      while (!stripVTControlCharacters(screen).match(pattern)) await once(child.stdout, 'data');
    },
  };
}
