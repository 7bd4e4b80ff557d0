import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { after, dagOf, entryOf, goal } from '../botmux/dag.ts';
import { byTask, makeWorld } from '../support/world.ts';
import { startHarness } from './harness.ts';
import { startRelay } from './relay.ts';

/** The paths of a run are not known beforehand, so each turn is scripted once its prompt has come. */
async function begin(plan, agent) {
  const rules = [];
  const harness = await startHarness({ rules });
  const model = await startRelay(harness);
  onTestFinished(() => {
    model.close();
    return harness.close();
  });
  const world = makeWorld({ plan }, { env: harness.env });
  const state = world.env.SLIPWAY_HOME;
  return {
    world,
    run: world.start('run', 'plan', '--agent', agent, '--json'),
    find: (pattern) =>
      join(
        state,
        readdirSync(state, { recursive: true }).find((path) => pattern.test(path)),
      ),
    async play(match, turns) {
      const release = await model.hold(match);
      rules.push({ match, turns: [...turns(), { text: 'Done.' }] });
      release();
    },
    wasTold: (text, before) => model.answered.some((body) => body.includes(text) && !body.includes(before)),
  };
}

const read = (agent, path) =>
  agent === 'claude' ? { tool: { name: 'Read', input: { file_path: path } } } : { shell: `cat '${path}'` };

describe.each(['claude', 'codex'])('%s', (agent) => {
  test('can follow goal.txt: read it and its inputs, measure its files, and write the manifest', async () => {
    const { run, find, play, wasTold } = await begin(dagOf([goal('a'), goal('b', after('a'))]), agent);
    const follow = (id, content, ...inputs) =>
      play(`${id}#001/attempts/001/goal.txt`, () => {
        const site = dirname(find(new RegExp(`${id}#001/.*goal.txt`)));
        const file = `${site}/work/out.txt`;
        const manifest = { schemaVersion: 1, status: 'ok', summary: id, files: [entryOf('out.txt', content)] };
        return [
          ...[`${site}/goal.txt`, ...inputs.map(find)].map((path) => read(agent, path)),
          { write: { path: file, content } },
          { shell: `wc -c '${file}' && sha256sum '${file}'` },
          { write: { path: `${site}/manifest.json`, content: JSON.stringify(manifest) } },
        ];
      });
    await follow('a', 'quince\n');
    await follow('b', 'medlar\n', /a#001\/.*out.txt/);

    const { code, json } = await run.ended;
    expect([code, byTask(json), json.usage.outputTokens > 0]).toEqual([0, { a: 'done', b: 'done' }, true]);
    expect(wasTold('Do a.', 'medlar')).toBe(true);
    expect(wasTold('quince', 'Do a.')).toBe(true);
    expect(wasTold(entryOf('', 'quince\n').sha256, '"summary\\":\\"a')).toBe(true);
  });

  test('can write its products though it is readonly, and read those that it takes', async () => {
    const tasks = {
      seed: { run: 'echo quince > "$SLIPWAY_PRODUCTS/seed.txt"', produces: true },
      grow: { needs: 'seed', takes: ['seed'], prompt: 'Grow the seed.', readonly: true, produces: ['tree.txt'] },
    };
    const { run, find, play, wasTold } = await begin(JSON.stringify({ tasks }), agent);
    await play('Grow the seed.', () => [
      read(agent, find(/taken.json/)),
      read(agent, find(/seed.txt/)),
      { write: { path: join(find(/grow\/1\/products$/), 'tree.txt'), content: 'medlar\n' } },
    ]);
    expect([(await run.ended).code, readFileSync(find(/tree.txt/), 'utf8')]).toEqual([0, 'medlar\n']);
    expect([wasTold('relativePath', 'medlar'), wasTold('quince', 'medlar')]).toEqual([true, true]);
  });
});
