import { afterAll, expect, test } from 'vitest';
import { startMachines } from '../support/machines.mjs';
import { writeFiles } from '../support/world.ts';
import { EVENTUALLY, stage } from './stage.ts';

const machines = await startMachines();
afterAll(machines.close);

async function examine(world, ...flags) {
  const { code, json } = await world.slipway('doctor', '--json', ...flags);
  return {
    code,
    ...Object.fromEntries(json.findings.map(({ subject, level, text }) => [subject, `${level}: ${text}`])),
  };
}

test('doctor lists the workers, and one that ends prints its offer as JSON', async () => {
  const world = await stage(machines, {});
  expect(await examine(world, ...world.where)).toMatchObject({
    code: 0,
    remote: expect.stringMatching(/^ok: origin/),
    packages: expect.stringMatching(/^ok/),
    temporal: `ok: ${machines.address}, namespace default`,
    workers: expect.stringMatching(/^warning: .* slipway worker --temporal/),
  });
  expect(world.transit()).toEqual([]);

  const worker = world.start('worker', '--json', '--slots', '3', '--label', 'gpu', ...world.where);
  const [, name] = (await worker.prints(/Worker \S+ /)).split(' ');
  await expect
    .poll(async () => (await examine(world, ...world.where)).workers, EVENTUALLY)
    .toBe(`ok: ${name} slots=3 labels=gpu`);
  const { code, json } = await worker.signal('SIGTERM');
  expect([code, json]).toEqual([0, { worker: name, address: machines.address, slots: 3, labels: ['gpu'], agents: [] }]);
});

test('doctor gives the remedy for a server, a namespace and a remote that are not there', async () => {
  const world = await stage(machines, {});
  const closed = await machines.newCable();
  closed.cut();
  world.git('remote', 'add', 'gone', '../nothing.git');
  const found = await examine(world, '--temporal', `127.0.0.1:${closed.port}`, '--remote', 'gone');
  expect([found.code, found.workers]).toEqual([1, undefined]);
  expect(found.remote).toMatch(/^problem: gone .* name another with --remote/);
  expect(found.temporal).toMatch(/^problem: .*temporal server start-dev/s);

  world.env.TEMPORAL_NAMESPACE = 'other';
  world.git('remote', 'remove', 'origin');
  expect(await examine(world, ...world.where)).toMatchObject({
    remote: expect.stringMatching(/^problem: .*git remote add/),
    temporal: expect.stringMatching(/^problem: .*other.*TEMPORAL_NAMESPACE/s),
  });
});

test("doctor asks for Temporal's packages only with --temporal, and says how to install them", async () => {
  const world = await stage(machines, {});
  writeFiles(world.root, {
    'hooks.mjs':
      "export const resolve = (name, from, next) => next(name.replace(/^@temporalio.*/, '$&-absent'), from);",
    'absent.mjs': "import { register } from 'node:module'; register('./hooks.mjs', import.meta.url);",
  });
  world.env.NODE_OPTIONS = `--import ${world.root}/absent.mjs`;
  const plain = await examine(world);
  expect([plain.git, plain.packages]).toEqual([expect.stringMatching(/^ok/), undefined]);
  const { packages, temporal } = await examine(world, ...world.where);
  expect([packages, temporal]).toEqual([expect.stringMatching(/^problem: .*npm install --global/s), undefined]);
});
