import { chmodSync, readlinkSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { buildCandidate } from '../../src/git/candidate.ts';
import { unresolved } from '../../src/git/conflicts.ts';
import { git } from '../../src/git/git.ts';
import { advanceBranch } from '../../src/git/refs.ts';
import { makeWorld } from '../support/world.ts';

/** A repository that this process works on, with the world's variables. `change` commits on top of its first commit. */
function repository(files = {}) {
  const world = makeWorld(files);
  const { env } = process;
  process.env = { ...world.env };
  onTestFinished(() => void Object.assign(process, { env }));
  const at = (ref) => world.git('rev-parse', ref);
  const change = (more) => {
    world.git('switch', '--quiet', '--detach', 'main');
    world.commit(more);
    return at('HEAD');
  };
  return { world, place: { root: world.repo }, at, change };
}

describe('the branch', () => {
  test("never moves back, nor over someone else's commit", async () => {
    const { world, place, at, change } = repository();
    const [ours, theirs] = [change({ ours: '' }), change({ theirs: '' })];
    world.git('branch', 'run', theirs);
    await advanceBranch(place, 'run', at('main'));
    await expect(advanceBranch(place, 'run', ours)).rejects.toThrow("has commits that are not this run's");
    expect(at('run')).toBe(theirs);
  });

  test('keeps a commit that arrives between the look at it and its move', async () => {
    const { world, place, at, change } = repository();
    const [ours, theirs] = [change({ ours: '' }), change({ theirs: '' })];
    world.git('branch', 'run', 'main');
    const program = join(world.env.PATH, 'git');
    const real = readlinkSync(program);
    rmSync(program);
    world.write({
      '../bin/git': `#!/bin/sh\ncase "$*" in *update-ref*) ${real} branch -f run ${theirs};; esac\nexec ${real} "$@"`,
    });
    chmodSync(program, 0o755);
    await expect(advanceBranch(place, 'run', ours)).rejects.toThrow('but expected');
    expect(at('run')).toBe(theirs);
  });

  test('moves past the lock of a git that was killed', async () => {
    const { world, place, at, change } = repository();
    const ours = change({ ours: '' });
    world.write({ '.git/refs/heads/run.lock': '' });
    await advanceBranch(place, 'run', ours);
    expect(at('run')).toBe(ours);
  });
});

test('a container is not ticked in a batch from which one of its tasks drops out', async () => {
  const { world, place, change } = repository({ 'tasks.md': '- [ ] Both\n  - [ ] A\n  - [ ] B\n' });
  const offer = (id, line, other, files) => {
    const ticks = [
      { line, with: [] },
      { line: 1, with: [other] },
    ];
    return { id, work: change(files), message: id, ticks };
  };
  const offers = [offer('a', 2, 'b', { file: 'a' }), offer('b', 3, 'a', { other: 'b' })];
  const { head, conflicts } = await buildCandidate(place, change({ file: 'tip' }), offers, { checklist: 'tasks.md' });
  expect(conflicts).toEqual([{ id: 'a', files: ['file'] }]);
  expect(world.show(head, 'tasks.md')).toBe('- [ ] Both\n  - [ ] A\n  - [x] B\n');
});

test('a row of equals signs that a resolution leaves is a marker, except in prose', async () => {
  const { place, change } = repository();
  const files = ['code.js', 'prose.md'];
  const [mine, theirs, left, resolved] = ['mine\n', 'theirs\n', '', 'mine\n=======\ntheirs\n'].map((text) =>
    change(Object.fromEntries(files.map((file) => [file, text]))),
  );
  expect(await unresolved(place, [{ files, mine, theirs, left }], resolved)).toEqual({
    marked: ['code.js'],
    overwritten: [],
  });
});

test('a missing git is told from a missing folder', async () => {
  const { world, place } = repository();
  await expect(git({ root: join(world.root, 'moved') }, ['status'])).rejects.toThrow('moved is gone');
  rmSync(join(world.env.PATH, 'git'));
  await expect(git(place, ['status'])).rejects.toThrow('Install git');
});
