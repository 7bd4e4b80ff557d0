import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { layOut } from '../../src/web/graph/layout.ts';
import { treeOf } from '../../src/web/graph/tree.ts';
import { serve } from '../support/dashboard.ts';
import { FORMATS, stuckRun } from './formats.ts';

/** The ids that the graph has a box for, with every group open. */
const drawn = ({ nodes }) => layOut(treeOf(nodes).root, () => true).boxes.map(({ item }) => item.id);

test.each(Object.entries(FORMATS))(
  '%s is drawn, opened and steered on the dashboard, and reported',
  async (_, format) => {
    const [done, failed, behind] = format.ids;
    const world = await stuckRun(format);
    const { call, routeOf } = await serve(world);
    const route = await routeOf('r');
    const board = (await call(route)).json;
    expect(drawn(board).sort()).toEqual(board.nodes.flatMap(({ id, isGone }) => (isGone ? [] : id)).sort());
    expect(board.cards).toContainEqual(expect.objectContaining({ task: failed, kind: 'failed' }));
    expect((await call(`${route}/task?task=${done}`)).json).toMatchObject({
      status: { status: 'done' },
      attempts: [{ ending: 'succeeded', prompt: expect.any(String) }],
    });

    const preview = async (command) => {
      const { status, json } = await call(`${route}/edit`, { commands: [command], dryRun: true });
      return [status, json.error ?? json.changes.join()];
    };
    for (const [command, status, words] of [
      [{ op: 'add', words: { id: 'extra', prompt: 'More', needs: [done] } }, 200, `after ${done}`],
      [{ op: 'context', id: behind, note: 'Mind this' }, 200, 'at its next start'],
      [{ op: 'amend', id: failed, text: 'Try harder' }, 200, 'is amended'],
      [{ op: 'retry', id: failed, words: { id: 'other', prompt: 'Another way' } }, 200, `replaces ${failed}`],
      [{ op: 'attest', ref: failed }, 200, 'is done'],
      [{ op: 'finding', id: failed, message: 'Odd' }, 200, 'finding'],
      [{ op: 'drop', id: behind, dependents: 'detach' }, 200, 'is dropped'],
      [{ op: 'amend', id: done, text: 'Too late' }, 400, `${done} is done`],
    ])
      expect(await preview(command)).toEqual([status, expect.stringContaining(words)]);

    const page = readFileSync((await world.slipway('report', '--json')).json.file, 'utf8');
    const report = JSON.parse(/<script id="report"[^>]*>(.*)<\/script>/.exec(page)[1]);
    expect(report.board.nodes).toEqual(board.nodes);
    expect(report.tasks.map(({ dossier }) => dossier.id).sort()).toEqual(board.nodes.map(({ id }) => id).sort());
  },
);
