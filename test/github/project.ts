import { join } from 'node:path';
import { startPuppets } from '../support/puppets.ts';
import { makeWorld } from '../support/world.ts';
import { fakeGitHub, REPO } from './fake.ts';

export const EPIC = `${REPO}#100`;
export const BRANCH = 'slipway/epic-100';
const URL = `git@github.test:${REPO}.git`;

/** Gives the world's checkout an `origin` with a GitHub address, which leads to the bare repository. */
export function linkTo(world, bare) {
  world.git('config', `url.${bare}.insteadOf`, URL);
  world.git('remote', 'add', 'origin', URL);
}

/** A checkout, its bare remote, and the fake GitHub in front of that. */
export async function hosted(files = {}) {
  const world = makeWorld(files);
  const bare = join(world.root, 'remote.git');
  world.git('init', '-qb', 'main', '--bare', bare);
  linkTo(world, bare);
  world.git('push', '-qu', 'origin', 'main');
  const remote = (...args) => world.git(`--git-dir=${bare}`, ...args);
  const headOf = (branch) => remote('for-each-ref', '--format=%(objectname)', `refs/heads/${branch}`);
  const mergedTree = (base, sha) => {
    try {
      return remote('merge-tree', '--write-tree', base, sha);
    } catch {
      return undefined;
    }
  };
  const github = await fakeGitHub(world, {
    headOf,
    canMerge: (base, sha) => mergedTree(base, sha) !== undefined,
    // As a squash, so that nothing can rely on the branch's own commits.
    merge: (base, sha) =>
      remote(
        'update-ref',
        `refs/heads/${base}`,
        remote('commit-tree', mergedTree(base, sha), '-p', base, '-m', 'Merged'),
      ),
  });

  /** Someone else commits a file to a branch of the remote. */
  function theyPush(branch, file, content) {
    const clone = join(world.root, `theirs-${headOf(branch)}`);
    world.git('clone', '-qb', branch, bare, clone);
    world.write({ [join('..', `theirs-${headOf(branch)}`, file)]: content });
    for (const args of [
      ['add', '-A'],
      ['commit', '-qm', 'Theirs'],
      ['push', '-q'],
    ])
      world.git('-C', clone, ...args);
  }
  return { world, github, bare, remote, headOf, theyPush };
}

/** An agent that leaves a file named after its story. */
export const TOUCHING = ['--agent-command', 'echo done > "story-$(echo "$SLIPWAY_TASK" | cut -d/ -f1)"'];

export const changes = (...paths) =>
  `## Changes\n${paths.map((path) => `- {"path":"${path}","assumption":"creates"}`).join('\n')}\n`;

/** The epic #100 with these sub-issues. `start` runs it with puppets, and `run` with an agent that needs no help. */
export async function hostedEpic(stories, files = {}) {
  const project = await hosted(files);
  const { world, github } = project;
  const puppets = await startPuppets();
  github.set({ 100: { title: 'Billing', subs: Object.keys(stories).map(Number) }, ...stories });
  const labels = (number) => github.issue(number).labels.join();
  const bodies = (number) => github.issue(number).comments.map(({ body }) => body);
  return {
    ...project,
    puppets,
    labels,
    bodies,
    status: () => bodies(100).find((body) => body.startsWith('<!-- slipway:status')) ?? '',
    labelled: (number, state) => github.until(() => labels(number) === `agent::${state}`),
    start: (...flags) => world.start('run', EPIC, '--agent-command', puppets.agent, '--json', ...flags),
    run: (...flags) => world.slipway('run', EPIC, ...TOUCHING, '--json', ...flags),
    /** Lets the story's next agent finish, with a file of its own. */
    finish: async (id, more = {}) =>
      (await puppets.next(String(id))).finish({ [`story-${Number.parseInt(id, 10)}`]: 'done', ...more }),
  };
}
