import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { makeStage } from '../onepipeline/stage.ts';
import { byTask } from '../support/world.ts';

const folder = fileURLToPath(new URL('../../../shared/formats/onepipeline/samples/', import.meta.url));
const [service, docs] = ['nickderobertis/some-service', 'nickderobertis/some-docs'];

test('single-node runs', async () => {
  const stage = makeStage({}, { [service]: {} });
  const { code, json } = await stage.slipway('run', `${folder}single-node.plan.json`, '--json');
  expect(code).toBe(0);
  expect(stage.filesIn(service, json.tasks[0].repo.branch)).toContain('cover-report-failures.work.txt');
});

test('mixed-graph runs, with a person at each of its three stops', async () => {
  const stage = makeStage({}, { [service]: {}, [docs]: {} });
  let ended = await stage.slipway('run', `${folder}mixed-graph.plan.json`, '--json');
  for (const stop of ['design-approval', 'service/staging-approval', 'release-approval']) {
    expect(ended.code).toBe(3);
    expect((await stage.slipway('approve', stop)).code).toBe(0);
    ended = await stage.slipway('resume', '--json');
  }
  expect(ended.code).toBe(0);
  expect(stage.order()?.sort()).toEqual(['design planner', 'docs/work docs-writer', 'service/implement engineer']);
  const repos = byTask(ended.json, 'repo');
  expect(stage.filesIn(service, repos.service.branch)).toContain('service.implement.txt');
  expect(stage.filesIn(docs, repos.docs.branch)).toContain('docs.work.txt');
});
