import { expect, test } from 'vitest';
import { makeWorld } from '../support/world.ts';

const lines = (count) => Array.from({ length: count }, (_, index) => `${index + 1}\n`).join('');

/** Each task is a script of the repository, and says in a file of the test's that it has run. */
function withScripts(settings, scripts, files = {}) {
  const tasks = Object.keys(scripts).map((id) => `  ${id}: { prompt: ${id} }\n`);
  const world = makeWorld({
    'plan.yaml': `${settings}\ntasks:\n${tasks.join('')}`,
    ...Object.fromEntries(Object.entries(scripts).map(([id, script]) => [`${id}.sh`, script])),
    ...files,
  });
  async function run(id, ...flags) {
    world.write({ '../ran': '' });
    const agent = `echo $SLIPWAY_TASK >> ${world.root}/ran; sh -e $SLIPWAY_TASK.sh`;
    const { code } = await world.slipway('run', 'plan.yaml', '--id', id, '--agent-command', agent, ...flags);
    return { code, ran: world.read('../ran').split('\n').filter(Boolean).sort() };
  }
  return { ...world, run };
}

test('hits bring back every kind of change after `clean`, beside each other in a file, and on a base that has moved', async () => {
  const world = withScripts(
    'cache: { fingerprint: [] }',
    {
      files: String.raw`git mv old new; rm gone; printf '\0\1\377' > binary; chmod +x files.sh; printf 'a \r\n' > 'é x'`,
      three: 'sed s/^3$/three/ numbers > n; mv n numbers',
      five: 'sed s/^5$/five/ numbers > n; mv n numbers',
    },
    { old: lines(30), gone: 'gone', numbers: lines(9) },
  );
  expect(await world.run('first')).toEqual({ code: 0, ran: ['files', 'five', 'three'] });
  await world.slipway('clean');
  world.git('gc', '--quiet', '--prune=now');
  expect(await world.run('second', '--jobs', '1')).toEqual({ code: 0, ran: [] });
  expect(world.git('diff', 'slipway/first', 'slipway/second')).toBe('');

  // What merges with the new base is a hit, and what conflicts with it runs again.
  world.commit({ numbers: lines(9).replace('3', 'drei').replace('7', 'seven') });
  expect(await world.run('moved')).toEqual({ code: 0, ran: ['three'] });
  expect(world.show('slipway/moved', 'numbers')).toContain('drei\n4\nfive\n6\nseven');
});

test('a hit that changes a protected file waits for a person again', async () => {
  const world = withScripts('cache: true\nprotect: [guarded]', { a: 'echo new > guarded' }, { guarded: 'old' });
  await world.run('first');
  await world.slipway('answer', 'a', 'allow');
  await world.slipway('resume');
  expect(await world.run('second')).toEqual({ code: 3, ran: [] });
  await world.slipway('answer', 'a', 'undo');
  expect((await world.slipway('resume')).code).toBe(0);
  expect(['first', 'second'].map((run) => world.show(`slipway/${run}`, 'guarded'))).toEqual(['new\n', 'old']);
});

test('two hits that conflict with each other are repaired like any work', async () => {
  const script = String.raw`if [ -e shared ]; then printf 'a\nb\n'; else echo $SLIPWAY_TASK; fi > s; mv s shared`;
  const world = withScripts('cache: true', { a: script, b: script });
  await world.run('only-a', '--only', 'a');
  await world.run('only-b', '--only', 'b');
  const { code, ran } = await world.run('both');
  expect([code, ran.length]).toEqual([0, 1]);
  expect(world.show('slipway/both', 'shared')).toBe('a\nb\n');
});
