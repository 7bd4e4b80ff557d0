// A Temporal server, a git remote and workers, which reach each other only over loopback.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { linkTools } from './tools.mjs';

const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));
const TOOLS = 'git bwrap sh env cat head ls mkdir sleep touch true false wc grep printf sed'.split(' ');

export const TEMPORAL = process.env.PATH.split(delimiter)
  .map((folder) => join(folder, 'temporal'))
  .find(existsSync);

async function listen(onConnection) {
  const server = createServer(onConnection);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server;
}

async function freePort() {
  const server = await listen();
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Resolves once it has printed `ready`. */
async function launch(program, args, options, ready) {
  const child = spawn(program, args, { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
  let [printed, isOver] = ['', false];
  const ended = once(child, 'close').then(([code]) => {
    isOver = true;
    child.emit('printed');
    return code;
  });
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text) => {
      printed += text;
      child.emit('printed');
    });
  }
  async function prints(pattern) {
    while (!printed.match(pattern)) {
      if (isOver) throw new Error(`${program} ended without printing ${pattern}:\n${printed}`);
      await once(child, 'printed');
    }
    return printed.match(pattern);
  }
  const greeting = await prints(ready);
  function kill(signal = 'SIGKILL') {
    child.kill(signal);
    return ended;
  }
  return { greeting, prints, kill };
}

/** A way to `port` that can be cut, like a cable. */
async function cableTo(port) {
  const sockets = new Set();
  let isCut = false;
  const server = await listen((near) => {
    if (isCut) return near.destroy();
    const far = connect(port, '127.0.0.1');
    for (const [one, other] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(one.setNoDelay());
      one
        .on('error', () => {})
        .on('close', () => other.destroy())
        .pipe(other);
    }
  });
  const cut = () => {
    isCut = true;
    for (const socket of sockets) socket.destroy();
  };
  return { port: server.address().port, cut, mend: () => (isCut = false), close: () => cut(server.close()) };
}

export async function startMachines() {
  if (!TEMPORAL) throw new Error('These tests need `temporal` on the PATH. It is temporalio-cli in conda-forge.');
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'slipway-machines-')));
  const [bin, remotes] = ['bin', 'remotes'].map((name) => join(root, name));
  for (const folder of [bin, remotes]) mkdirSync(folder);
  linkTools(bin, TOOLS);
  const plain = { env: { PATH: bin, HOME: root } };
  const [port, gitPort] = [await freePort(), await freePort()];

  const serverArgs = [
    '--headless',
    '--ip',
    '127.0.0.1',
    '--port',
    String(port),
    '--db-filename',
    join(root, 'temporal.db'),
  ];
  const startServer = () => launch(TEMPORAL, ['server', 'start-dev', ...serverArgs], plain, /Server: /);
  const daemon = join(execFileSync('git', ['--exec-path'], { ...plain, encoding: 'utf8' }).trim(), 'git-daemon');
  const daemonArgs = ['--verbose', '--export-all', '--enable=receive-pack', '--listen=127.0.0.1', `--port=${gitPort}`];
  const endings = [(await launch(daemon, [...daemonArgs, `--base-path=${remotes}`], plain, /Ready/)).kill];
  let server = await startServer();
  let count = 0;

  return {
    address: `127.0.0.1:${port}`,
    async newCable() {
      const cable = await cableTo(port);
      endings.push(cable.close);
      return cable;
    },
    killServer: () => server.kill(),
    async restartServer() {
      server = await startServer();
    },

    /** An empty repository. */
    newRemote() {
      const name = `${++count}.git`;
      execFileSync('git', ['init', '--quiet', '--bare', join(remotes, name)], plain);
      return `git://127.0.0.1:${gitPort}/${name}`;
    },

    folderOf: (remote) => join(remotes, remote.split('/').at(-1)),

    /**
     * A worker on a machine of its own, to which no other's temporary folder is visible. Killing it kills all that it
     * started, unless it is `bare`: one process of this machine.
     */
    async startWorker({
      flags = [],
      env = {},
      home = join(root, `worker-${++count}`),
      bare = false,
      shares = [],
    } = {}) {
      mkdirSync(home, { recursive: true });
      const cable = await this.newCable();
      const command = [
        process.execPath,
        join(CHECKOUT, 'dist/cli/main.js'),
        'worker',
        '--temporal',
        `127.0.0.1:${cable.port}`,
      ];
      const walls = [
        ...[
          'bwrap',
          '--dev-bind',
          '/',
          '/',
          '--tmpfs',
          tmpdir(),
          '--unshare-pid',
          '--proc',
          '/proc',
          '--die-with-parent',
        ],
        ...[CHECKOUT, bin].flatMap((folder) => ['--ro-bind', folder, folder]),
        ...[home, ...shares].flatMap((folder) => ['--bind', folder, folder]),
      ];
      const [program, ...args] = [...(bare ? [] : walls), ...command, ...flags];
      const options = { cwd: home, env: { PATH: bin, HOME: home, SLIPWAY_HOME: join(home, 'state'), ...env } };
      const worker = await launch(program, args, options, /Worker (\S+) .* waits for work/);
      endings.push(worker.kill);
      return { ...worker, home, name: worker.greeting[1], cable };
    },

    async close() {
      for (const end of [...endings, server.kill]) await end();
      rmSync(root, { recursive: true, force: true, maxRetries: 10 });
    },
  };
}
