import { expect, test } from 'vitest';
import { byTask, makeWorld } from '../support/world.ts';

/** Both tasks start from one tip. `first` lands, `second` then conflicts, and each of its repairs does `repair`. */
async function clash(files, first, second, repair, ...flags) {
  const world = makeWorld({
    'plan.yaml':
      'repairs: 2\ntasks: { first: { prompt: One }, second: { prompt: Two }, release: { needs: first, workspace: temp, run: echo > "$GATE" } }',
    ...files,
  });
  world.env.GATE = `${world.root}/gate`;
  world.sh('mkfifo "$GATE"');
  const agent = `case $SLIPWAY_TASK$SLIPWAY_ATTEMPT in first1) ${first};; second1) cat "$GATE"; ${second};; *) ${repair};; esac`;
  return { world, ...(await world.slipway('run', 'plan.yaml', '--json', '--agent-command', agent, ...flags)) };
}

const BOTH = String.raw`printf 'base\none\ntwo\n' > f`;

test.each([
  [
    'markers in a file that git does not diff',
    { f: 'base\n', '.gitattributes': 'f -diff' },
    'echo one >> f',
    'echo two >> f',
    'true',
  ],
  [
    "the task's own side thrown away",
    { f: 'base\n' },
    'echo one >> f',
    'echo two >> f; touch g',
    'git checkout HEAD f',
  ],
  [
    'the merge aborted, and nothing else',
    { f: 'base\n' },
    'echo one >> f',
    'echo two >> f; touch g',
    'git merge --abort; true',
  ],
  ['a binary file, left alone', { f: '\0' }, 'echo one >> f', 'echo two >> f', 'true'],
  ['a file against a folder, left alone', {}, 'mkdir f; touch f/a', 'echo b > f', 'true'],
  ['two renames, left alone', { f: 'a\nb\nc\n' }, 'mv f one', 'mv f two', 'true'],
  ['a deletion against an edit, left alone', { f: 'base\n' }, 'echo one >> f', 'rm f; touch g', 'true'],
  ['a deletion against an edit, deleted again', { f: 'base\n' }, 'echo one >> f', 'rm f; touch g', 'rm -f f'],
  ['an edit against a deletion, left alone', { f: 'base\n' }, 'rm f', 'echo two >> f', 'true'],
])('a conflict does not land unresolved: %s', async (_, files, first, second, repair) => {
  const { world, json } = await clash(files, first, second, repair);
  expect(byTask(json)).toMatchObject({ first: 'done', second: 'blocked' });
  expect(world.subjects('main..slipway/plan')).toEqual(['first: One']);
});

test.each([
  ['a file against a folder, moved into it', {}, 'mkdir f; touch f/a', 'echo b > f', 'mv f~* f/b', ['f/a', 'f/b']],
  [
    'a deletion against an edit, with the reason',
    { f: 'base\n' },
    'echo one >> f',
    'rm f',
    'rm f; echo "OUTCOME: supersedes - unused"',
    [],
  ],
  [
    'by an agent that aborts the merge',
    { f: 'base\n' },
    'echo one >> f; touch one',
    'echo two >> f',
    `git merge --abort; ${BOTH}`,
    ['f', 'one'],
  ],
  [
    'by an agent that commits the merge',
    { f: 'base\n' },
    'echo one >> f; touch one',
    'echo two >> f; touch two',
    `${BOTH}; git commit -qam Merged`,
    ['f', 'one', 'two'],
  ],
])('a conflict is resolved: %s', async (_, files, first, second, repair, expected) => {
  const { world, code, json } = await clash(files, first, second, repair);
  expect([code, byTask(json, 'repairs').second]).toEqual([0, 1]);
  expect(world.files('slipway/plan')).toEqual([...expected, 'plan.yaml'].sort());
});

test.each([
  ['the tip', 'echo one >> f; echo dep >> lock', 'echo two >> f'],
  ['the task', 'echo one >> f', 'echo two >> f; echo dep >> lock'],
])('a conflict is repaired when %s has come to track a file that setup makes', async (_, first, second) => {
  const { world, code } = await clash(
    { f: 'base\n' },
    first,
    second,
    BOTH,
    '--setup',
    'test -e lock || echo made > lock',
  );
  expect([code, world.show('slipway/plan', 'lock')]).toEqual([0, 'made\ndep\n']);
});
